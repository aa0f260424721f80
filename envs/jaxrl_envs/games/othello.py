"""Othello on bitboards. Bit 8 × row + column is a cell, as OpenSpiel numbers them."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import GREEN, INK, Board
from jaxrl_envs.games.bitboard import Bits, slide, step
from jaxrl_envs.games.board import LETTERS, BoardGame, cell_name, grid_text, marks
from jaxrl_envs.spaces import Box, Discrete

_PASS = 64
_DIRECTIONS = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j])


def moves(mine: Bits, theirs: Bits) -> Bits:
    """The empty cells that end a run of their discs which starts at one of mine."""
    runs = slide(mine, theirs, _DIRECTIONS) & theirs
    return step(runs, _DIRECTIONS).union() & ~(mine | theirs)


def flips(disc: Bits, mine: Bits, theirs: Bits) -> Bits:
    runs = slide(disc, theirs, _DIRECTIONS) & theirs
    return runs.only((step(runs, _DIRECTIONS) & mine).any()).union()


class OthelloState(struct.PyTreeNode):
    """The discs of the player to move and of the other, and the cells that the mover may take."""

    mine: Bits
    theirs: Bits
    moves: Bits
    player: Array


class Othello(BoardGame):
    """Black starts. Action 64 passes, and is legal only when no cell is.

    The game ends when neither can move, and more discs win. The observation is
    [row, column, (the mover's disc, the other's)].
    """

    max_steps = 120
    observation_space = Box(0, 1, (8, 8, 2), "bool")
    action_space = Discrete(65)

    def reset(self, key: Array) -> OthelloState:
        black, white, first = (
            Bits.of(sum(1 << cell for cell in cells))
            for cells in ((28, 35), (27, 36), (19, 26, 37, 44))
        )
        return jax.tree.map(jnp.asarray, OthelloState(black, white, first, jnp.int32(0)))

    def is_legal(self, state: OthelloState, action: Array) -> Array:
        return jnp.where(state.moves.any(), (Bits.at(action) & state.moves).any(), action == _PASS)

    def move(self, state: OthelloState, action: Array) -> tuple[OthelloState, Array, Array]:
        disc = Bits.at(action)
        turned = flips(disc, state.mine, state.theirs)
        mine, theirs = state.mine | disc | turned, state.theirs ^ turned
        replies = moves(theirs, mine)
        over = ~(replies | moves(mine, theirs)).any()
        gain = jnp.where(over, jnp.sign(mine.count() - theirs.count()), 0)
        return OthelloState(theirs, mine, replies, 1 - state.player), gain, over

    def observe(self, state: OthelloState) -> Array:
        return Bits.stack([state.mine, state.theirs]).flags().reshape(8, 8, 2)

    def action_mask(self, state: OthelloState) -> Array:
        return jnp.append(state.moves.flags(), ~state.moves.any())

    def action_name(self, state: OthelloState, action: int) -> str:
        return "pass" if action == _PASS else cell_name(action, 8)

    def text(self, state: OthelloState) -> str:
        return grid_text(marks(self.owners(state)), range(1, 9), LETTERS)

    def render(self, state: OthelloState) -> np.ndarray:
        board = Board(8, background=GREEN)
        for cell, owner in np.ndenumerate(self.owners(state)):
            if owner >= 0:
                board.piece(cell, 0, (INK, "white")[owner], 0.4)
        return board.pixels()
