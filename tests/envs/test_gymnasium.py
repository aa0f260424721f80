"""Every step is compared with Gymnasium's, taken from the same state."""

import gymnasium
import jax
import numpy as np
import pytest
from scipy import stats

import jaxrl_envs as envs

TASKS = {
    "cartpole": "CartPole-v1",
    "acrobot": "Acrobot-v1",
    "mountain_car": "MountainCar-v0",
    "mountain_car_continuous": "MountainCarContinuous-v0",
    "pendulum": "Pendulum-v1",
}


def purposeful(name, obs):
    """Actions that reach the endings and limits that random play does not."""
    if name == "cartpole":
        return int(obs[2] + 0.5 * obs[3] + 0.02 * obs[0] + 0.05 * obs[1] > 0)
    if name == "acrobot":
        return 2 * int(obs[5] > 0)
    if name == "mountain_car":
        return 2 * int(obs[1] >= 0)
    return np.float32([3 if obs[-1] >= 0 else -3])


@pytest.mark.parametrize("name", TASKS)
def test_lockstep(name):
    env, peer = envs.make(name), gymnasium.make(TASKS[name])
    peer.action_space.seed(0)
    key = jax.random.key(0)
    structure = jax.tree.structure(jax.eval_shape(env.reset, key))

    @jax.jit
    def step(physics, time, action):
        state, outcome = env.step(key, structure.unflatten([*physics, time]), action)
        return env.observe(state), outcome

    endings = set()
    for episode in range(8):
        obs, _ = peer.reset(seed=episode)
        for time in range(env.max_steps):
            action = purposeful(name, obs) if episode % 2 else peer.action_space.sample()
            ours, outcome = step(np.float32(peer.unwrapped.state), np.int32(time), action)
            obs, reward, terminated, truncated, _ = peer.step(action)
            np.testing.assert_allclose(
                ours, obs, rtol=1e-4, atol=1e-4 if name == "acrobot" else 1e-5
            )
            np.testing.assert_allclose(outcome.reward, reward, rtol=1e-5, atol=1e-5)
            assert (outcome.terminated, outcome.truncated) == (terminated, truncated)
            if terminated or truncated:
                endings.add("terminated" if terminated else "truncated")
                break
    assert endings == ({"truncated"} if name == "pendulum" else {"terminated", "truncated"})


@pytest.mark.parametrize("name", TASKS)
def test_starts_have_the_same_distribution(name):
    peer = gymnasium.make(TASKS[name])
    theirs = np.array([peer.reset(seed=seed)[0] for seed in range(1000)])
    _, timestep = jax.jit(envs.vectorize(envs.make(name), 1000).reset)(jax.random.key(0))
    assert stats.ks_2samp(np.asarray(timestep.obs), theirs).pvalue.min() > 1e-3


def test_the_cart_ends_the_episode_at_the_edge_of_the_track():
    env, peer, key = envs.make("cartpole"), gymnasium.make("CartPole-v1"), jax.random.key(0)
    peer.reset(seed=0)
    peer.unwrapped.state = np.array([2.39, 1.0, 0.0, 0.0])
    state = env.reset(key).replace(position=2.39, velocity=1.0, angle=0.0, angular_velocity=0.0)
    assert env.step(key, jax.tree.map(jax.numpy.asarray, state), 1)[1].terminated
    assert peer.step(1)[2]
