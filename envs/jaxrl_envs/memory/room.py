"""A square room whose cells are numbered by rows, and whose walls block."""

import jax.numpy as jnp
from jax import Array

from jaxrl_envs.spaces import Box

STAY = 4
"""The actions before it go up, right, down and left."""


def move(cell: Array, action: Array, size: int) -> Array:
    row = cell // size + (action == 2) - (action == 0)
    column = cell % size + (action == 1) - (action == 3)
    return jnp.clip(row, 0, size - 1) * size + jnp.clip(column, 0, size - 1)


def position(cell: Array, size: int) -> Array:
    """[..., 2]: the row and the column."""
    return jnp.stack(jnp.divmod(cell, size), -1)


def position_space(size: int) -> Box:
    return Box(0, size - 1, (2,), "int32")
