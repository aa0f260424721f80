"""Minibatches without a sort, which are the same on any number of devices."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxrl_envs.core.random import derive


def deal(key: Array, units: int, epochs: int, minibatches: int, shard: ArrayLike) -> Array:
    """This device's `units` for each gradient step, [epochs × minibatches, units / minibatches].

    Each group of `minibatches` neighbours is dealt round the minibatches from a random one on.
    So an epoch uses every unit once, and every minibatch is a stratified sample of the rollout.
    """
    groups = jnp.arange(units // minibatches)
    draw = jax.vmap(jax.vmap(derive, (None, 0, None)), (None, None, 0))
    words = jax.random.key_data(draw(key, shard * len(groups) + groups, jnp.arange(epochs)))
    starts = jnp.int32(words[:, None, :, 0] % minibatches)
    dealt = groups * minibatches + (starts + jnp.arange(minibatches)[:, None]) % minibatches
    return dealt.reshape(epochs * minibatches, -1)
