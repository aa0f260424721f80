import importlib

import jax
import numpy as np
import pytest

import jaxrl_envs as envs

KEY = jax.random.key(0)
PEERS = {
    "mpe_spread": "simple_spread_v4",
    "mpe_tag": "simple_tag_v4",
    "mpe_reference": "simple_reference_v3",
    "mpe_speaker_listener": "simple_speaker_listener_v4",
}


def peer_of(name, **settings):
    return importlib.import_module(f"mpe2.{PEERS[name]}").parallel_env(**settings)


def padded(obs, env):
    return [np.pad(x, (0, env.observation_space.shape[0] - len(x))) for x in obs.values()]


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("mpe_spread", {}, {}),
        ("mpe_spread", {"num_agents": 5, "local_ratio": 0.2}, {"N": 5, "local_ratio": 0.2}),
        ("mpe_spread", {"num_agents": 1}, {"N": 1}),
        ("mpe_tag", {}, {}),
        ("mpe_tag", {"num_prey": 3, "num_obstacles": 1}, {"num_good": 3, "num_obstacles": 1}),
        ("mpe_reference", {"local_ratio": 0.3}, {"local_ratio": 0.3}),
        ("mpe_speaker_listener", {}, {}),
    ],
)
def test_lockstep_with_mpe2(name, ours, theirs):
    env, peer = envs.make(name, **ours), peer_of(name, **theirs)
    rng, earned, fastest = np.random.default_rng(0), [], 0
    step, observe, start = jax.jit(env.step), jax.jit(env.observe), jax.jit(env.reset)(KEY)
    for episode in range(30):
        peer.reset(seed=episode)
        world, names, state = peer.unwrapped.world, list(peer.agents), start
        if state.goal is not None:
            goals = [agent.goal_b for agent in world.agents[:: 1 if "reference" in name else 2]]
            state = state.replace(
                goal=np.resize(np.int32(list(map(world.landmarks.index, goals))), 2)
            )
        while peer.agents:
            # Contacts are stiff enough to amplify rounding, so each step starts from the peer's.
            state = state.replace(
                position=np.float32([agent.state.p_pos for agent in world.agents]),
                velocity=np.float32([agent.state.p_vel for agent in world.agents]),
                landmarks=np.float32([mark.state.p_pos for mark in world.landmarks]),
            )
            if state.time % (1 + episode % 8) == 0:  # Held actions reach the top speed.
                actions = np.int32([rng.integers(peer.action_space(n).n) for n in names])
            state, outcome = step(KEY, state, actions)
            obs, rewards, terminated, truncated, _ = peer.step(
                dict(zip(names, actions, strict=True))
            )
            np.testing.assert_allclose(observe(state), padded(obs, env), atol=1e-4)
            np.testing.assert_allclose(outcome.reward, list(rewards.values()), 1e-5, 1e-5)
            assert outcome.terminated == terminated[names[0]]
            assert outcome.truncated == truncated[names[0]]
            earned.append(list(rewards.values()))
            fastest = max(fastest, np.linalg.norm(state.velocity[-1]))
    if name == "mpe_tag":
        predator, prey = np.array(earned).T[[0, -1]]
        straying = -prey[predator == 0]
        assert predator.any() and fastest == pytest.approx(1.3)
        assert np.histogram(straying, [1e-6, 0.9, 9.9, 20.1])[0].all()
    elif name == "mpe_spread" and env.num_agents > 1:
        assert np.ptp(earned, axis=1).any()


@pytest.mark.parametrize("name", PEERS)
def test_starts_are_spread_alike(name):
    env, peer = envs.make(name), peer_of(name)
    theirs = np.array([padded(peer.reset(seed=seed)[0], env) for seed in range(1000)])
    _, timestep = jax.jit(envs.vectorize(env, 1000).reset)(KEY)
    np.testing.assert_allclose(timestep.obs.std(0), theirs.std(0), rtol=0.1)


def test_agents_on_one_spot_stay_finite():
    env = envs.make("mpe_spread")
    state, outcome = env.step(KEY, env.reset(KEY).replace(position=np.zeros((3, 2))), np.zeros(3))
    assert np.isfinite(env.observe(state)).all() and np.isfinite(outcome.reward).all()


@pytest.mark.parametrize("name", PEERS)
def test_the_entities_hold_the_vectors_numbers(name):
    env, plain = envs.make(name, entities=True), envs.make(name)
    envs.testing.check_env(env)
    state = envs.rollout(env, envs.controller("random", env), KEY, 5).final_state
    sets, vector = jax.device_get(jax.jit(lambda: (env.observe(state), plain.observe(state)))())
    for agent, numbers in enumerate(vector):
        rows = [
            x["features"][agent][x["mask"][agent]] for x in sets.values() if isinstance(x, dict)
        ]
        assert set(numbers) <= {0, *sets["own"][agent], *np.concatenate(rows, None)}
