"""Heads map features to a distribution over actions, with the methods of a distrax one."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.networks.layers import Readout, dense
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.random import choose

# Finite, so that entropies and gradients stay finite even when no action is legal.
_ILLEGAL = -1e9


class Categorical(struct.PyTreeNode):
    """`distrax.Categorical` for masked logits, sampled from one uniform number.

    Gumbel noise costs a random number per action, which would dominate a cheap rollout.
    """

    logits: Array

    @classmethod
    def masked(cls, logits: Array, mask: Array | None) -> "Categorical":
        return cls(logits if mask is None else jnp.where(mask, logits, _ILLEGAL))

    @property
    def probs(self) -> Array:
        return jnp.exp(jax.nn.log_softmax(self.logits))

    def sample(self, *, seed: Array) -> Array:
        return choose(seed, self.probs)

    def mode(self) -> Array:
        return jnp.argmax(self.logits, axis=-1).astype(jnp.int32)

    def log_prob(self, value: Array) -> Array:
        return at_action(jax.nn.log_softmax(self.logits), value)

    def entropy(self) -> Array:
        return -jnp.sum(self.probs * jax.nn.log_softmax(self.logits), axis=-1)

    def kl_divergence(self, other: "Categorical") -> Array:
        log_ratio = jax.nn.log_softmax(self.logits) - jax.nn.log_softmax(other.logits)
        return jnp.sum(self.probs * log_ratio, axis=-1)


def at_action(values: Array, action: Array) -> Array:
    """`values[..., action]` as a masked sum, whose gradient needs no scatter."""
    return jnp.where(jnp.arange(values.shape[-1]) == action[..., None], values, 0).sum(-1)


def nth_legal(mask: Array, number: Array) -> Array:
    """The legal action of that `number`, [...], counted in a circle in `mask`, [..., actions]."""
    counts = jnp.cumsum(mask, -1, jnp.int32)
    wanted = number % jnp.maximum(counts[..., -1], 1)
    return (counts > wanted[..., None]).argmax(-1).astype(jnp.int32)


class CategoricalHead(nn.Module):
    """Logits for `actions` choices, nearly equal at the start."""

    network: Network
    actions: int

    @nn.compact
    def __call__(self, features: Array, mask: Array | None) -> Categorical:
        return Categorical.masked(Readout(self.actions, 0.01)(features), mask)


class PointerHead(nn.Module):
    """Scores for the `plain` actions, and then one for each row of a set, from that row."""

    plain: int
    gain: float

    @nn.compact
    def __call__(self, features: Array, rows: Array) -> Array:
        width = features.shape[-1]
        joint = nn.relu(dense(width)(features)[..., None, :] + dense(width)(rows))
        pointed = Readout(1, self.gain)(joint)[..., 0]
        if not self.plain:
            return pointed
        return jnp.concatenate([Readout(self.plain, self.gain)(features), pointed], -1)


class GaussianHead(nn.Module):
    """A diagonal Gaussian over arrays of shape `actions`, whose width is a parameter.

    A draw is clipped to the box on its way to the environment and not squashed, so its
    log-probability stays finite when it saturates.
    """

    network: Network
    actions: tuple[int, ...]

    @nn.compact
    def __call__(self, features: Array, mask: None) -> Any:
        import distrax  # It takes seconds to import, which discrete tasks need not pay.

        mean = Readout(math.prod(self.actions), 0.01)(features)
        mean = mean.reshape(*features.shape[:-1], *self.actions)
        log_std = self.param("log_std", nn.initializers.zeros, self.actions)
        std = jnp.broadcast_to(jnp.exp(log_std), mean.shape)
        return distrax.Independent(distrax.Normal(mean, std), len(self.actions))


def head_class(network: Network, actions: int | tuple[int, ...]) -> Any:
    """The module that `network.head` means for these actions."""
    if isinstance(network.head, type):
        return network.head
    return CategoricalHead if isinstance(actions, int) else GaussianHead
