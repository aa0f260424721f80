"""Snake."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.grid import MOVES, lookup, offset, only
from jaxrl_envs.core.bits import four_planes
from jaxrl_envs.core.canvas import BLUE, GREEN, ORANGE, Tiles
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import below, bits
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Dict, Discrete


class SnakeState(struct.PyTreeNode):
    """`body` is [rows, columns]: 0, or from 1 at the tail to `length` at the head."""

    body: Array
    head: Array
    fruit: Array
    length: Array
    time: Array


class Snake(Env):
    """Actions move the head up, right, down and left. A fruit earns 1 and a longer body.

    The head may take the cell that the tail leaves. The episode ends with an illegal move, when
    there is no legal one, or when the snake fills the grid. The observation has planes for the
    body, head, tail and fruit, and each cell's `order` from the tail as a share of the length.
    """

    num_rows: int = setting(12, "Of the grid.", at_least=2, at_most=128)
    num_columns: int = setting(12, "Of the grid.", at_least=2, at_most=128)
    max_steps: int = setting(4000, "The time limit.", at_least=1)
    action_space = Discrete(4)

    @property
    def observation_space(self) -> Dict:
        shape = self.num_rows, self.num_columns
        return Dict({"planes": Box(0, 1, (*shape, 4), "bool"), "order": Box(0.0, 1.0, (*shape, 1))})

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, self.num_rows * self.num_columns - 1.0

    def reset(self, key: Array) -> SnakeState:
        cells = self.num_rows * self.num_columns
        first, onward = below(key, (2,), cells - jnp.arange(2))
        head, fruit = (
            jnp.stack(jnp.divmod(x, self.num_columns))
            for x in (first, (first + 1 + onward) % cells)
        )
        body = jnp.int16(only(head, (self.num_rows, self.num_columns)))
        return SnakeState(body, head, fruit, jnp.int32(1), jnp.int32(0))

    def step(self, key: Array, state: SnakeState, action: Array) -> tuple[SnakeState, Outcome]:
        ahead = state.head + offset(action)
        legal = (action >= 0) & (action < 4) & (lookup(state.body, ahead, 2) < 2)
        head, eats = jnp.where(legal, ahead, state.head), legal & (ahead == state.fruit).all()
        length, shrunk = state.length + eats, jnp.maximum(state.body - (legal & ~eats), 0)
        body = jnp.where(only(head, shrunk.shape), jnp.int16(length), shrunk)
        fruit = jnp.where(eats & (length < body.size), _empty_cell(key, body), state.fruit)
        state = SnakeState(body, head, fruit, length, state.time + 1)
        over = ~legal | (length == body.size) | ~self.action_mask(state).any()
        return state, Outcome(jnp.float32(eats), over, state.time >= self.max_steps)

    def observe(self, state: SnakeState) -> dict[str, Array]:
        body = state.body
        planes = four_planes(
            body > 0, body == state.length, body == 1, only(state.fruit, body.shape)
        )
        return {"planes": planes, "order": jnp.minimum(body * (1 / state.length), 1)[..., None]}

    def action_mask(self, state: SnakeState) -> Array:
        return lookup(state.body, state.head + MOVES, 2) < 2

    def render(self, state: SnakeState) -> np.ndarray:
        tiles, body = Tiles(self.num_rows, self.num_columns), np.asarray(state.body)
        cells = np.argwhere(body)[np.argsort(body[body > 0])]
        tiles.piece(state.fruit, 3, ORANGE)
        if len(cells) > 1:
            tiles.line(cells[:, ::-1] * (1, -1), 0.6, GREEN)
        tiles.piece(cells[0], 0, GREEN, 0.3)
        tiles.piece(state.head, 0, BLUE, 0.42)
        return tiles.pixels()


def _empty_cell(key: Array, body: Array) -> Array:
    """Uniform, found by its row and then its column."""
    counts = jnp.cumsum((body == 0).sum(1, dtype=jnp.int32))
    number = jnp.int32(bits(key) % jnp.uint32(jnp.maximum(counts[-1], 1)))
    row, passed = (counts <= number).sum(), counts.max(where=counts <= number, initial=0)
    return jnp.stack([row, (jnp.cumsum(body[row] == 0) <= number - passed).sum()])
