"""A container's maximal empty boxes (Lai and Chan, 1997).

A set of boxes is its `low` and `high` corners, each [3, boxes]. An unused box is all 0.
"""

import functools
import operator
from collections.abc import Iterable

import jax.numpy as jnp
from jax import Array

from jaxrl_envs.core.fusion import settle


def fits(rooms: Array, sizes: Array) -> Array:
    """[..., rooms, sizes], from [3, ..., rooms] and [3, sizes]."""
    return _all(rooms[axis][..., None] >= sizes[axis] for axis in range(3))


def carve(low: Array, high: Array, start: Array, end: Array, sizes: Array) -> tuple[Array, Array]:
    """The boxes once an item fills `start` to `end`. Those that none of `sizes` fits are dropped.

    A box that the item meets leaves a piece on each of the item's six sides. Such a piece touches
    that side, so only a piece on the same side or an untouched box can contain it.
    """
    start, end, count = start[:, None], end[:, None], low.shape[1]
    met = ((low < end) & (high > start)).all(0)
    # [axis, side, box]: sides 0 to 2 lie before the item, and 3 to 5 after it.
    axis, side = jnp.arange(3)[:, None, None], jnp.arange(6)[:, None]
    lows = jnp.where(side == axis + 3, end[..., None], low[:, None])
    highs = jnp.where(side == axis, start[..., None], high[:, None])
    useful = met & fits(highs - lows, sizes).any(-1)
    lows, highs, useful = settle((lows, highs, useful))

    # Each place holds an untouched box or a piece, so one comparison serves for both.
    outer_low, outer_high = jnp.where(met, lows, low[:, None]), jnp.where(met, highs, high[:, None])
    outer_low, outer_high = settle((outer_low, outer_high))
    inside = _all(
        (outer_low[i][..., None] <= lows[i][:, None])
        & (outer_high[i][..., None] >= highs[i][:, None])
        for i in range(3)
    )
    # Maximal boxes never give equal pieces on one side: their union there would be larger.
    new = (useful & ~(inside & ~jnp.eye(count, dtype=bool)).any(1)).ravel()

    kept = ~met & fits(high - low, sizes).any(-1)
    ranks, free = jnp.cumsum(new, dtype=jnp.int32), jnp.cumsum(~kept, dtype=jnp.int32)
    source = (ranks < free[:, None]).sum(1, dtype=jnp.int32)
    return tuple(  # type: ignore[return-value]
        jnp.where(kept, old, pieces.reshape(3, -1).at[:, source].get(mode="fill", fill_value=0))
        for old, pieces in ((low, lows), (high, highs))
    )


def _all(conditions: Iterable[Array]) -> Array:
    return functools.reduce(operator.and_, conditions)
