import jax
import jax.numpy as jnp
import numpy as np
import pytest
import xminigrid
from xminigrid.core.constants import Colors, Tiles

import jaxrl_envs as envs
import xland
from jaxrl_agents import evaluate
from jaxrl_envs.memory.rule_grid import ABSENT, HELD, HOLD, NEAR, ROW, TOGETHER

KEYS = jax.random.split(jax.random.key(0), 256)


def grid_of(env, state):
    tile, places = xland.tiles(state.task.looks), state.places
    floor = jnp.full((env.size, env.size, 2), jnp.uint8([Tiles.FLOOR, Colors.BLACK]))
    grid = jnp.full((env.size + 2,) * 2 + (2,), jnp.uint8([Tiles.WALL, Colors.GREY]))
    rows = jnp.where(places > 0, places // ROW, 99)
    grid = grid.at[1:-1, 1:-1].set(floor).at[rows, places % ROW].set(tile, mode="drop")
    return grid, jnp.uint8(jnp.where((places == HELD)[:, None], tile, 0).sum(0))


def test_matches_xminigrid_in_lockstep():
    env = envs.make("rule_grid", size=5, depth=2, distractors=1, traps=2, max_steps=400)
    theirs, params = xminigrid.make("XLand-MiniGrid-R1-9x9", height=7, width=7, max_steps=400)

    def play(key):
        start = env.reset(key)
        own = params.replace(ruleset=xland.ruleset(start.task))
        timestep, (grid, _) = theirs.reset(own, key), grid_of(env, start)
        position = jnp.stack(jnp.divmod(start.place, ROW))
        agent = timestep.state.agent.replace(position=position, direction=start.heading)
        timestep = timestep.replace(state=timestep.state.replace(grid=grid, agent=agent))

        def step(carry, action):
            (state, outcome), timestep = (
                env.step(key, carry[0], action),
                theirs.step(own, carry[1], action),
            )
            (grid, held), agent, seen = (
                grid_of(env, state),
                timestep.state.agent,
                timestep.observation,
            )
            flags = (
                seen[..., :1] == np.array(xland.SHAPE_IDS),
                seen[..., 1:] == np.array(xland.COLOR_IDS),
            )
            thing = flags[0].any(-1, keepdims=True)
            view = jnp.concatenate(
                [flags[0], flags[1] & thing, ~thing & (seen[..., :1] != Tiles.FLOOR)], -1
            )
            same = {
                "grid": (grid == timestep.state.grid).all(),
                "held": (held == agent.pocket).all(),
                "agent": (state.place == agent.position @ np.array([ROW, 1]))
                & (state.heading == agent.direction),
                "view": (env.observe(state)["view"] == view).all(),
                "reward": jnp.isclose(outcome.reward, timestep.reward),
                "end": (outcome.terminated | outcome.truncated) == timestep.last(),
            }
            return (state, timestep), (
                same,
                outcome.terminated,
                state.places[state.task.products] != ABSENT,
            )

        return start.task, *jax.lax.scan(
            step, (start, timestep), jax.random.randint(key, (400,), 0, 5)
        )[1]

    task, same, met, made = jax.device_get(jax.jit(jax.vmap(play))(KEYS))
    running = np.cumsum(met, axis=1) - met == 0
    assert {name: int((~equal & running).sum()) for name, equal in same.items()} == dict.fromkeys(
        same, 0
    )
    fired = (made & running[..., None]).any(1)
    assert set(task.rules.kind[fired]) == set(task.goal.kind[met.any(1)]) == {HOLD, NEAR, TOGETHER}
    assert fired[:, -1].any() and not met.any(1).all()


@pytest.mark.parametrize("depth", [0, 2])
def test_every_task_can_be_solved(depth):
    """Without traps nothing is ever lost, so random play gets there in the end."""
    env = envs.make("rule_grid", size=5, depth=depth, traps=0, max_steps=100_000)

    played = evaluate(envs.controller("random", env), env, episodes=64)
    assert played["success"].all() and np.median(played["length"]) > 10 * (depth + 1)


def test_goals_are_held_out_and_objects_differ():
    def looks(env):
        return np.asarray(jax.jit(jax.vmap(env.generate))(KEYS).looks)

    env = envs.make("rule_grid")
    train, test = looks(env), looks(env.split("test"))
    assert len(set(test[:, :2].flat)) == 12 and not set(train[:, :2].flat) & set(test[:, :2].flat)
    assert all(len(set(row)) == len(row) for row in train)
