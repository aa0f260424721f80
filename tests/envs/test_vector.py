import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close, assert_trees_all_equal

import jaxrl_envs as envs
from jaxrl_envs.core.policy import plan_once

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

    return jax.device_get(jax.jit(run)())


# Small enough that every slot sees several episodes.
SMALL = {"t_maze": {"length": 1, "corridors": 1}, "go": {"size": 3}, "hex": {"size": 3}}
SMALL |= {"job_shop": {"num_jobs": 3, "num_machines": 3}, "bin_pack": {"num_items": 5}}
SMALL |= {"maze": {"num_rows": 7, "num_columns": 7}}
# How many different first states there are, where there are few.
STARTS = {"t_maze": 2, "dark_room": 64, "breakout": 2, "kuhn_poker": 6, "leduc_poker": 120}
STARTS |= dict.fromkeys(["asterix", "seaquest", "space_invaders"], 1) | {"overcooked": 16}


def variant(name, cheap):
    base = envs.make(name)
    settings = {"max_steps": 14} if "max_steps" in base.__dataclass_fields__ else {}
    return type("Variant", (type(base),), {"cheap_reset": cheap})(**settings, **SMALL.get(name, {}))


@pytest.mark.parametrize("name", ["cartpole", "go", "mpe_spread", "rule_grid"])
def test_slots_are_the_same_whatever_the_batch(name):
    """Gathering the finished slots of a batch equals resetting all slots of a shard."""
    _, batch = play(variant(name, False), 37, 60)
    _, shard = play(variant(name, True), 5, 60, first_slot=20)
    assert batch.first.sum(0).min() >= 2
    assert_trees_all_close(jax.tree.map(lambda x: x[:, 20:25], batch), shard, atol=1e-4)


@pytest.mark.parametrize("name", envs.names())
def test_every_episode_starts_afresh(name):
    env = variant(name, envs.make(name).cheap_reset)
    states, batch = play(env, 37, max(60, 2 * env.max_steps))
    done = batch.terminated | batch.truncated
    assert (batch.first == done).all() and done.sum(0).min() >= 2
    for obs, final in zip(*map(jax.tree.leaves, (batch.obs, batch.final_obs)), strict=True):
        np.testing.assert_allclose(obs[~done], final[~done], atol=1e-6)
    if hasattr(states, "time"):
        assert not states.time[done].any() and states.time[~done].all()
    starts = np.column_stack([x[done].reshape(done.sum(), -1) for x in jax.tree.leaves(states)])
    expected = 1 if getattr(env, "perfect_information", False) else STARTS.get(name, done.sum())
    # 2048 has 480 starts, of which a quarter are common.
    least = 0.5 if name == "game_2048" else 0.8
    assert least * expected < len(np.unique(starts, axis=0)) <= expected


def test_slots_replay_their_instances():
    env = envs.make("tsp", num_cities=4)
    instances = jax.vmap(env.generate)(jax.random.split(KEY, 6))
    _, timesteps = play(env, 6, 13, instances)
    assert timesteps.first.sum() == 18
    assert (timesteps.obs["coordinates"] == np.asarray(instances.coordinates)).all()
    with pytest.raises(envs.InputError, match="5 slots need 5 instances"):
        envs.vectorize(env, 5).reset(KEY, instances)


def test_a_plan_is_made_only_when_some_episode_needs_one():
    planned = jax.vmap(jax.vmap(lambda now, x: plan_once(now, x, lambda: x + 10)))
    now, x = jnp.array([[False, True], [False, False]]), jnp.arange(4).reshape(2, 2)
    assert planned(now, x).tolist() == [[0, 11], [2, 3]]
    assert "conditional" in jax.jit(planned).lower(now, x).compile().as_text()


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
