"""SMAX and Overcooked in lockstep with JaxMARL."""

import collections

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxrl_envs as envs
from jaxrl_envs.multi_agent.kitchens import LAYOUTS
from jaxrl_envs.multi_agent.smax import rules
from jaxrl_envs.multi_agent.smax.scenarios import Name

KEY = jax.random.key(0)
pytestmark = [pytest.mark.oracle, pytest.mark.usefixtures("optimized")]


def smax(kind, scenario):
    import jaxmarl
    from jaxmarl.environments.smax import map_name_to_scenario

    return jaxmarl.make(kind, scenario=map_name_to_scenario(scenario))


def battle(theirs):
    move = jnp.round(theirs.prev_movement_actions)
    walked = jnp.where(abs(move[:, 1]) > 0, 1 - move[:, 1], 2 - move[:, 0])
    action = jnp.where(move.any(1), jnp.int32(walked), jnp.maximum(theirs.prev_attack_actions, 4))
    return rules.Battle.start(jnp.int32(theirs.unit_types), theirs.unit_positions.T).replace(
        health=theirs.unit_health * theirs.unit_alive,
        cooldown=theirs.unit_weapon_cooldowns,
        action=action,
        time=jnp.int32(theirs.step),
    )


def stacked(by_name, names, width=None):
    rows = [by_name[name] for name in names]
    return jnp.stack([jnp.pad(x, (0, width - len(x))) for x in rows] if width else rows)


@pytest.fixture
def without_jitter(monkeypatch):
    """Both sides add the same constant to a cooldown."""
    monkeypatch.setattr(rules, "uniform", lambda key, shape, *_: jnp.full(shape, 0.03))
    monkeypatch.setattr(jax.random, "uniform", lambda *_, **__: jnp.float32(0.03))


def eager_actions(rng, mask, team, drift):
    """Mostly attack or close in, so that battles are decided. Some wander off the map."""
    wish = rng.random(mask.shape) + 0.9 * (np.arange(mask.shape[-1]) >= 5)
    wish[..., :5] += 0.7 * (np.arange(5) == (1 + 2 * team[:, None] + drift[:, None, None]) % 4)
    return np.int32(np.where(mask, wish, -1).argmax(-1))


@pytest.mark.parametrize("scenario", ["3m", "2s3z", "6h_vs_8z", "smacv2_5_units"])
def test_smax_in_lockstep(scenario, request):
    env, peer = envs.make("smax", scenario=scenario, enemy="agents"), smax("SMAX", scenario)
    theirs = jax.jit(jax.vmap(peer.reset))(jax.random.split(KEY, 48))[1]
    request.getfixturevalue("without_jitter")

    def view(theirs, obs):
        mask = stacked(peer.get_avail_actions(theirs), peer.agents, env.action_space.n)
        return stacked(obs, peer.agents), mask > 0, obs["world_state"]

    @jax.jit
    @jax.vmap
    def both(theirs, action):
        ours, outcome = env.step(KEY, battle(theirs), action)
        obs, theirs, reward, done, _ = peer.step_env(
            KEY, theirs, dict(zip(peer.agents, action, strict=True))
        )
        same = battle(theirs)
        mine = (
            env.observe(same.replace(action=ours.action)),
            env.action_mask(same),
            env.global_state(same),
        )
        return (
            theirs,
            same,
            ours,
            outcome,
            stacked(reward, peer.agents),
            done["__all__"],
            mine,
            view(theirs, obs),
        )

    rng, live, seen = np.random.default_rng(0), np.ones(48, bool), collections.Counter()
    mask, drift = jax.vmap(lambda x: env.action_mask(battle(x)))(theirs), np.arange(48) % 8 == 0
    for _ in range(100):
        action = eager_actions(rng, np.asarray(mask), np.array(env.teams), drift)
        theirs, *results = both(theirs, action)
        mask = results[-1][1]
        same, ours, outcome, reward, done, mine, expected = jax.tree.map(
            lambda x, live=live: np.asarray(x)[live], results
        )
        np.testing.assert_allclose(ours.health, same.health, atol=1e-4)
        there = same.health > 0
        np.testing.assert_allclose(ours.cooldown[there], same.cooldown[there], atol=1e-4)
        np.testing.assert_allclose(
            *(x.position.swapaxes(0, 1)[:, there] for x in (ours, same)), atol=2e-3
        )
        np.testing.assert_allclose(outcome.reward, reward, atol=1e-5)
        np.testing.assert_array_equal(outcome.terminated, done)
        for a, b in zip(mine, expected, strict=True):
            np.testing.assert_allclose(a, b, atol=1e-5)
        at_edge = ((same.position == 0) | (same.position == 32)).any()
        seen.update(won=outcome.info["win"][:, 0].sum(), lost=outcome.info["win"][:, -1].sum())
        seen.update(edge=at_edge, hurt=(reward % 1 > 0).sum())
        live[live] = ~done
    assert seen["won"] + seen["lost"] and seen["edge"] and seen["hurt"]


