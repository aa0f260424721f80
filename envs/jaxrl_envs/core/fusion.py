"""A hint to XLA's CPU compiler. It changes no result."""

from typing import TypeVar

import jax
from jax.experimental.xla_metadata import set_xla_metadata

T = TypeVar("T")


def settle(arrays: T) -> T:
    """`arrays`, computed once and in their own shape.

    On a CPU, XLA repeats cheap operations in every kernel that reads their result, however long
    the chain, and fuses a reshape into a loop that then does not vectorise. It ignores a plain
    barrier, but stops at a call that it may not inline.
    """
    if jax.default_backend() != "cpu":
        return arrays
    with set_xla_metadata(inlineable="false"):
        return _barrier(arrays)


_barrier = jax.jit(jax.lax.optimization_barrier)
