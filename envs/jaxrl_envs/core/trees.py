"""Pytrees, and operations on all their leaves."""

import dataclasses
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

T = TypeVar("T")


class Node(struct.PyTreeNode):
    """A frozen pytree whose class is part of its structure.

    JAX counts two dataclasses with the same fields as one structure. Given two controllers, a
    jitted function would then at times run the code that it compiled for the other.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        fields = dataclasses.fields(dataclasses.dataclass(frozen=True, **options)(cls))
        leaves = [field.name for field in fields if field.metadata.get("pytree_node", True)]
        static = [field.name for field in fields if field.name not in leaves]

        def flatten(node: Node) -> tuple[list[Any], tuple[Any, ...]]:
            children = [(jax.tree_util.GetAttrKey(name), getattr(node, name)) for name in leaves]
            return children, (cls, *(getattr(node, name) for name in static))

        def unflatten(fixed: tuple[Any, ...], children: Any) -> Node:
            return cls(**dict(zip(static + leaves, (*fixed[1:], *children), strict=True)))

        jax.tree_util.register_pytree_with_keys(cls, flatten, unflatten)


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