@pytest.mark.parametrize("scenario", ["3m", "2s3z"])
def test_the_heuristic_enemy_decides_alike(scenario):
    """Where it has several opponents to walk to, JaxMARL's choice must be among ours."""
    env, peer = envs.make("smax", scenario=scenario), smax("HeuristicEnemySMAX", scenario)
    n, keys = env.num_agents, jax.random.split(KEY, 48)
    theirs = jax.jit(jax.vmap(peer.reset))(keys)[1]
    ours = jax.vmap(battle)(theirs.state)

    @jax.jit
    @jax.vmap
    def both(key, theirs, memory, action):
        ours = battle(theirs.state)
        ours = ours.replace(destination=memory.destination, last_target=memory.last_target)
        options, targets = jax.vmap(rules.scripted, (0, None, None))(
            jax.random.split(key, 64), env.sides, ours
        )
        _, theirs, _, done, _ = peer.step_env(
            key, theirs, dict(zip(peer.agents, action, strict=True))
        )
        after = battle(theirs.state)
        agrees = (options == after.action[n:]).any(0) | ~ours.alive[n:]
        return (
            theirs,
            ours.replace(last_target=targets[0]),
            agrees,
            done["__all__"],
            env.action_mask(after),
        )

    rng, live, mask = np.random.default_rng(0), np.ones(48, bool), jax.vmap(env.action_mask)(ours)
    for time in range(60):
        action = eager_actions(rng, np.asarray(mask), np.zeros(n, int), np.arange(48) % 4 == 0)
        keys = jax.random.split(jax.random.key(time), 48)
        theirs, ours, agrees, done, mask = both(keys, theirs, ours, action)
        assert agrees[live].all(), (time, (~agrees[live]).sum())
        live &= ~np.asarray(done)
    assert live.mean() < 0.5


@pytest.mark.parametrize("scenario", Name.__args__)
def test_every_scenario_starts_alike(scenario):
    env, peer = envs.make("smax", scenario=scenario), smax("SMAX", scenario)
    keys = jax.random.split(KEY, 4000)
    ours = jax.jit(jax.vmap(env.reset))(keys)
    theirs = jax.jit(jax.vmap(lambda key: battle(peer.reset(key)[1])))(keys)

    def summary(x):
        from_first = abs(x.position - x.position[..., :1]).mean(0)
        return x.position.mean(0), x.position.std(0), from_first, x.kind.mean(0)

    for a, b in zip(summary(ours), summary(theirs), strict=True):
        np.testing.assert_allclose(a, b, atol=0.6 if "smacv2" in scenario else 0.12)


@pytest.mark.parametrize(
    ("layout", "theirs"),
    list(
        zip(
            LAYOUTS,
            ["cramped_room", "asymm_advantages", "coord_ring", "forced_coord", "counter_circuit"],
            strict=True,
        )
    ),
)
def test_overcooked_in_lockstep(layout, theirs):
    import jaxmarl
    from jaxmarl.environments.overcooked import overcooked_layouts

    env = envs.make("overcooked", layout=layout, max_steps=2000)
    peer = jaxmarl.make("overcooked", layout=overcooked_layouts[theirs], max_steps=2000)

    def step(carry, action):
        ours, outcome = env.step(KEY, carry[0], action)
        actions = dict(zip(peer.agents, action, strict=True))
        obs, theirs, reward, done, info = peer.step_env(KEY, carry[1], actions)
        wrong = [
            (env.observe(ours) != stacked(obs, peer.agents)).sum((0, 1, 2)),
            outcome.reward != stacked(reward, peer.agents),
            outcome.shaping != stacked(info["shaped_reward"], peer.agents),
            outcome.truncated != done["__all__"],
        ]
        return (ours, theirs), (wrong, outcome.reward, outcome.shaping)

    def play(key):
        theirs = peer.reset(key)[1]
        actions = jax.random.categorical(
            key, jnp.log(jnp.array([1, 1, 1, 1, 0.2, 2])), shape=(2000, 2)
        )
        start = env.reset(key).replace(facing=theirs.agent_dir_idx), theirs
        return jax.lax.scan(step, start, actions)[1]

    wrong, reward, shaping = jax.device_get(jax.jit(jax.vmap(play))(jax.random.split(KEY, 64)))
    assert not any(x.any() for x in wrong), [x.sum((0, 1)) for x in wrong]
    assert reward.max() == 20 and set(shaping.ravel()) == {0, 3, 5}
