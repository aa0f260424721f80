"""Finding the way through a maze, and the shortest path."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.grid import MOVES, lookup, offset, only
from jaxrl_envs.combinatorial.problem import Problem
from jaxrl_envs.core.bits import four_planes
from jaxrl_envs.core.canvas import BLUE, INK, ORANGE, Tiles
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.policy import Controller, Decision, Memory, plan_once
from jaxrl_envs.core.random import below, bits, derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Box, Discrete


class MazeInstance(struct.PyTreeNode):
    """`walls` is [rows, columns] of bool. `start` and `target` are a row and a column."""

    walls: Array
    start: Array
    target: Array


class MazeState(struct.PyTreeNode):
    walls: Array
    agent: Array
    target: Array
    time: Array


class Maze(Problem):
    """Actions move up, right, down and left. Reaching the target earns 1 and ends the episode.

    An illegal move stays in place. Time runs out after as many steps as there are cells. A random
    maze is a depth-first tree, so one path joins any two of its cells. The observation's planes
    are the walls, the floor, the agent and the target.
    """

    num_rows: int = setting(10, "Walls are cells too.", at_least=2, at_most=256)
    num_columns: int = setting(10, "The same across.", at_least=2, at_most=256)
    action_space = Discrete(4)
    score_range = (0.0, 1.0)

    @property
    def max_steps(self) -> int:
        return self.num_rows * self.num_columns

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (self.num_rows, self.num_columns, 4), "bool")

    def generate(self, key: Array) -> MazeInstance:
        floor = _dig(derive(key, 0), self.num_rows, self.num_columns).ravel()
        counts = jnp.cumsum(floor, dtype=jnp.int32)
        start, onward = below(derive(key, 1), (2,), counts[-1] - jnp.arange(2))
        numbers = jnp.stack([start, (start + 1 + onward) % counts[-1]])
        cells = jnp.stack(jnp.divmod((counts <= numbers[:, None]).sum(1), self.num_columns), 1)
        return MazeInstance(~floor.reshape(self.num_rows, -1), *cells)

    def reset_to(self, key: Array, instance: MazeInstance) -> MazeState:
        self.check_shapes(
            instance, walls=(self.num_rows, self.num_columns), start=(2,), target=(2,)
        )
        start, target = (jnp.asarray(x, jnp.int32) for x in (instance.start, instance.target))
        return MazeState(jnp.asarray(instance.walls, bool), start, target, jnp.int32(0))

    def step(self, key: Array, state: MazeState, action: Array) -> tuple[MazeState, Outcome]:
        ahead = state.agent + offset(action)
        agent = jnp.where(lookup(state.walls, ahead, True), state.agent, ahead)
        state, found = (
            state.replace(agent=agent, time=state.time + 1),
            (agent == state.target).all(),
        )
        late = state.time >= self.max_steps
        return state, Outcome(jnp.float32(found), found, late, {"solved": found})

    def observe(self, state: MazeState) -> Array:
        agent, target = (only(cell, state.walls.shape) for cell in (state.agent, state.target))
        return four_planes(state.walls, ~state.walls, agent, target)

    def action_mask(self, state: MazeState) -> Array:
        return ~lookup(state.walls, state.agent + MOVES, True)

    def render(self, state: MazeState) -> np.ndarray:
        tiles = Tiles(self.num_rows, self.num_columns)
        tiles.squares(state.walls, INK)
        tiles.piece(state.target, 3, ORANGE)
        tiles.piece(state.agent, 0, BLUE)
        return tiles.pixels()


def _dig(key: Array, rows: int, columns: int) -> Array:
    """The floor. Rooms lie on even rows and columns, and a walk that backtracks joins them."""
    shape = -(-rows // 2), -(-columns // 2)
    unseen, root = -1, 4

    def walk(carry: tuple[Array, Array], luck: Array) -> tuple[tuple[Array, Array], None]:
        back, room = carry  # For each room, the move that leads back from it.
        fresh = lookup(back, room + MOVES, root) == unseen
        turn = jnp.int32(luck % jnp.maximum(fresh.sum(dtype=jnp.uint32), 1))
        move = (fresh & (jnp.cumsum(fresh) == turn + 1)).argmax()
        room += offset(jnp.where(fresh.any(), move, back[room[0], room[1]]))
        return (
            back.at[room[0], room[1]].max(jnp.where(fresh.any(), (move + 2) % 4, unseen)),
            room,
        ), None

    first = below(derive(key, 0), (2,), jnp.array(shape))
    luck = bits(derive(key, 1), (2 * shape[0] * shape[1],))
    (back, _), _ = jax.lax.scan(walk, (jnp.where(only(first, shape), root, unseen), first), luck)
    # With an even size, the last row or column has a dead end off each room.
    right = (back == 1) | jnp.pad(back[:, 1:] == 3, ((0, 0), (0, 1)), constant_values=True)
    down = (back == 2) | jnp.pad(back[1:] == 0, ((0, 1), (0, 0)), constant_values=True)
    blocks = jnp.array([[jnp.ones(shape, bool), right], [down, jnp.zeros(shape, bool)]])
    return blocks.transpose(2, 0, 3, 1).reshape(2 * shape[0], -1)[:rows, :columns]


class ShortestPath(Controller):
    """Follows a breadth-first search from the target."""

    plays = (Maze,)

    def initial_memory(self, timestep: TimeStep) -> Memory:
        return jnp.zeros(timestep.obs.shape[:2], jnp.int32)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: MazeState
    ) -> tuple[Decision, Memory]:
        far = state.walls.size

        def spread(carry: tuple[Array, Array]) -> tuple[Array, Array]:
            x = jnp.pad(carry[0], 1, constant_values=far)
            nearest = jnp.array([x[:-2, 1:-1], x[2:, 1:-1], x[1:-1, :-2], x[1:-1, 2:]]).min(0)
            steps = jnp.where(state.walls, far, jnp.minimum(carry[0], nearest + 1))
            return steps, (steps != carry[0]).any()

        start = jnp.where(only(state.target, state.walls.shape), 0, far), jnp.array(True)
        steps = plan_once(
            state.time == 0, memory, lambda: jax.lax.while_loop(lambda c: c[1], spread, start)[0]
        )
        return Decision.certain(lookup(steps, state.agent + MOVES, far).argmin(), 4), steps
