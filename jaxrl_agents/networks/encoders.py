"""Encoders map a batch of observations, [batch, ...] or a dict of such, to [batch, features]."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import Attention, Block, attend, embedding
from jaxrl_agents.networks.layers import Conv, activate, dense
from jaxrl_agents.networks.layout import EntitySet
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


class SetEncoder(nn.Module):
    """A Transformer over every set of entities in the observation, then an MLP.

    The rest of the observation is one more token. Masked entities change nothing, nor does their
    order, and the weights serve any number of them.
    """

    network: Network

    @nn.compact
    def __call__(self, obs: Any) -> Array:
        network, parts = self.network, jax.tree.leaves(obs, is_leaf=_is_set)
        if not (sets := list(filter(_is_set, parts))):
            raise InputError("The set encoder needs `Entities` in the observation space.")
        network.check_heads("set_size")
        batch = len(sets[0].mask)
        rest = [part.reshape(batch, -1) for part in parts if not _is_set(part)]
        own = jnp.concatenate([jnp.ones((batch, 1), jnp.float32), *rest], -1)[:, None]
        tokens = [own, *(part.features.reshape(*part.mask.shape, -1) for part in sets)]
        x = jnp.concatenate([embedding(network.set_size)(kind) for kind in tokens], 1)
        mask = jnp.concatenate([jnp.ones((batch, 1), bool), *(s.mask > 0 for s in sets)], 1)

        def look(queries: Array, keys: Array, values: Array) -> tuple[Array, None]:
            return attend(queries, keys, values, mask[:, None]), None

        for _ in range(network.set_layers):
            x, _ = Block(network)(x, functools.partial(Attention(network), look=look))
        x = nn.RMSNorm()(x)
        return MLPEncoder(network, name="mlp")([x[:, 0], x.mean(1, where=mask[..., None])])


def encoder_class(network: Network, obs: Any) -> Any:
    """The module that `network.encoder` means for this batch of observations."""
    if isinstance(network.encoder, type):
        return network.encoder
    if network.encoder != "auto":
        return {"mlp": MLPEncoder, "conv": ConvEncoder, "set": SetEncoder}[network.encoder]
    if any(map(_is_set, jax.tree.leaves(obs, is_leaf=_is_set))):
        return SetEncoder
    return ConvEncoder if any(_is_grid(leaf, 5) for leaf in jax.tree.leaves(obs)) else MLPEncoder


def _is_set(part: Any) -> bool:
    return isinstance(part, EntitySet)


def _is_grid(x: Array, smallest: int) -> bool:
    return x.ndim == 4 and min(x.shape[1:3]) >= smallest
