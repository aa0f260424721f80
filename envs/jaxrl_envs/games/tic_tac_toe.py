"""Tic-tac-toe on two bitboards. Bit i is cell i, counted along the rows as in OpenSpiel."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREY, ORANGE, Canvas
from jaxrl_envs.core.env import Game, Outcome
from jaxrl_envs.spaces import Box, Discrete

# In octal, each digit is a row.
_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
_FULL = 0o777


def has_line(marks: Array) -> Array:
    """Whether a player's marks hold three in a row."""
    found = jnp.array(False)
    for line in _LINES:
        found |= (marks & line) == line
    return found


class Board(struct.PyTreeNode):
    """The marks of the player to move and of the other."""

    mine: Array
    theirs: Array
    player: Array


class TicTacToe(Game):
    """The winner gets 1 and the loser −1. An illegal move loses and leaves the board as it was.

    The observation is [row, column, (the mover's mark, the other's)]. The metrics `win` and
    `loss` are per player.
    """

    cheap_reset = True

    @property
    def max_steps(self) -> int:
        return 9

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (3, 3, 2), "bool")

    @property
    def action_space(self) -> Discrete:
        return Discrete(9)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def reset(self, key: Array) -> Board:
        return Board(jnp.int32(0), jnp.int32(0), jnp.int32(0))

    def step(self, key: Array, state: Board, action: Array) -> tuple[Board, Outcome]:
        cell = jnp.where((action >= 0) & (action < 9), jnp.int32(1) << jnp.int32(action), 0)
        cell &= ~(state.mine | state.theirs)
        marks = state.mine | cell
        result = jnp.where(cell == 0, -1, has_line(marks)).astype(jnp.float32)
        reward = jnp.where(jnp.arange(2) == state.player, result, 0 - result)
        over = (result != 0) | ((marks | state.theirs) == _FULL)
        info = {"win": reward > 0, "loss": reward < 0}
        board = Board(mine=state.theirs, theirs=marks, player=1 - state.player)
        return board, Outcome(reward, over, jnp.array(False), info)

    def current_player(self, state: Board) -> Array:
        return state.player

    def observe(self, state: Board) -> Array:
        bits = np.arange(9)[:, None] + np.array([0, 9])
        both = state.mine | (state.theirs << 9)
        return ((both & np.int32(1 << bits.ravel())) != 0).reshape(3, 3, 2)

    def action_mask(self, state: Board) -> Array:
        return ((state.mine | state.theirs) & np.int32(1 << np.arange(9))) == 0

    def render(self, state: Board) -> np.ndarray:
        crosses, noughts = (state.theirs, state.mine)[:: 1 if state.player else -1]
        canvas = Canvas((0, 3), (0, 3), width=240)
        for i in (1, 2):
            canvas.line([(i, 0.1), (i, 2.9)], 0.04, GREY)
            canvas.line([(0.1, i), (2.9, i)], 0.04, GREY)
        for cell in range(9):
            center = np.array([cell % 3 + 0.5, 2.5 - cell // 3])
            if int(crosses) >> cell & 1:
                for arm in ((0.26, 0.26), (0.26, -0.26)):
                    canvas.line([center - arm, center + arm], 0.1, BLUE)
            if int(noughts) >> cell & 1:
                canvas.disc(center, 0.33, ORANGE)
                canvas.disc(center, 0.23, "white")
        return canvas.pixels()
