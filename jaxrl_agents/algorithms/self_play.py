"""What self-play keeps of its past: a pool of opponents, and a moving average of the policy."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from jaxrl_agents.algorithms.collector import Slots
from jaxrl_agents.networks.models import Prediction
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.trees import select

# A time that no episode reaches, so its key is free.
_PAIRING = 2**32 - 1


def copies(policy: NetworkPolicy, count: int) -> NetworkPolicy:
    return jax.tree.map(lambda x: jnp.broadcast_to(x, (count, *jnp.shape(x))), policy)


class Past(struct.PyTreeNode):
    """`average` is a policy's parameters, and `pool` a stack of policies. Either may be None."""

    average: Any
    pool: Any

    @property
    def size(self) -> int:
        return len(jax.tree.leaves(self.pool)[0])

    def add(self, policy: NetworkPolicy, updates: Array, horizon: int, interval: int) -> "Past":
        """After `updates` updates. Every `interval`, `policy` replaces the oldest opponent."""
        average, pool = self.average, self.pool
        if average is not None:
            average = optax.incremental_update(policy.params, average, 1 / horizon)
        if pool is not None:
            oldest = jnp.arange(self.size) == updates // interval % self.size
            pool = select(oldest & (updates % interval == 0), copies(policy, self.size), pool)
        return Past(average, pool)

    def predict(self, slots: Slots) -> tuple[Prediction, Memory]:
        """What each slot's opponent would do. Slot i keeps the opponent at place i mod size."""
        grouped = jax.tree.map(
            lambda x: x.reshape(len(x) // self.size, self.size, *x.shape[1:]),
            (slots.inputs, slots.memory),
        )
        output = jax.vmap(NetworkPolicy.predict, (0, 1, 1), 1)(self.pool, *grouped)
        return jax.tree.map(lambda x: x.reshape(len(x) * self.size, *x.shape[2:]), output)


def learner_moves(slots: Slots, share: ArrayLike) -> Array:
    """[slots]. In `share` of the episodes the learner has one random seat, and otherwise all."""
    envs, active = slots.envs, slots.inputs.active
    keys = jax.vmap(derive, (0, None, 0))(envs.stream, jnp.uint32(_PAIRING), envs.episode)
    pooled, seat = jax.vmap(lambda key: uniform(key, (2,)))(keys).T
    return (pooled >= share) | (jnp.int32(seat * active.shape[-1]) == active.argmax(-1))
