import jax
import numpy as np
import pytest
from mpe2 import simple_spread_v4

import jaxrl_envs as envs


@pytest.mark.parametrize(("agents", "local_ratio"), [(3, 0.5), (5, 0.2), (1, 0.5)])
def test_lockstep_with_mpe2(agents, local_ratio):
    env = envs.make("mpe_spread", num_agents=agents, local_ratio=local_ratio)
    peer = simple_spread_v4.parallel_env(N=agents, local_ratio=local_ratio)
    key, rng, collisions = jax.random.key(0), np.random.default_rng(0), 0
    step, observe = jax.jit(env.step), jax.jit(env.observe)
    for episode in range(20):
        peer.reset(seed=episode)
        world, names, state = peer.unwrapped.world, list(peer.agents), env.reset(key)
        while peer.agents:
            # Contacts are stiff enough to amplify rounding, so each step starts from the peer's.
            state = state.replace(
                position=np.float32([agent.state.p_pos for agent in world.agents]),
                velocity=np.float32([agent.state.p_vel for agent in world.agents]),
                landmarks=np.float32([mark.state.p_pos for mark in world.landmarks]),
            )
            actions = rng.integers(5, size=agents)
            state, outcome = step(key, state, actions)
            obs, rewards, terminated, truncated, _ = peer.step(
                dict(zip(names, actions, strict=True))
            )
            np.testing.assert_allclose(observe(state), [obs[n] for n in names], atol=1e-4)
            np.testing.assert_allclose(outcome.reward, [rewards[n] for n in names], atol=1e-5)
            assert outcome.terminated == terminated[names[0]]
            assert outcome.truncated == truncated[names[0]]
            collisions += len(set(rewards.values())) > 1
    assert collisions or agents == 1


def test_starts_fill_the_same_square():
    peer = simple_spread_v4.parallel_env()
    theirs = np.array([peer.reset(seed=seed)[0]["agent_0"] for seed in range(1000)])
    _, timestep = jax.jit(envs.vectorize(envs.make("mpe_spread"), 1000).reset)(jax.random.key(0))
    np.testing.assert_allclose(timestep.obs[:, 0].std(0), theirs.std(0), rtol=0.1)


def test_agents_on_one_spot_stay_finite():
    env, key = envs.make("mpe_spread"), jax.random.key(0)
    state, outcome = env.step(key, env.reset(key).replace(position=np.zeros((3, 2))), np.zeros(3))
    assert np.isfinite(env.observe(state)).all() and np.isfinite(outcome.reward).all()
