"""Tic-tac-toe on two bitboards. Bit i is cell i, counted along the rows as in OpenSpiel."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import bit
from jaxrl_envs.core.canvas import BLUE, GREY, ORANGE, Canvas
from jaxrl_envs.games.board import LETTERS, BoardGame, cell_name, grid_text, marks
from jaxrl_envs.spaces import Box, Discrete

# In octal, each digit is a row.
_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
_FULL = 0o777


def has_line(cells: Array) -> Array:
    """Whether a player's marks hold three in a row."""
    found = jnp.array(False)
    for line in _LINES:
        found |= (cells & line) == line
    return found


class TicTacToeState(struct.PyTreeNode):
    """The marks of the player to move and of the other."""

    mine: Array
    theirs: Array
    player: Array


class TicTacToe(BoardGame):
    """The observation is [row, column, (the mover's mark, the other's)]."""

    max_steps = 9
    observation_space = Box(0, 1, (3, 3, 2), "bool")
    action_space = Discrete(9)

    def reset(self, key: Array) -> TicTacToeState:
        return TicTacToeState(jnp.uint32(0), jnp.uint32(0), jnp.int32(0))

    def is_legal(self, state: TicTacToeState, action: Array) -> Array:
        return (bit(action) & _FULL & ~(state.mine | state.theirs)) != 0

    def move(self, state: TicTacToeState, action: Array) -> tuple[TicTacToeState, Array, Array]:
        mine = state.mine | bit(action)
        won, full = has_line(mine), (mine | state.theirs) == _FULL
        return TicTacToeState(state.theirs, mine, 1 - state.player), won, won | full

    def observe(self, state: TicTacToeState) -> Array:
        bits = np.arange(9)[:, None] + np.array([0, 9])
        both = state.mine | (state.theirs << 9)
        return ((both & np.uint32(1 << bits.ravel())) != 0).reshape(3, 3, 2)

    def action_mask(self, state: TicTacToeState) -> Array:
        return ((state.mine | state.theirs) & np.uint32(1 << np.arange(9))) == 0

    def action_name(self, state: TicTacToeState, action: int) -> str:
        return cell_name(action, 3)

    def text(self, state: TicTacToeState) -> str:
        return grid_text(marks(self.owners(state)), range(1, 4), LETTERS)

    def render(self, state: TicTacToeState) -> np.ndarray:
        canvas = Canvas((0, 3), (0, 3), width=240)
        for i in (1, 2):
            canvas.line([(i, 0.1), (i, 2.9)], 0.04, GREY)
            canvas.line([(0.1, i), (2.9, i)], 0.04, GREY)
        for (row, column), owner in np.ndenumerate(self.owners(state)):
            center = np.array([column + 0.5, 2.5 - row])
            if owner == 0:
                for arm in ((0.26, 0.26), (0.26, -0.26)):
                    canvas.line([center - arm, center + arm], 0.1, BLUE)
            if owner == 1:
                canvas.disc(center, 0.33, ORANGE)
                canvas.disc(center, 0.23, "white")
        return canvas.pixels()
