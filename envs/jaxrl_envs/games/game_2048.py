"""2048 in four words. A byte is a tile's exponent, so four lines slide at once."""

from typing import TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import GREY, INK, PALETTE, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trees import select
from jaxrl_envs.spaces import Box, Discrete

Words: TypeAlias = tuple[Array, ...]

_UP, _RIGHT, _DOWN, _LEFT = range(4)
_ONES = np.uint32(0x01010101)
# No tile on 16 cells can pass 2¹⁷.
_EXPONENTS = 18


def occupied(word: Array) -> Array:
    """1 in each byte that is not 0. No byte may reach 128."""
    return (word + 127 * _ONES) >> 7 & _ONES


def transpose(words: Words) -> Words:
    a, b, c, d = words
    odd, high = np.uint32(0xFF00FF00), np.uint32(0xFFFF0000)
    a, b = (a & ~odd) | (b << 8 & odd), (a >> 8 & ~odd) | (b & odd)
    c, d = (c & ~odd) | (d << 8 & odd), (c >> 8 & ~odd) | (d & odd)
    return (a & ~high) | c << 16, (b & ~high) | d << 16, a >> 16 | (c & high), b >> 16 | (d & high)


def slide(words: Words) -> tuple[Words, Array]:
    """Tiles move toward the first word and merge once. Also the sum of the merged tiles."""
    lines, reward = [*words, jnp.uint32(0)], jnp.uint32(0)

    def close_gap(at: int, lanes: Array) -> None:
        for i in range(at, 4):
            lines[i] ^= (lines[i] ^ lines[i + 1]) & lanes * 255

    for i in (2, 1, 0):
        close_gap(i, occupied(lines[i]) ^ _ONES)
    for i in range(3):
        merges = occupied(lines[i]) & ~occupied(lines[i] ^ lines[i + 1])
        lines[i] += merges
        close_gap(i + 1, merges)
        reward += sum((merges >> byte & 1) << (lines[i] >> byte & 255) for byte in (0, 8, 16, 24))
    return tuple(lines[:4]), reward


def legal_moves(rows: Words) -> Array:
    """A bit for each action that changes the board."""

    def can_move(target: Array, source: Array, lanes: np.uint32 = _ONES) -> Array:
        return occupied(source) & ~(occupied(target) & occupied(target ^ source)) & lanes

    inner = _ONES >> 8
    moves = (
        [can_move(rows[i], rows[i + 1]) for i in range(3)],
        [can_move(row >> 8, row, inner) for row in rows],
        [can_move(rows[i + 1], rows[i]) for i in range(3)],
        [can_move(row, row >> 8, inner) for row in rows],
    )
    return jnp.uint32(sum(jnp.uint32(sum(lines) != 0) << i for i, lines in enumerate(moves)))


def add_tile(key: Array, rows: Words) -> Words:
    """A 2, or one time in ten a 4, on a random empty cell."""
    empty = [occupied(row) ^ _ONES for row in rows]
    # Multiplying by ones leaves in each byte the sum of those up to it.
    tenths = jnp.uint32(uniform(key) * (10 * (sum(empty) * _ONES >> 24)))
    wanted, exponent = tenths // 10 + 1, jnp.uint32(1) + (tenths % 10 == 0)
    filled, before = [], jnp.uint32(0)
    for row, cells in zip(rows, empty, strict=True):
        numbers = (cells + before) * _ONES
        filled.append(row + exponent * (cells & ~occupied(numbers ^ wanted * _ONES)))
        before = numbers >> 24
    return tuple(filled)


class Game2048State(struct.PyTreeNode):
    """`rows` go from the top, and their bytes from the left. `moves` has a bit per legal one."""

    rows: Words
    moves: Array
    time: Array

    @property
    def exponents(self) -> Array:
        """[row, column]; 0 is an empty cell."""
        return jax.lax.bitcast_convert_type(jnp.stack(self.rows, -1), jnp.uint8)


class Game2048(Env):
    """Actions slide the tiles up, right, down and left. A merge pays its new tile.

    Play goes on past 2048, until no move changes the board. An action that changes nothing is
    illegal and ends the episode. The observation is [row, column, exponent], one-hot, with 0 for
    an empty cell. The metric `max_tile` is the largest.
    """

    max_steps: int = setting(10_000, "The time limit. It allows a tile of 16,384.", at_least=1)

    cheap_reset = True
    observation_space = Box(0, 1, (4, 4, _EXPONENTS), "bool")
    action_space = Discrete(4)
    score_range = (0.0, 20_000.0)  # About what a tile of 2048 has paid.

    def reset(self, key: Array) -> Game2048State:
        rows = add_tile(derive(key, 0), add_tile(derive(key, 1), (jnp.uint32(0),) * 4))
        return Game2048State(rows, legal_moves(rows), jnp.int32(0))

    def step(
        self, key: Array, state: Game2048State, action: Array
    ) -> tuple[Game2048State, Outcome]:
        action = jnp.asarray(action)
        legal = (state.moves >> action.astype(jnp.uint32) & 1) == 1
        sideways = (action == _LEFT) | (action == _RIGHT)
        backward = (action == _DOWN) | (action == _RIGHT)
        lines = select(sideways, transpose(state.rows), state.rows)
        lines, reward = slide(select(backward, lines[::-1], lines))
        lines = select(backward, lines[::-1], lines)
        rows = select(legal, add_tile(key, select(sideways, transpose(lines), lines)), state.rows)
        state = Game2048State(rows, legal_moves(rows), state.time + 1)
        info = {"max_tile": 1 << jnp.int32(state.exponents.max())}
        over = ~legal | (state.moves == 0)
        return state, Outcome(jnp.float32(reward * legal), over, state.time >= self.max_steps, info)

    def observe(self, state: Game2048State) -> Array:
        return state.exponents[..., None] == np.arange(_EXPONENTS, dtype=np.uint8)

    def action_mask(self, state: Game2048State) -> Array:
        return (state.moves & np.array([1, 2, 4, 8], np.uint32)) != 0

    def render(self, state: Game2048State) -> np.ndarray:
        canvas = Canvas((-0.55, 3.55), (-3.55, 0.55), background=GREY)
        for (row, column), exponent in np.ndenumerate(np.asarray(state.exponents, int)):
            color = PALETTE[(exponent - 1) % len(PALETTE)] if exponent else "white"
            canvas.rectangle((column, -row), (0.9, 0.9), color)
            if exponent:
                canvas.rectangle((column, -row), (0.8, 0.42), "white")
                canvas.text((column, -row), str(2**exponent), 0.32 if exponent < 10 else 0.22, INK)
        return canvas.pixels()
