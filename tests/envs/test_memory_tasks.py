import jax
import jax.numpy as jnp
import numpy as np
import popgym.envs
import pytest
from flax import struct

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.experiments.parsing import parse_env
from jaxrl_envs.wrappers import Randomize, Trials

KEY = jax.random.key(0)
KEYS = jax.random.split(KEY, 2000)


class Rule(envs.Policy):
    """Acts by a function of the state."""

    choose: object = struct.field(pytree_node=False)

    def act(self, key, memory, timestep, state):
        return envs.Decision(jnp.int32(self.choose(state))), memory


def toward(cell, goal, size):
    rows, columns = goal // size - cell // size, goal % size - cell % size
    return jnp.select([rows < 0, columns > 0, rows > 0, columns < 0], [0, 1, 2, 3], 4)


def play(env, state, actions):
    def step(state, action):
        after, outcome = env.step(KEY, state, action)
        return after, (env.observe(state), outcome)

    return jax.device_get(jax.lax.scan(step, state, jnp.array(actions))[1])


@pytest.mark.parametrize("difficulty", ["easy", "medium", "hard"])
@pytest.mark.parametrize("name", ["repeat_previous", "repeat_first", "autoencode", "count_recall"])
def test_card_tasks_match_popgym(name, difficulty):
    env = envs.make(name, difficulty=difficulty)
    theirs = getattr(popgym.envs, (name + "_" + difficulty).title().replace("_", ""))()
    assert env.action_space.n == theirs.action_space.n
    actions = np.random.default_rng(0).integers(0, env.action_space.n, env.max_steps)
    actions[:8] = 1  # An early count is often that.
    seen, rewards, ends = [theirs.reset(seed=1)[0]], [], []
    for action in actions:
        for log, value in zip((seen, rewards, ends), theirs.step(action), strict=False):
            log.append(value)
    seen = np.array(seen, int).reshape(len(seen), -1)
    piles = seen[: env.cards, 1:].T if name == "autoencode" else seen.T
    assert (np.sort(piles) == np.sort(env.generate(KEY))).all()

    obs, outcome = play(env, env.reset_to(KEY, piles), actions)
    order = {"autoencode": ["watch", "card"], "count_recall": ["card", "query"]}.get(name)
    assert (np.column_stack([obs[key] for key in order] if order else [obs]) == seen[:-1]).all()
    np.testing.assert_allclose(outcome.reward, rewards, rtol=1e-6)
    assert outcome.terminated.tolist() == ends and min(rewards) < 0 < max(rewards)


def test_t_maze_step_by_step():
    env = envs.make("t_maze", length=2, corridors=2)
    start = env.reset(KEY)
    cue = int(start.corridor.cue)
    obs, outcome = play(env, start, [1, 0, 2, 0, cue, 0, 0, 0])
    assert obs[:, 0].tolist() == [0, 0, 0.5, 0.5, 1, 0, 0.5, 1]
    assert obs[:, 1:].sum(1).tolist() == [1, 1, 0, 0, 0, 1, 0, 0] and obs[0, cue] == 1
    np.testing.assert_allclose(outcome.reward, [-0.01, 0, -0.01, 0, 1, 0, 0, -1])
    assert outcome.terminated.tolist() == [False] * 7 + [True]
    assert play(env, start, [1] * 36)[1].truncated.tolist() == [False] * 35 + [True]


def test_t_maze_takes_every_cue_and_guessing_halves_success_at_each_turn():
    def walker(turn):
        return Rule(lambda s: (s.corridor.position == s.corridor.length) * turn(s.corridor))

    env = envs.make("t_maze", corridors=3, random_lengths=True)
    knowing = rl.evaluate(walker(lambda corridor: corridor.cue), env, episodes=4000)
    assert (knowing["return"] == 3).all() and knowing["length"].mean() == pytest.approx(
        19.5, abs=0.3
    )
    guessing = rl.evaluate(walker(lambda _: 1), env, episodes=4000)
    assert guessing["success"].mean() == pytest.approx(1 / 8, abs=0.02)


def test_dark_room_pays_for_every_step_on_the_goal_and_walls_block():
    env = envs.make("dark_room")
    obs, outcome = play(env, env.reset_to(KEY, 5), [0] * 5 + [1, 4, 0, 3, 1] + [1] * 5 + [2] * 5)
    assert obs[:7, 0].tolist() == [4, 3, 2, 1, 0, 0, 0] and obs[-1, 1] == 8
    assert np.flatnonzero(outcome.reward).tolist() == [5, 6, 7, 9] and outcome.truncated[-1]

    knowing = Rule(lambda s: toward(s.cell, s.goals, 9))
    best = rl.evaluate(knowing, env.replace(tasks="all"), episodes=4000)["return"]
    assert best.mean() == pytest.approx(env.score_range[1], abs=0.15)
    assert (rl.evaluate(knowing, env.replace(once=True))["return"] == 1).all()


