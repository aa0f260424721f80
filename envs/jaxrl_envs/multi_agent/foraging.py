"""Level-based foraging (Albrecht and Ramamoorthy, 2013; Papoudakis et al., 2021)."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREEN, Board
from jaxrl_envs.core.env import MultiAgentEnv, Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import below, bits, derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Discrete

LOAD = 5
_ROW = 1 << 8  # A cell is its row × this + its column.
_STRIDES = np.array([0, -_ROW, _ROW, -1, 1, 0], np.int32)


class ForagingState(struct.PyTreeNode):
    """A cell is its row × 256 + its column.

    Attributes:
        cell, level: [agents].
        food_cell, food_level: [food]. The level is 0 once it is gone.
        total: of the food's levels at the start.
    """

    cell: Array
    level: Array
    food_cell: Array
    food_level: Array
    total: Array
    time: Array


class Foraging(MultiAgentEnv):
    """Actions 1 to 4 move up, down, left and right, and 5 loads. An illegal one does nothing.

    Food is taken when the levels of the agents who load beside it add up to its own. It earns its
    share of all the food's levels, so the team can earn 1. Agents who aim at one cell all stay put.
    An agent sees a row, column and level for each food, for itself and for each other agent. What
    it cannot see comes last, as −1, −1, 0. Rows and columns count from the corner of its view.
    """

    size: int = setting(8, "Cells along each side.", at_least=3, at_most=128)
    num_agents: int = setting(2, "The players.", at_least=1, at_most=64)
    num_food: int = setting(2, "Fewer if they find no room.", at_least=1, at_most=64)
    max_level: int = setting(
        2, "Agents' levels are uniform from 1 to this.", at_least=1, at_most=99
    )
    sight: int = setting(0, "Cells seen in each direction. 0 means all.", at_least=0)
    coop: bool = setting(False, "Every food needs the three weakest agents together.")
    shared_reward: bool = setting(True, "All earn the team's sum, or else loaders split by level.")
    max_steps: int = setting(50, "The time limit.", at_least=1)
    action_space = Discrete(6)

    @property
    def observation_space(self) -> Box:
        most = float(max(self.size, 3 * self.max_level))
        return Box(-1.0, most, (3 * (self.num_food + self.num_agents),))

    @property
    def cooperative(self) -> bool:
        return self.shared_reward

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0 if self.shared_reward else 1 / self.num_agents

    def validate(self) -> None:
        super().validate()
        if self.num_agents >= (inner := (self.size - 2) ** 2):
            raise InputError(
                f"{self.num_agents} agents could cover all {inner} cells for food. Raise size."
            )

    def reset(self, key: Array) -> ForagingState:
        rows, columns = np.divmod(np.arange(self.size**2, dtype=np.int32), self.size)
        cells = rows * _ROW + columns
        inner = (np.minimum(rows, columns) > 0) & (np.maximum(rows, columns) < self.size - 1)

        def place(spaced: bool, luck: Array, _: None) -> tuple[Array, Array]:
            """The free cell with the most luck, or −1. Its number rides in the low bits."""
            best = luck.max()
            cell = jnp.where(best > 0, best & (2**15 - 1), -1)
            near = _distance(cells, cell) <= 2 * spaced
            return jnp.where(near, 0, luck), cell

        def lots(number: int) -> Array:
            return jnp.int32(bits(derive(key, number), cells.shape) >> 17 | 1 << 15) << 15 | cells

        luck, cell = jax.lax.scan(lambda *x: place(False, *x), lots(0), length=self.num_agents)
        free = jnp.where(inner & (luck > 0), lots(1), 0)
        food = jax.lax.scan(lambda *x: place(True, *x), free, length=self.num_food)[1]

        level = 1 + below(derive(key, 2), cell.shape, self.max_level)
        most = level.sum() if self.num_agents <= 3 else jnp.sort(level)[:3].sum()
        weight = (most if self.coop else 1 + below(derive(key, 3), food.shape, most)) * (food >= 0)
        return ForagingState(cell, level, food, weight, weight.sum(), jnp.int32(0))

    def step(
        self, key: Array, state: ForagingState, action: Array
    ) -> tuple[ForagingState, Outcome]:
        stride = jnp.where(action[:, None] == np.arange(6), _STRIDES, 0).sum(1)
        wanted = state.cell + stride * self._open(state, state.cell + stride)
        alone = (wanted[:, None] == wanted).sum(1) == 1
        beside = _distance(state.cell[:, None], state.food_cell) == 1
        effort = (beside & (action == LOAD)[:, None]) * state.level[:, None]
        taken = state.food_level * (effort.sum(0) >= state.food_level)
        if self.shared_reward:
            earned = jnp.full(self.num_agents, taken.sum())
        else:
            earned = (effort * taken / jnp.maximum(effort.sum(0), 1)).sum(1)
        state = state.replace(
            cell=jnp.where(alone, wanted, state.cell),
            food_level=state.food_level - taken,
            time=state.time + 1,
        )
        over, late = ~state.food_level.any(), state.time >= self.max_steps
        return settle((state, Outcome(earned / state.total, over, late)))

    def action_mask(self, state: ForagingState) -> Array:
        beside = (_distance(state.cell[:, None], state.food_cell) == 1) & (state.food_level > 0)
        moves, action = self._open(state, state.cell[:, None] + _STRIDES), np.arange(6)
        return jnp.where(action == LOAD, beside.any(1, keepdims=True), moves)

    def observe(self, state: ForagingState) -> Array:
        sight, n = min(self.sight or self.size, self.size), self.num_agents
        own = _split(state.cell[:, None])
        corner = [jnp.maximum(x - sight, 0) for x in own]
        origin = corner[0] * _ROW + corner[1]
        food = [abs(x - y) <= sight for x, y in zip(_split(state.food_cell), own, strict=True)]
        # At the top and left edges, lbforaging shows the agents of a whole window from the corner.
        offsets = [x - y for x, y in zip(_split(state.cell), corner, strict=True)]
        agents = [(x >= 0) & (x <= 2 * sight) for x in offsets]
        order = np.arange(n) - n * np.eye(n, dtype=int)
        lists = [
            (state.food_cell, state.food_level, food[0] & food[1], state.food_cell[None]),
            (state.cell, state.level, agents[0] & agents[1], order),
        ]
        words = [
            _listed((cell - origin) << 16 | level, seen & (level > 0), order)
            for cell, level, seen, order in lists
        ]
        word = settle(jnp.concatenate(words, 1))[..., None]
        fields = word >> np.array([24, 16, 0], np.int32) & np.array([255, 255, 2**16 - 1], np.int32)
        return jnp.float32(jnp.where(word > 0, fields, np.array([-1, -1, 0]))).reshape(n, -1)

    def global_state(self, state: ForagingState) -> Array:
        return self.replace(sight=0).observe(state)[0]

    def render(self, state: ForagingState) -> np.ndarray:
        board = Board(self.size)
        groups = [(state.food_cell, state.food_level, 0, GREEN), (state.cell, state.level, 1, BLUE)]
        for cells, levels, shape, color in groups:
            for cell, level in zip(cells.tolist(), levels.tolist(), strict=True):
                if level:
                    row, column = _split(cell)
                    board.piece((row, column), shape, color, 0.42)
                    board.text((column, -row), str(level), 0.5, "white")
        return board.pixels()

    def _open(self, state: ForagingState, cells: Array) -> Array:
        food = ((cells[..., None] == state.food_cell) & (state.food_level > 0)).any(-1)
        row, column = _split(cells)
        return ~food & (row >= 0) & (row < self.size) & (column < self.size)


def _split(cell: Any) -> tuple[Any, Any]:
    return cell >> 8, cell & 255


def _distance(a: Any, b: Any) -> Array:
    return abs((a >> 8) - (b >> 8)) + abs((a & 255) - (b & 255))


def _listed(words: Array, seen: Array, order: Any) -> Array:
    """[agents, things]: the `words` that are `seen`, by their `order`, and then zeros."""
    place = (seen[:, None] & (order[:, None] < order[..., None])).sum(-1)
    there = seen[:, None] & (place[:, None] == np.arange(seen.shape[1])[:, None])
    return jnp.where(there, words[:, None], 0).sum(-1)
