"""Flags as the bits of 32-bit words."""

import functools
import operator

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxrl_envs.core.fusion import settle


def bit(index: Array | int) -> Array:
    """A word with one bit set, or none if `index` is not from 0 to 31."""
    return jnp.uint32(1) << jnp.asarray(index).astype(jnp.uint32)


def union(words: Array, axis: int = -1) -> Array:
    return lax.reduce(words, np.uint32(0), lax.bitwise_or, [axis % words.ndim])


def unpack(rows: Array, width: int) -> Array:
    """Words, [rows, ...], as flags, [rows, width, ...]. Column i is bit i."""
    columns = np.uint32(1 << np.arange(width)).reshape(width, *(1,) * (rows.ndim - 1))
    return (rows[:, None] & columns) != 0


def four_planes(*planes: Array) -> Array:
    """Flags stacked on a last axis, as the bytes of one word. An axis of 4 would not vectorise."""
    words = functools.reduce(operator.or_, (jnp.uint32(p) << 8 * i for i, p in enumerate(planes)))
    return settle(lax.bitcast_convert_type(words, jnp.uint8) != 0)
