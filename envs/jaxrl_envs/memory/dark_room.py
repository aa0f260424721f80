"""Dark Room and Dark Key-to-Door (Laskin et al., 2023)."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREEN, ORANGE, Board
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.random import choose, derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.memory import room
from jaxrl_envs.memory.hidden import HiddenTask
from jaxrl_envs.spaces import Box, Discrete


class RoomState(struct.PyTreeNode):
    """`goals` is the instance: their cells, row × size + column. `found` counts them."""

    goals: Array
    cell: Array
    found: Array
    time: Array


class _Room(HiddenTask):
    size: int = setting(9, "Cells along each side.", at_least=4, at_most=1000)

    action_space = Discrete(5)

    @property
    def observation_space(self) -> Box:
        return room.position_space(self.size)

    def observe(self, state: RoomState) -> Array:
        return room.position(state.cell, self.size)

    def render(self, state: RoomState) -> np.ndarray:
        board, goals = Board(self.size), np.ravel(state.goals)
        board.piece(divmod(goals[-1], self.size), 1, GREEN)
        if len(goals) > 1 and not state.found:
            board.piece(divmod(goals[0], self.size), 3, ORANGE)
        board.piece(divmod(state.cell, self.size), 0, BLUE, radius=0.25)
        return board.pixels()

    def _number(self, cell: Array) -> Array:
        """Steps by a knight's move, so that held-out cells lie in every row and column."""
        return cell // self.size + 2 * (cell % self.size)


class DarkRoom(_Room):
    """From the centre, find a hidden goal. Every step that ends on it pays 1.

    The agent sees its row and column. It goes up, right, down or left, or stays. Goals whose
    row + 2 × column is a multiple of 5 are held out. The hard variant is `size=17, once=true`.
    """

    max_steps: int = setting(20, "The time limit.", at_least=1)
    once: bool = setting(False, "Only the first step on the goal pays.")

    @property
    def score_range(self) -> tuple[float, float]:
        """Up to what knowing the goal gives, on average."""
        distance = 2 * np.abs(np.arange(self.size) - self.size // 2).mean()
        return 0.0, 1.0 if self.once else max(1.0, round(self.max_steps + 1 - float(distance), 1))

    def generate(self, key: Array) -> Array:
        return choose(key, self._drawable(self._number(jnp.arange(self.size**2))))

    def reset_to(self, key: Array, instance: Array) -> RoomState:
        center = jnp.int32(self.size // 2 * (self.size + 1))
        return RoomState(jnp.int32(instance), center, jnp.int32(0), jnp.int32(0))

    def step(self, key: Array, state: RoomState, action: Array) -> tuple[RoomState, Outcome]:
        cell, time = room.move(state.cell, action, self.size), state.time + 1
        there = cell == state.goals
        reward = jnp.float32(there & (state.found == 0) if self.once else there)
        state = RoomState(state.goals, cell, state.found | there, time)
        info = {"success": jnp.float32(state.found)}
        return state, Outcome(reward, jnp.array(False), time >= self.max_steps, info)


class KeyToDoor(_Room):
    """From a random cell, step on a hidden key and then on a hidden door. Each pays 1.

    It sees and moves as in `dark_room`. The door ends the episode, and is never in the key's cell.
    A fifth of the pairs of key and door are held out.
    """

    max_steps: int = setting(50, "The time limit.", at_least=1)

    score_range = (0.0, 2.0)

    def generate(self, key: Array) -> Array:
        cells = jnp.arange(self.size**2)
        first = choose(derive(key, 0), jnp.ones(len(cells)))
        doors = self._drawable(self._number(first) + 2 * self._number(cells) + 1) & (cells != first)
        return jnp.stack([first, choose(derive(key, 1), doors)])

    def reset_to(self, key: Array, instance: Array) -> RoomState:
        start = choose(key, jnp.ones(self.size**2))
        return RoomState(jnp.asarray(instance, jnp.int32), start, jnp.int32(0), jnp.int32(0))

    def step(self, key: Array, state: RoomState, action: Array) -> tuple[RoomState, Outcome]:
        cell, time = room.move(state.cell, action, self.size), state.time + 1
        there = cell == jnp.where(state.found == 0, *state.goals)
        state = RoomState(state.goals, cell, state.found + there, time)
        opened = state.found >= 2
        info = {"success": jnp.float32(opened)}
        return state, Outcome(jnp.float32(there), opened, time >= self.max_steps, info)
