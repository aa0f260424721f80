"""Minibatches without a sort, which are the same on any number of devices."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxrl_envs.core.random import derive, uniform


def deal(key: Array, units: int, minibatches: int, shard: ArrayLike, index: Array) -> Array:
    """Which of this device's `units` go to minibatch `index`, [units / minibatches].

    Each group of `minibatches` neighbours is dealt round the minibatches from a random one on.
    So every unit is used once, and every minibatch is a stratified sample of the rollout.
    """
    groups = jnp.arange(units // minibatches)
    draws = jax.vmap(lambda group: uniform(derive(key, group)))(shard * len(groups) + groups)
    return groups * minibatches + (index + jnp.int32(draws * minibatches)) % minibatches
