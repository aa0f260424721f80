"""The four moves of the grid puzzles, numbered as in Jumanji."""

import jax.numpy as jnp
import numpy as np
from jax import Array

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
