"""Networks see all three kinds of environment in one layout, [..., seat, ...].

A seat is an agent that the network runs on: the single agent, each of several, or a game's mover.
"""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Kind, Observation
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Box, Space


class Inputs(struct.PyTreeNode):
    """What a network reads.

    Attributes:
        obs: [..., seats, ...].
        action_mask: [..., seats, actions], or None.
        first: [...]; clear the memory.
        active: [..., agents]. In a game there is one seat and this says whose it is.
        reward: [..., agents], since each one's last action, or None unless the network reads it.
        last_action: [..., agents, features], or None unless the network reads it.
        identity: [..., agents, agents], or None unless the network reads each one's number.
        global_state: [..., features], or None unless a critic or a mixer reads it.
        action, luck: [..., agents], for a network that decides for them in turn. The actions to
            score, or else uniform numbers to draw them with.
    """

    obs: Observation
    action_mask: Array | None
    first: Array
    active: Array
    reward: Array | None = None
    last_action: Array | None = None
    identity: Array | None = None
    global_state: Array | None = None
    action: Array | None = None
    luck: Array | None = None

    @classmethod
    def of(cls, timestep: TimeStep, kind: Kind) -> "Inputs":
        """The inputs for the next action."""
        return cls.seated(kind, timestep.obs, timestep.action_mask, timestep.first, timestep.active)

    @classmethod
    def final(cls, timestep: TimeStep, kind: Kind) -> "Inputs":
        """The inputs before any reset, which continue the memory."""
        mask, carry_on = timestep.final_action_mask, jnp.zeros_like(timestep.first)
        return cls.seated(kind, timestep.final_obs, mask, carry_on, timestep.final_active)

    @classmethod
    def seated(cls, kind: Kind, obs: Any, mask: Any, first: Array, active: Array) -> "Inputs":
        if kind != "multi_agent":
            obs, mask = jax.tree.map(lambda x: jnp.expand_dims(x, jnp.ndim(first)), (obs, mask))
        return cls(obs, mask, first, per_agent(active, kind))

    @property
    def seats(self) -> int:
        return jax.tree.leaves(self.obs)[0].shape[jnp.ndim(self.first)]


class EntitySet(struct.PyTreeNode):
    """`Entities` as an encoder gets them: `features`, [..., n, size], are 0 where `mask` is 0."""

    features: Array
    mask: Array


def per_agent(x: Array, kind: Kind) -> Array:
    """An array shaped like a reward, with an agent axis whatever the kind."""
    return x[..., None] if kind == "single_agent" else x


def of_mover(x: Array, active: Array) -> Array:
    """[..., 1, ...]: the active player's row of `x`, [..., players, ...]."""
    chosen = jnp.expand_dims(active, tuple(range(active.ndim, x.ndim)))
    return jnp.where(chosen, x, 0).sum(active.ndim - 1, keepdims=True).astype(x.dtype)


def env_action(action: Array, space: Space, kind: Kind, batch_axes: int = 0) -> Array:
    """A network's action as the environment takes it. [−1, 1] spans a box's finite bounds."""
    if isinstance(space, Box):
        low, high = jnp.float32(space.low), jnp.float32(space.high)
        bounded = jnp.isfinite(low) & jnp.isfinite(high)
        start, end = jnp.where(bounded, low, -1.0), jnp.where(bounded, high, 1.0)
        action = jnp.clip((start + end) / 2 + (end - start) / 2 * action, low, high)
    return action if kind == "multi_agent" else action.squeeze(batch_axes)