def test_the_door_opens_only_after_the_key():
    env = envs.make("key_to_door")
    start = env.reset_to(KEY, jnp.array([2, 1])).replace(cell=jnp.int32(0))
    outcome = play(env, start, [1, 1, 4, 3])[1]
    assert outcome.reward.tolist() == [0, 1, 0, 1] and outcome.terminated.tolist() == [0, 0, 0, 1]
    assert len(set(np.asarray(jax.vmap(env.reset)(KEYS).cell))) == 81


@pytest.mark.parametrize("name", ["dark_room", "key_to_door"])
def test_evaluation_plays_a_fifth_of_the_tasks_that_training_never_draws(name):
    def drawn(env):
        return set(map(str, np.asarray(jax.vmap(env.generate)(KEYS))))

    env = envs.make(name, size=4)
    train, test = drawn(env), drawn(Trials(env).split("test"))
    assert not train & test and len(test) / len(train | test) == pytest.approx(0.2, abs=0.06)


def test_evaluation_is_on_unseen_tasks_unless_asked():
    env, only_held_out = envs.make("dark_room"), Rule(lambda s: toward(s.cell, 0, 9))
    assert rl.evaluate(only_held_out, env)["return"].max() == 13
    assert rl.evaluate(only_held_out, env.replace(tasks="train"))["return"].max() == 1


def test_color_cubes_teleport_and_are_shown_only_then():
    env = envs.make("color_cubes", hide_colors=True)
    knowing = Rule(lambda s: toward(s.cell, s.cubes[s.target], 5))
    played = jax.device_get(jax.jit(jax.vmap(lambda k: envs.rollout(env, knowing, k)))(KEYS))
    assert (played.reward.sum(1) == 3).all() and played.info["success"][:, -1].all()

    cubes, later = played.state.cubes, played.valid[:, 1:]
    moved, hit = cubes[:, 1:] != cubes[:, :-1], played.reward[:, :-1] == 1
    target_moved = np.take_along_axis(moved, played.state.target[:, :-1, None], 2)[..., 0]
    assert (target_moved == hit)[later].all() and moved.sum(-1).max() == 1
    assert moved.any(-1)[later & ~hit].mean() == pytest.approx(0.3, abs=0.02)
    assert (np.diff(np.sort(cubes), axis=-1) > 0).all()
    shown = played.obs["cubes"]
    assert (shown["mask"][:, 1:, 0] == moved.any(-1))[later].all()
    assert shown["features"][:, 0, :, 2:].any() and not shown["features"][:, 1:, :, 2:].any()
    assert rl.evaluate(Rule(lambda _: 4), env)["return"].min() == pytest.approx(-0.6)


def test_trials_repeat_one_task_and_report_each():
    env = parse_env("dark_room:trials=3,max_steps=9")
    episode = jax.device_get(envs.rollout(env, Rule(lambda s: toward(s.cell, s.goals, 9)), KEY))
    assert episode.valid.all() and len(set(episode.state.inner.goals)) == 1
    assert episode.obs["trial"].tolist() == [0] * 9 + [1] * 9 + [2] * 9
    assert np.flatnonzero(episode.obs["timing"][:, 0]).tolist() == [0, 9, 18]
    each = [episode.info[f"trial_{i}"][-1] for i in (1, 2, 3)]
    assert each == [episode.reward.sum() / 3] * 3 and each[0] > 0

    vector = envs.vectorize(env, 1)

    def step(state, _):
        state, timestep = vector.step(state, jnp.zeros(1, int))
        return state, timestep.first

    assert np.flatnonzero(jax.lax.scan(step, vector.reset(KEY)[0], length=55)[1]).tolist() == [
        26,
        53,
    ]


@pytest.mark.parametrize("name", ["rule_grid", "tic_tac_toe", "mpe_spread"])
def test_trials_conform_for_every_kind(name):
    envs.testing.check_env(Trials(envs.make(name), 2), episodes=4)


def test_a_random_setting_lasts_all_trials():
    pendulum = envs.make("pendulum", max_steps=3)
    env = Randomize(Trials(pendulum, 2), mass=(1, 2))
    state = envs.rollout(env, envs.controller("random", env), KEY).state
    assert len(set(np.asarray(state.parameters["mass"]))) == 1 and state.inner.trial[-1] == 1
    with pytest.raises(envs.InputError, match="Put Randomize around Trials"):
        Trials(Randomize(pendulum, mass=(1, 2))).validate()
