"""Connect Four on two bitboards. Bit 8 × row + column is a cell, and row 0 is the top.

The spare column and rows stay empty, so that no line wraps round an edge.
"""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import bit
from jaxrl_envs.core.canvas import BLUE, GREY, ORANGE, Canvas
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.games.bitboard import Bits
from jaxrl_envs.games.board import BoardGame, grid_text, marks
from jaxrl_envs.spaces import Box, Discrete

_ROWS, _COLUMNS = 6, 7
_TOP = 0x7F
_BOTTOM = Bits.of(_TOP << 40)
_CELLS = (8 * np.arange(_ROWS)[:, None] + np.arange(_COLUMNS)).ravel()
# The bit of each flag of the observation, in the mover's board and in the other's.
_MINE, _THEIRS = (Bits.of(np.outer(1 << _CELLS, plane).ravel()) for plane in ((1, 0), (0, 1)))


def has_four(stones: Bits) -> Array:
    found = jnp.array(False)
    for stride in (1, 7, 8, 9):
        pairs = stones & stones.rotate(stride)
        found |= (pairs & pairs.rotate(2 * stride)).any()
    return found


class ConnectFourState(struct.PyTreeNode):
    """The stones of the player to move and of the other."""

    mine: Bits
    theirs: Bits
    player: Array


class ConnectFour(BoardGame):
    """An action is one of seven columns, from the left.

    The observation is [row from the top, column, (the mover's stone, the other's)].
    """

    max_steps = _ROWS * _COLUMNS
    observation_space = Box(0, 1, (_ROWS, _COLUMNS, 2), "bool")
    action_space = Discrete(_COLUMNS)

    def reset(self, key: Array) -> ConnectFourState:
        empty = Bits(jnp.uint32(0), jnp.uint32(0))
        return ConnectFourState(empty, empty, jnp.int32(0))

    def is_legal(self, state: ConnectFourState, action: Array) -> Array:
        return (bit(action) & _TOP & ~(state.mine | state.theirs).low) != 0

    def move(self, state: ConnectFourState, action: Array) -> tuple[ConnectFourState, Array, Array]:
        taken, column = state.mine | state.theirs, bit(action) * 0x01010101
        supported = taken.rotate(-8) | _BOTTOM
        mine = state.mine | (supported & ~taken & Bits(column, column))
        won, full = has_four(mine), ((mine | taken).low & _TOP) == _TOP
        return ConnectFourState(state.theirs, mine, 1 - state.player), won, won | full

    def observe(self, state: ConnectFourState) -> Array:
        flags = ((state.mine & _MINE) | (state.theirs & _THEIRS)).any()
        return settle(flags).reshape(_ROWS, _COLUMNS, 2)

    def action_mask(self, state: ConnectFourState) -> Array:
        return ((state.mine | state.theirs).low & np.uint32(1 << np.arange(_COLUMNS))) == 0

    def action_name(self, state: ConnectFourState, action: int) -> str:
        return str(action + 1)

    def text(self, state: ConnectFourState) -> str:
        return grid_text(marks(self.owners(state)), [""] * _ROWS, "1234567")

    def render(self, state: ConnectFourState) -> np.ndarray:
        canvas = Canvas((-0.6, _COLUMNS - 0.4), (0.4 - _ROWS, 0.6), background=GREY)
        for (row, column), owner in np.ndenumerate(self.owners(state)):
            canvas.disc((column, -row), 0.42, (BLUE, ORANGE, "white")[owner])
        return canvas.pixels()
