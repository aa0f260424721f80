"""Sudoku."""

import math
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.formats.puzzles import read_sudokus
from jaxrl_envs.combinatorial.problem import FileProblem
from jaxrl_envs.core.bits import bit, union
from jaxrl_envs.core.canvas import BLUE, INK, Board
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import bits, derive, permutations
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Discrete


class SudokuInstance(struct.PyTreeNode):
    """`grid` is [size, size]: digits from 1, and 0 for a blank."""

    grid: Array


class SudokuState(struct.PyTreeNode):
    """Each is [cells], row by row. Bit d of `options` says that digit d + 1 may go there."""

    grid: Array
    clues: Array
    options: Array


class Sudoku(FileProblem):
    """Action (row × size + column) × size + digit − 1 writes a digit into a blank cell.

    A full grid earns 1. The episode also ends with an illegal action, or when none is left. A
    random puzzle is a random full grid with blanks, so it has a solution and may have several.
    A file has a puzzle on each line.
    """

    box_size: int = setting(3, "The grid's size is its square.", at_least=2, at_most=5)
    blank_share: float = setting(0.55, "Of the cells; at least one.", at_least=0, at_most=1)
    score_range = (0.0, 1.0)

    @property
    def size(self) -> int:
        return self.box_size**2

    @property
    def max_steps(self) -> int:
        return self.size**2

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (self.size,) * 3, "bool")

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.size**3)

    def draw(self, key: Array) -> SudokuInstance:
        grid, order = self.solved(derive(key, 0)), permutations(derive(key, 1), (self.size**2,))
        blanks = jnp.maximum(jnp.round(self.blank_share * self.size**2), 1)
        return SudokuInstance(jnp.where(order.reshape(grid.shape) < blanks, 0, grid))

    def solved(self, key: Array) -> Array:
        """A full grid: a regular pattern, with random digits, exchanges, rows and columns."""
        b, line = self.box_size, np.arange(self.size)
        pattern = (line[:, None] % b * b + line[:, None] // b + line) % self.size
        grid = permutations(derive(key, 0), (self.size,))[pattern]
        for turn in (1, 2):
            bands, *rows = permutations(derive(key, turn), (b + 1, b))
            grid = grid[(b * bands[:, None] + jnp.array(rows)).ravel()].reshape(b, b, -1)
            grid = _exchange(derive(key, turn, 1), grid).reshape(self.size, -1).T
        return grid + 1

    def read(self, path: Path) -> dict[str, Any]:
        grids: Any = read_sudokus(path)
        return {"box_size": math.isqrt(grids.shape[1]), "instances": SudokuInstance(grids)}

    def reset_to(self, key: Array, instance: SudokuInstance) -> SudokuState:
        self.check_shapes(instance, grid=(self.size, self.size))
        grid = jnp.asarray(instance.grid, jnp.int32)
        digits = bit(grid - 1).reshape((self.box_size,) * 4)
        rows, columns, boxes = (
            jnp.expand_dims(union(union(digits, axes[1]), axes[0]), axes)
            for axes in ((2, 3), (0, 1), (1, 3))
        )
        taken = rows | columns | boxes
        options = jnp.where(grid.ravel() == 0, ~taken.ravel() & (2**self.size - 1), 0)
        return SudokuState(jnp.int8(grid.ravel()), grid.ravel() > 0, options)

    def step(self, key: Array, state: SudokuState, action: Array) -> tuple[SudokuState, Outcome]:
        n, b = self.size, self.box_size
        clipped = jnp.clip(jnp.int32(action), 0, n**3 - 1)
        cell, digit = jnp.divmod(clipped, n)
        legal = (clipped == action) & (state.options[cell] & bit(digit) != 0)
        (rows, columns), (row, column) = np.divmod(np.arange(n * n), n), jnp.divmod(cell, n)
        boxes, box = rows // b * b + columns // b, row // b * b + column // b
        row, column, box, cell, gone = settle((row, column, box, cell, legal * bit(digit)))
        sees, here = (
            (rows == row) | (columns == column) | (boxes == box),
            legal & (rows * n + columns == cell),
        )
        state = state.replace(
            grid=jnp.where(here, jnp.int8(digit + 1), state.grid),
            options=jnp.where(here, 0, jnp.where(sees, state.options & ~gone, state.options)),
        )
        solved, over = legal & state.grid.all(), ~legal | ~state.options.any()
        return state, Outcome(jnp.float32(solved), over, jnp.array(False), {"solved": solved})

    def observe(self, state: SudokuState) -> Array:
        """A plane for each digit."""
        planes = state.grid[:, None] == jnp.arange(1, self.size + 1, dtype=jnp.int8)
        return settle(planes).reshape((self.size,) * 3)

    def action_mask(self, state: SudokuState) -> Array:
        return settle(state.options[:, None] & bit(jnp.arange(self.size)) != 0).ravel()

    def render(self, state: SudokuState) -> np.ndarray:
        board, n = Board(self.size), self.size
        for edge in np.arange(0, n + 1, self.box_size) - 0.5:
            board.line([(edge, 0.5), (edge, 0.5 - n)], 0.08, INK)
            board.line([(-0.5, -edge), (n - 0.5, -edge)], 0.08, INK)
        for cell in np.flatnonzero(state.grid):
            color = INK if state.clues[cell] else BLUE
            board.text((cell % n, -(cell // n)), str(state.grid[cell]), 0.6, color)
        return board.pixels()


def _exchange(key: Array, bands: Array) -> Array:
    """The first two rows of each band swap some cells that hold the same digits between them.

    Shuffling rows and columns alone would give one grid in many disguises.
    """
    upper, lower, size = bands[:, 0], bands[:, 1], bands.shape[-1]
    chosen = bit(bits(key, (len(bands), 1)) % size)
    chosen = jax.lax.fori_loop(
        0, size, lambda _, x: x | union(jnp.where(bit(upper) & x, bit(lower), 0))[:, None], chosen
    )
    swaps = (bit(upper) & chosen != 0)[:, None]
    return bands.at[:, :2].set(jnp.where(swaps, bands[:, 1::-1], bands[:, :2]))
