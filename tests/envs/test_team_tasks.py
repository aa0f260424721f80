"""SMAX and Overcooked by hand, entity dropout, and the symmetry of all tasks for teams."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close

import jaxrl_envs as envs
from instances import replay, write
from jaxrl_envs.multi_agent.kitchens import LAYOUTS, parse_layout
from jaxrl_envs.multi_agent.smax import rules
from jaxrl_envs.multi_agent.smax.scenarios import Name
from jaxrl_envs.wrappers import EntityDropout

KEY = jax.random.key(0)
UP, DOWN, RIGHT, LEFT, STAY, USE = range(6)


def marines(*points):
    return rules.Battle.start(jnp.zeros(6, jnp.int32), jnp.float32(points).T)


def test_focused_fire_wins_a_battle_worth_two():
    """Nine damage a shot, and three marines shoot at once. The other side holds its fire."""
    env = envs.make("smax", enemy="agents")
    start = marines((14, 15), (14, 16), (14, 17), (17, 15), (17, 16), (17, 17))
    actions = [[5 + time // 4] * 3 + [4] * 3 for time in range(12)]
    state, outcome = replay(env, actions, start)
    end = outcome.terminated.argmax()
    assert outcome.reward[0].tolist() == pytest.approx([27 / 45 / 3] * 3 + [0] * 3)
    assert outcome.reward[: end + 1].sum(0) == pytest.approx([2] * 3 + [0] * 3)
    assert outcome.info["win"][end].tolist() == [True] * 3 + [False] * 3
    assert not env.observe(state)[3:].any() and env.action_mask(state)[3:].sum() == 3


def test_the_edge_kills_and_time_runs_out_after_100_steps():
    env = envs.make("smax", enemy="agents")
    start = marines((1, 5), (8, 16), (8, 20), (24, 12), (24, 16), (24, 20))
    state, outcome = replay(env, [[3, 4, 4, 4, 4, 4]] * 100, start)
    assert outcome.reward[0].tolist() == pytest.approx([0] * 3 + [1 / 3] * 3)
    assert env.active(state).tolist() == [False] + [True] * 5
    assert np.flatnonzero(outcome.truncated).tolist() == [99] and not outcome.terminated.any()


def test_the_heuristic_enemy_finds_and_beats_a_team_that_stands_still():
    env = envs.make("smax")
    state, outcome = replay(env, [[4] * 3] * 40)
    assert outcome.terminated.any() and state.alive.tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize("scenario", Name.__args__)
def test_every_scenario_has_its_shapes(scenario):
    for settings in ({}, {"enemy": "agents", "entities": True}):
        env = envs.make("smax", scenario=scenario, **settings)
        state, units = jax.eval_shape(env.reset, KEY), env.sides.allies + env.sides.enemies
        assert jax.eval_shape(env.action_mask, state).shape == (env.num_agents, env.action_space.n)
        assert jax.eval_shape(env.global_state, state).shape == (12 * units,)
    assert env.replace(entities=False).observation_space.shape == (13 * (units - 1) + 10,)


def test_unequal_teams_of_entities_conform():
    envs.testing.check_env(envs.make("smax", scenario="3s_vs_5z", enemy="agents", entities=True))


def test_one_cook_makes_a_soup():
    env, fetch = envs.make("overcooked"), [LEFT, USE, RIGHT, UP, USE]
    plate = [LEFT, DOWN, USE, UP, RIGHT, UP]
    moves = [*fetch * 3, *plate, *[STAY] * 12, USE, USE, DOWN, RIGHT, DOWN, USE]
    state, outcome = replay(env, [(move, STAY) for move in moves])
    shaped = {int(t): float(outcome.shaping[t, 0]) for t in np.flatnonzero(outcome.shaping[:, 0])}
    # The first try at the pot is one step too early.
    assert shaped == {4: 3, 9: 3, 14: 3, 17: 3, 34: 5} and not outcome.shaping[:, 1].any()
    assert outcome.reward[-1].tolist() == [20, 20] == outcome.reward.sum(0).tolist()
    assert state.soups == 1 and not state.contents.any()


def test_cooks_neither_meet_nor_swap_and_hand_items_over_a_counter():
    env = envs.make("overcooked")
    assert replay(env, [(RIGHT, LEFT)])[0].cell.tolist() == [6, 8]
    assert replay(env, [(RIGHT, STAY), (RIGHT, LEFT)])[0].cell.tolist() == [7, 8]
    forced = envs.make("overcooked", layout="forced_coordination")
    moves = [(UP, LEFT), (LEFT, STAY), (USE, STAY), (RIGHT, STAY), (USE, USE)]
    assert replay(forced, moves)[0].held.tolist() == [0, 1]


@pytest.mark.parametrize(
    "text",
    [
        "Cramped_Room",
        "##P##/O1.2O/#...#/#D#S#",
        "\n    XXPXX\n    O1 2O\n    X   X\n    XDXSX\n",
        "##p##  \r\no1.2o\r\n\r\n#...#\r\n#d#s#\r\n",
    ],
)
def test_a_layout_may_be_typed_in_several_ways(text, tmp_path):
    for env in (
        envs.make("overcooked", layout=text),
        envs.make("overcooked", file=write(tmp_path, text)),
    ):
        assert (parse_layout(env.layout) == parse_layout("cramped_room")).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#...#", "#..#", "ragged: row 3 has 4 cells"),
        ("#...#", "#.W.#", "Row 3 of the layout has 'W'"),
        ("2", "1", "needs cook 1 once, not 2 times"),
        ("#...#", "#....", "floor at its edge"),
        ("##P##", "P####", "unsolvable: no cook can reach the pot"),
        ("O1.2O #...#", "#1PO# ##S2#", "share no counter"),
        (LAYOUTS["cramped_room"], "cramped", "Did you mean 'cramped_room'"),
        (LAYOUTS["cramped_room"], "# " * 65, "may have 64 rows"),
    ],
)
def test_a_bad_layout_is_refused_with_the_cause(old, new, message):
    with pytest.raises(envs.InputError, match=message):
        envs.make("overcooked", layout=LAYOUTS["cramped_room"].replace(old, new))


def test_a_pot_between_two_rooms_is_enough():
    assert parse_layout("####### O1.P.2S #####D#").shape == (3, 7)


def renumbered(state, order, fields, axis=0):
    return state.replace(**{f: jnp.take(getattr(state, f), np.array(order), axis) for f in fields})


UNITS = ["kind", "position", "health", "cooldown", "action", "destination", "last_target"]


@pytest.mark.parametrize(
    ("name", "settings", "order", "fields"),
    [
        ("mpe_spread", {"entities": True}, [2, 0, 1], ["position", "velocity"]),
        ("mpe_tag", {"entities": True}, [2, 0, 1, 3], ["position", "velocity"]),
        ("mpe_reference", {}, [1, 0], ["position", "velocity", "goal", "message"]),
        ("smax", {"entities": True, "enemy": "agents"}, [2, 0, 1, 3, 4, 5], UNITS),
        ("overcooked", {"max_steps": 60}, [1, 0], ["cell", "facing", "held"]),
        ("foraging", {"size": 5, "shared_reward": False}, [1, 0], ["cell", "level"]),
        ("warehouse", {"max_steps": 60}, [1, 0], ["position", "facing", "loaded"]),
    ],
)
def test_renumbering_the_agents_permutes_the_results(name, settings, order, fields, monkeypatch):
    monkeypatch.setattr(rules, "uniform", lambda key, shape, *_: jnp.zeros(shape))
    env, axis, order = envs.make(name, **settings), -(name == "smax"), np.array(order)

    def results(state, action):
        after, outcome = env.step(KEY, state, action)
        # The rows of a set are in no particular order.
        obs = env.observe(after)
        obs = jax.tree.map(lambda x: jnp.sort(x, 1), obs) if "entities" in settings else obs
        return after, (obs, outcome.reward, outcome.shaping, env.active(after))

    def compare(state, action):
        moved = action[order]
        if name == "smax":  # Close enough to fight. Team 1 counts its targets backwards.
            state = state.replace(position=16 + (state.position - 16) / 3)
            targets = jnp.array([0, 1, 2, 3, 4, *(7 - np.argsort(order[:3])[::-1])])
            moved = moved.at[3:].set(targets[moved[3:]])
        (a, seen), (b, theirs) = (
            results(state, action),
            results(renumbered(state, order, fields, axis), moved),
        )
        a = renumbered(a, order, fields, axis)
        a = a.replace(action=b.action) if name == "smax" else a
        return (a, jax.tree.map(lambda x: x[order], seen)), (b, theirs)

    def episode(key):
        played = envs.rollout(env, envs.controller("random", env), key)
        noise = jax.random.randint(key, played.action.shape, 0, env.action_space.n)
        return jax.vmap(compare)(played.state, noise)

    expected, found = jax.device_get(jax.jit(jax.vmap(episode))(jax.random.split(KEY, 8)))
    differ = jax.tree.map(
        lambda a, b: ~np.isclose(a, b, atol=1e-3).reshape(8, env.max_steps, -1).all(-1),
        expected,
        found,
    )
    share = np.any(jax.tree.leaves(differ), 0).mean()
    # Cook 0 and the lower robot have priority, which matters at a few steps.
    assert share <= (0.02 if name in ("overcooked", "warehouse") else 0)


def crowd(**dropout):
    env = EntityDropout(envs.make("smax", scenario="8m", entities=True), **dropout)

    def close(key):
        state = env.reset(key)
        return state.replace(
            inner=state.inner.replace(position=16 + (state.inner.position - 16) / 6)
        )

    return env, jax.jit(jax.vmap(close))(jax.random.split(KEY, 64))


def test_dropout_shows_the_sizes_of_a_smaller_task_and_actions_follow_the_rows():
    env, states = crowd(allies=2, enemies=3)
    small = envs.make("smax", entities=True)
    assert (env.observation_space, env.action_space) == (
        small.observation_space,
        small.action_space,
    )

    def look(state):
        after, _ = env.step(KEY, state, jnp.full(8, 6))
        return env.observe(state), env.env.observe(state.inner), after.inner.action[:8] - 5

    obs, whole, target = jax.jit(jax.vmap(look))(states)
    aimed = np.take_along_axis(whole["enemies"]["features"], np.array(target)[..., None, None], 2)
    assert obs["enemies"]["mask"].all() and (obs["own"] == whole["own"]).all()
    assert_trees_all_close(obs["enemies"]["features"][:, :, 1], aimed[:, :, 0])
    np.testing.assert_allclose(np.bincount(target.ravel()), 64, rtol=0.4)
    assert (target[:, 0] != target[:, 1]).mean() > 0.7


def test_dropout_hides_a_share_in_training_and_pads_a_small_set():
    env, states = crowd(rate=0.25, allies=9)
    obs, mask = jax.jit(jax.vmap(lambda x: (env.observe(x), env.action_mask(x))))(states)
    assert obs["enemies"]["mask"].mean() == pytest.approx(0.75, abs=0.03)
    assert (mask[..., 5:] == obs["enemies"]["mask"]).all()
    tested = jax.jit(jax.vmap(env.split("test").observe))(states)
    assert tested["enemies"]["mask"].all() and (tested["allies"]["mask"].sum(-1) == 7).all()
    envs.testing.check_env(EntityDropout(envs.make("color_cubes"), 0.5), steps=20)


def test_dropout_names_what_it_lacks():
    with pytest.raises(envs.InputError, match="Try entities=true"):
        EntityDropout(envs.make("smax")).validate()
    with pytest.raises(envs.InputError, match="Did you mean 'enemies'"):
        EntityDropout(envs.make("smax", entities=True), enemy=2).validate()
