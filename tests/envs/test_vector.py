import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close, assert_trees_all_equal

import jaxrl_envs as envs
from jaxrl_agents.training.compilation import unoptimized

KEY = jax.random.key(0)


def play(env, n, steps, instances=None, first_slot=0):
    """States and timesteps [time, slot], under random actions that depend on the slot alone."""
    vector, policy = envs.vectorize(env, n), envs.controller("random", env)

    def step(carry, key):
        keys = jax.vmap(jax.random.fold_in, (None, 0))(key, first_slot + jnp.arange(n))
        decision, _ = jax.vmap(policy.act, (0, None, 0, None))(keys, None, carry[1], None)
        carry = vector.step(carry[0], decision.action)
        return carry, (carry[0].env, carry[1])

    def run():
        start = vector.reset(KEY, instances, first_slot=first_slot)
        return jax.lax.scan(step, start, jax.random.split(jax.random.key(1), steps))[1]

    return jax.device_get(jax.jit(run, compiler_options=unoptimized())())


@pytest.mark.parametrize("name", envs.names())
def test_slots_reset_exactly_whatever_the_batch(name):
    """Gathering the finished slots of a batch equals resetting all slots of a shard."""
    base = envs.make(name)
    settings = {"max_steps": 14} if "max_steps" in base.__dataclass_fields__ else {}
    settings |= {"length": 1, "corridors": 1} if name == "t_maze" else {}
    gathered, selected = (
        type("Variant", (type(base),), {"cheap_reset": cheap})(**settings)
        for cheap in (False, True)
    )
    steps = max(60, 2 * gathered.max_steps)
    (states, batch), (_, shard) = play(gathered, 37, steps), play(selected, 5, steps, first_slot=20)
    assert_trees_all_close(jax.tree.map(lambda x: x[:, 20:25], batch), shard, atol=1e-4)

    done = batch.terminated | batch.truncated
    assert (batch.first == done).all() and done.sum(0).min() >= 2
    obs, final = (jax.tree.leaves(x)[0] for x in (batch.obs, batch.final_obs))
    np.testing.assert_allclose(obs[~done], final[~done], atol=1e-6)
    if ".memory." in type(base).__module__:  # These hide what is new about an episode.
        assert not states.time[done].any() and states.time[~done].all()
        starts = np.column_stack([x[done].reshape(done.sum(), -1) for x in jax.tree.leaves(states)])
        expected = {"t_maze": 2, "dark_room": 64}.get(name, done.sum())
        assert 0.8 * expected < len(np.unique(starts, axis=0)) <= expected
        return
    assert all((a != b).any() for a, b in zip(obs[done], final[done], strict=True))
    starts = len(np.unique(obs[done], axis=0))
    assert starts == {"tic_tac_toe": 1, "breakout": 2}.get(name, done.sum())


def test_slots_replay_their_instances():
    env = envs.make("tsp", num_cities=4)
    instances = jax.vmap(env.generate)(jax.random.split(KEY, 6))
    _, timesteps = play(env, 6, 13, instances)
    assert timesteps.first.sum() == 18
    assert (timesteps.obs["coordinates"] == np.asarray(instances.coordinates)).all()
    with pytest.raises(envs.InputError, match="5 slots need 5 instances"):
        envs.vectorize(env, 5).reset(KEY, instances)


def test_a_rollout_freezes_after_the_end():
    env = envs.make("cartpole")
    episode = jax.device_get(envs.rollout(env, envs.controller("random", env), KEY))
    length = episode.valid.sum()
    assert 0 < length < 500 == len(episode.valid) and episode.valid[:length].all()
    assert episode.reward.sum() == length == episode.final_state.time
    assert_trees_all_equal(jax.tree.map(lambda x: x[-1], episode.state), episode.final_state)


def test_a_rollout_maps_and_differentiates_over_physics():
    policy = envs.controller("random", envs.make("pendulum"))

    def score(mass):
        return envs.rollout(envs.make("pendulum", mass=mass), policy, KEY, steps=15).reward.sum()

    below, above = jax.vmap(score)(jnp.array([0.99, 1.01]))
    assert float(jax.grad(score)(1.0)) == pytest.approx(float(above - below) / 0.02, rel=0.02)


@pytest.mark.parametrize("key", [jax.random.PRNGKey(0), jax.random.key(0, impl="rbg")])
def test_other_kinds_of_key_work(key):
    _, timestep = envs.vectorize(envs.make("cartpole"), 3).reset(key)
    assert len(np.unique(timestep.obs)) == 12
