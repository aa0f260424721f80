"""JAX's own random numbers, in a form that XLA can fuse.

On a CPU, JAX runs Threefry's rounds as a loop. That loop blocks fusion and costs more than a
cheap environment's whole step. The same rounds written out give the same bits several times
faster.
"""

import math

import jax
import jax.extend.random
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_PARITY = np.uint32(0x1BD11BDA)


def derive(key: Array, index: ArrayLike, block: ArrayLike = 0) -> Array:
    """A new key for each pair of counters. With `block` 0 this is `jax.random.fold_in`."""
    if not _is_threefry(key):
        return jax.random.fold_in(jax.random.fold_in(key, block), index)
    words = _threefry(jax.random.key_data(key), jnp.uint32(block), jnp.uint32(index))
    return jax.random.wrap_key_data(jnp.stack(words), impl="threefry2x32")


def fused(key: Array) -> Array:
    """`key`, tagged so that `jax.random` draws the same numbers from it faster.

    Tag a key only where it is used up: a few samplers, such as `poisson`, refuse the tag.
    """
    # JAX's check for reused keys cannot see through the tag.
    if jax.debug_key_reuse.value or not _is_threefry(key):
        return key
    return jax.random.wrap_key_data(jax.random.key_data(key), impl=_FUSED)


def uniform(
    key: Array, shape: tuple[int, ...] = (), low: ArrayLike = 0.0, high: ArrayLike = 1.0
) -> Array:
    """`jax.random.uniform` in float32."""
    return jax.random.uniform(fused(key), shape, jnp.float32, low, high)


def bits(key: Array, shape: tuple[int, ...] = ()) -> Array:
    """`jax.random.bits` in uint32."""
    return jax.random.bits(fused(key), (math.prod(shape),), jnp.uint32).reshape(shape)


def below(key: Array, shape: tuple[int, ...], n: ArrayLike) -> Array:
    """Whole numbers from 0 to n − 1. Their chances differ by a share of at most n / 2³²."""
    return jnp.int32(bits(key, shape) % jnp.uint32(n))


def permutations(key: Array, shape: tuple[int, ...]) -> Array:
    """Short random permutations along the last axis. Counting smaller draws beats a sort."""
    draws, places = bits(key, shape), jnp.arange(shape[-1])
    ours, theirs = draws[..., :, None], draws[..., None, :]
    earlier = (theirs < ours) | ((theirs == ours) & (places < places[:, None]))
    return earlier.sum(-1, dtype=jnp.int32)


def _is_threefry(key: Array) -> bool:
    return bool(jax.random.key_impl(key) == "threefry2x32")


@jax.jit
def _threefry(key: Array, x: Array, y: Array) -> tuple[Array, Array]:
    """Threefry-2x32 with 20 rounds (Salmon et al., 2011) of the counter (x, y)."""
    # Written with `lax`, which traces several times faster than operators do.
    schedule = (key[0], key[1], key[0] ^ key[1] ^ _PARITY)
    x, y = lax.add(x, schedule[0]), lax.add(y, schedule[1])
    for i in range(1, 6):
        for by in _ROTATIONS[(i - 1) % 2]:
            x = lax.add(x, y)
            high = lax.shift_left(y, np.uint32(by))
            low = lax.shift_right_logical(y, np.uint32(32 - by))
            y = lax.bitwise_xor(x, lax.bitwise_or(high, low))
        x = lax.add(x, schedule[i % 3])
        y = lax.add(y, lax.add(schedule[(i + 1) % 3], np.uint32(i)))
    return x, y


def _count(key: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    counter = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    return _threefry(key, jnp.zeros_like(counter), counter)


def _bits(key: Array, width: int, shape: tuple[int, ...]) -> Array:
    x, y = _count(key, shape)
    if width == 64:
        return (x.astype(jnp.uint64) << 32) | y
    return (x ^ y).astype(f"uint{width}")


_FUSED = jax.extend.random.define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: jax.random.key_data(jax.random.key(seed, impl="threefry2x32")),
    split=lambda key, shape: jnp.stack(_count(key, shape), axis=-1),
    random_bits=_bits,
    fold_in=lambda key, data: jnp.stack(_threefry(key, jnp.uint32(0), jnp.uint32(data))),
    name="jaxrl_threefry2x32",
    tag="fused",
)


def choose(key: Array, weights: Array) -> Array:
    """An index along the last axis, drawn in proportion to `weights`, from one uniform number.

    An index of weight 0 is never drawn, unless all are 0.
    """
    return choose_at(uniform(key, weights.shape[:-1]), weights)


def choose_at(luck: Array, weights: Array) -> Array:
    """The same from uniform numbers that have been drawn already."""
    weights = weights.astype(jnp.float32)
    cumulative = jnp.cumsum(weights, axis=-1)
    point = luck[..., None] * cumulative[..., -1:]
    # The last possible index that starts at or before the point. Rounding cannot select an
    # impossible one, as it could if we counted the sums below the point.
    starts = jnp.concatenate([jnp.zeros_like(point), cumulative[..., :-1]], axis=-1)
    indices = jnp.arange(weights.shape[-1], dtype=jnp.int32)
    return jnp.max(jnp.where((weights > 0) & (starts <= point), indices, 0), axis=-1)
