"""Minibatches without a sort, which are the same on any number of devices."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxrl_envs.core.random import derive

# A core's cache holds the activations of this many samples of a network up to this size.
_PIECE, _SMALL_NETWORK = 256, 32_768
_SEQUENCE_PIECE = 512


def deal(key: Array, units: int, epochs: int, minibatches: int, shard: ArrayLike) -> Array:
    """This device's `units` for each gradient step, [epochs × minibatches, units / minibatches].

    Each group of `minibatches` neighbours is dealt round the minibatches from a random one on.
    So an epoch uses every unit once, and every minibatch is a stratified sample of the rollout.
    """
    groups = jnp.arange(units // minibatches)
    numbers, draw = shard * len(groups) + groups, jax.vmap(derive, (None, 0, None))
    # A loop keeps the hash out of the kernel below, where with a single group LLVM's vectoriser
    # never finishes. It runs at least twice, because XLA would inline a single pass.
    rounds = jnp.arange(max(epochs, 2))
    words = jax.random.key_data(jax.lax.map(lambda i: draw(key, numbers, i), rounds))[:epochs]
    starts = jnp.int32(words[:, None, :, 0] % minibatches)
    dealt = groups * minibatches + (starts + jnp.arange(minibatches)[:, None]) % minibatches
    return dealt.reshape(epochs * minibatches, -1)


def piece_size(samples: int, params: Any) -> int:
    """How many of a minibatch's samples to differentiate at once."""
    small = sum(x.size for x in jax.tree.leaves(params)) <= _SMALL_NETWORK
    if not small or jax.default_backend() != "cpu":
        return samples
    return next((size for size in range(_PIECE, 2 * _PIECE) if samples % size == 0), samples)


def sequences_per_piece(sequences: int, steps: int) -> int:
    """The same for a memory that learns all `steps` of a sequence at once."""
    if jax.default_backend() != "cpu":
        return sequences
    enough = (n for n in range(1, sequences) if sequences % n == 0 and n * steps >= _SEQUENCE_PIECE)
    return next(enough, sequences)


def mean_gradient(
    gradient: Callable[[Array], tuple[Any, Any]], pieces: Array, params: Any
) -> tuple[Any, Any]:
    """The means of the gradients and metrics of equal `pieces`, taken one after another."""
    if len(pieces) == 1:
        return gradient(pieces[0])

    def add(total: Any, piece: Array) -> tuple[Any, Any]:
        grads, metrics = gradient(piece)
        return jax.tree.map(lambda t, g: t + g / len(pieces), total, grads), metrics

    grads, metrics = jax.lax.scan(add, jax.tree.map(jnp.zeros_like, params), pieces)
    return grads, jax.tree.map(jnp.mean, metrics)
