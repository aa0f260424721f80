"""The four moves of the grid puzzles, numbered as in Jumanji."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.canvas import Canvas

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)], np.int32)
"""Up, right, down and left, as changes in the row and the column."""


def offset(action: Array) -> Array:
    """[2]; no move for an action out of range."""
    return jnp.stack(
        [jnp.int32(action == 2) - (action == 0), jnp.int32(action == 1) - (action == 3)]
    )


def lookup(grid: Array, cells: Array, outside: bool | int) -> Array:
    """`grid` at `cells`, [..., 2]."""
    rows, columns = cells[..., 0], cells[..., 1]
    within = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
    return jnp.where(within, jnp.asarray(grid).at[rows, columns].get(mode="clip"), outside)


def only(cell: Array, shape: tuple[int, ...]) -> Array:
    """Flags that are true at that one `cell`."""
    return jnp.arange(shape[0] * shape[1]).reshape(shape) == cell[0] * shape[1] + cell[1]


class Tiles(Canvas):
    """A grid without lines, with row 0 at the top."""

    def __init__(self, rows: int, columns: int) -> None:
        width = round(max(320, 4 * max(rows, columns)) * min(1, (columns + 0.4) / (rows + 0.4)))
        super().__init__((-0.7, columns - 0.3), (0.3 - rows, 0.7), width, "#777777")
        self.rectangle(np.array([columns - 1, 1 - rows]) / 2, (columns, rows), "white")

    def squares(self, flags: Array | np.ndarray, color: str, side: float = 1.0) -> None:
        for row, column in np.argwhere(np.asarray(flags)):
            self.rectangle(np.array([column, -row]), (side, side), color)

    def piece(self, cell: Array | np.ndarray, kind: int, color: str, radius: float = 0.34) -> None:
        self.shape((cell[1], -cell[0]), radius, kind, color)
