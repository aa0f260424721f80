"""Models that build a solution: an encoder once for each instance, and a decoder at each step."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import linear
from jaxrl_agents.networks.heads import Categorical
from jaxrl_agents.networks.layers import Readout, dense
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.models import Model, Prediction
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.spaces import Space

MAX_TOKENS = 10_000
"""The encoder holds a weight for every pair of them."""


class Constructive(Model):
    """A subclass defines the four methods below. Its weights serve any size of instance.

    All seats of a slot play the same instance, and a `sequence` is one episode. The memory has the
    `encoding`, or None until the first call, and each seat's `latent`, which is 0 unless a search
    or a learner sets it.
    """

    actions: int

    @nn.nowrap
    def encode(self, obs: Any) -> Any:
        """From the first observation, [instances, ...], to arrays [instances, ...]."""
        raise NotImplementedError

    @nn.nowrap
    def decode(self, encoding: Any, obs: Any, mask: Array, latent: Array) -> tuple[Array, Array]:
        """The logits and the critic's features. All but `encoding` are [instances, rows, ...]."""
        raise NotImplementedError

    @nn.nowrap
    def check(self, trained: Space, given: Space) -> str | None:
        """What the `given` observations lack, if anything."""
        raise NotImplementedError

    @nn.nowrap
    def tokens(self, space: Any) -> int:
        """How many the encoder reads."""
        raise NotImplementedError

    @nn.nowrap
    def check_size(self, space: Space) -> None:
        if (tokens := self.tokens(space)) > MAX_TOKENS:
            raise InputError(
                f"Attention takes at most {MAX_TOKENS:,} nodes or operations, not {tokens:,}."
            )

    @nn.nowrap
    def initial_memory(self, agents: tuple[int, ...]) -> Memory:
        return {"encoding": None, "latent": jnp.zeros((*agents, self.network.latent_size))}

    @nn.compact
    def __call__(
        self, inputs: Inputs, memory: Memory, sequence: bool = False
    ) -> tuple[Prediction, Memory]:
        shape = inputs.active.shape
        steps, slots = (shape[0], shape[1:-1]) if sequence else (1, shape[:-1])

        def by_instance(x: Array) -> Array:  # [instances, steps, seats, ...]
            return x.reshape(
                steps, inputs.first.size // steps, *x.shape[len(shape) - 1 :]
            ).swapaxes(0, 1)

        def rows(x: Array) -> Array:
            x = by_instance(x)
            return x.reshape(len(x), steps * shape[-1], *x.shape[3:])

        def restore(x: Array) -> Array:
            x = x.reshape(len(x), steps, shape[-1], *x.shape[2:]).swapaxes(0, 1)
            return x.reshape(*shape, *x.shape[3:])

        if sequence or memory["encoding"] is None:
            encoding = self.encode(jax.tree.map(lambda x: by_instance(x)[:, 0, 0], inputs.obs))
            kept = jax.tree.map(lambda x: x.reshape(*slots, *x.shape[1:]), encoding)
            memory = {**memory, "encoding": kept}
        else:
            encoding = jax.tree.map(
                lambda x: x.reshape(math.prod(slots), *x.shape[len(slots) :]), memory["encoding"]
            )
        mask = inputs.action_mask
        mask = jnp.ones((*shape, self.actions), bool) if mask is None else mask
        latent = jnp.broadcast_to(memory["latent"], (*shape, self.network.latent_size))
        logits, features = self.decode(encoding, *jax.tree.map(rows, (inputs.obs, mask, latent)))
        value = Readout(1, name="value")(
            nn.relu(dense(features.shape[-1], name="critic")(features))
        )
        distribution = Categorical.masked(restore(jnp.float32(logits)), mask)
        return Prediction(distribution, restore(value[..., 0]) * inputs.active), memory

    @nn.nowrap
    def condition(self, x: Array, latent: Array) -> Array:
        """`x` plus a product of it and the latent. A latent of 0 changes nothing."""
        if not self.network.latent_size:
            return x
        width = x.shape[-1]
        hidden = linear(self.network, width, "latent_own")(nn.RMSNorm(name="latent_norm")(x))
        hidden *= linear(self.network, width, "latent_code", 2.0)(latent)
        return x + linear(self.network, width, "latent_output")(hidden)


def centered(x: Array) -> Array:
    """Uniform numbers from 0 to 1 get mean 0 and variance 1."""
    return (x - 0.5) * 12**0.5
