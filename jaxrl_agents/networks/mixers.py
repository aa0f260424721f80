"""A team's value from its agents' values. It rises with each, so each can act greedily alone."""

from typing import Literal

import flax.linen as nn
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.networks.layers import Readout, activate, dense
from jaxrl_agents.networks.settings import Network

MixerName = Literal["none", "vdn", "qmix"]


class Mixer(struct.PyTreeNode):
    """VDN's sum over the `active` agents (Sunehag et al., 2018), or QMIX's two `layers`."""

    active: Array
    layers: tuple[Array, Array, Array, Array] | None = None

    def __call__(self, values: Array) -> Array:
        """[..., agents], and the result is the team's value for each of them."""
        own = jnp.where(self.active, values, 0)
        if self.layers is None:
            return jnp.broadcast_to(own.sum(-1, keepdims=True), values.shape)
        first, shift, second, base = self.layers
        hidden = nn.elu((own[..., None] * first).sum(-2) + shift)
        return jnp.broadcast_to((hidden * second).sum(-1, keepdims=True) + base, values.shape)


class Hypernetwork(nn.Module):
    """QMIX's weights, from the global state (Rashid et al., 2018). None is negative."""

    network: Network

    @nn.compact
    def __call__(self, state: Array, active: Array) -> Mixer:
        agents, width = active.shape[-1], self.network.mixer_size
        x = activate(self.network, dense(2 * width, 2**0.5)(state))
        first = abs(dense(agents * width)(x)).reshape(*active.shape, width)
        # Over the width, so that it starts near a sum.
        second = abs(dense(width)(x)) / width
        return Mixer(active, (first, dense(width, 0.1)(x), second, Readout(1, 0.1)(x)))
