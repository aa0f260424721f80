"""Encoders map a batch of observations, [batch, ...] or a dict of such, to [batch, features]."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.layers import Conv, activate, dense
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.errors import InputError


class MLPEncoder(nn.Module):
    """Dense layers over all of the observation, flattened."""

    network: Network

    @nn.compact
    def __call__(self, obs: Any) -> Array:
        x = jnp.concatenate([leaf.reshape(len(leaf), -1) for leaf in jax.tree.leaves(obs)], -1)
        for width in self.network.hidden:
            x = activate(self.network, dense(width, 2**0.5)(x))
        return x


class ConvEncoder(nn.Module):
    """Convolutions over each [height, width, channels] part of the observation, then an MLP."""

    network: Network

    @nn.compact
    def __call__(self, obs: Any) -> Array:
        smallest = 2 * len(self.network.channels) + 1
        if not any(_is_grid(leaf, smallest) for leaf in jax.tree.leaves(obs)):
            shapes = [leaf.shape[1:] for leaf in jax.tree.leaves(obs)]
            raise InputError(
                f"This conv encoder needs a [height, width, channels] observation of at least "
                f"{smallest} × {smallest}, not {shapes}. Set network.encoder=mlp."
            )

        def convolve(x: Array) -> Array:
            for features in self.network.channels if _is_grid(x, smallest) else ():
                x = activate(self.network, Conv(features)(x))
            return x

        return MLPEncoder(self.network, name="mlp")(jax.tree.map(convolve, obs))


def encoder_class(network: Network, obs: Any) -> Any:
    """The module that `network.encoder` means for this batch of observations."""
    if isinstance(network.encoder, type):
        return network.encoder
    has_grid = any(_is_grid(leaf, 5) for leaf in jax.tree.leaves(obs))
    convolves = network.encoder == "conv" or (network.encoder == "auto" and has_grid)
    return ConvEncoder if convolves else MLPEncoder


def _is_grid(x: Array, smallest: int) -> bool:
    return x.ndim == 4 and min(x.shape[1:3]) >= smallest
