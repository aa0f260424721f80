"""Operations on every leaf of a pytree."""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

T = TypeVar("T")


def select(condition: Array, if_true: T, if_false: T) -> T:
    """`where` on each leaf, with `condition` matching the leaves' leading axes."""

    def pick(a: Array, b: Array) -> Array:
        trailing = range(condition.ndim, jnp.ndim(a))
        return jnp.where(jnp.expand_dims(condition, tuple(trailing)), a, b)

    return jax.tree.map(pick, if_true, if_false)


def same_structure(first: Any, second: Any) -> bool:
    """Whether two pytrees have the same containers, whatever their leaves."""
    return len({jax.tree.structure(first), jax.tree.structure(second)}) == 1


def same_tree(first: Any, second: Any) -> bool:
    """Whether two pytrees are equal, as far as can be known of traced leaves."""

    def same(a: Any, b: Any) -> bool:
        traced = isinstance(a, jax.core.Tracer) or isinstance(b, jax.core.Tracer)
        return np.shape(a) == np.shape(b) and (traced or a is b or np.array_equal(a, b))

    return same_structure(first, second) and jax.tree.all(jax.tree.map(same, first, second))
