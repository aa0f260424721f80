"""Encoders map a batch of observations, [batch, ...] or a dict of such, to [batch, features]."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import blocks, embedding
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


class GridEncoder(nn.Module):
    """`encode` on each [height, width, channels] part of the observation, then an MLP on all."""

    network: Network

    @nn.nowrap
    def smallest(self) -> int:
        return 1

    @nn.nowrap
    def encode(self, grid: Array) -> Array:
        raise NotImplementedError

    @nn.compact
    def __call__(self, obs: Any) -> Array:
        smallest = self.smallest()
        if not any(_is_grid(leaf, smallest) for leaf in jax.tree.leaves(obs)):
            shapes = [leaf.shape[1:] for leaf in jax.tree.leaves(obs)]
            raise InputError(
                f"The {self.network.encoder} encoder needs a [height, width, channels] grid of "
                f"at least {smallest} × {smallest}, not {shapes}. Set network.encoder=mlp."
            )
        parts = jax.tree.map(lambda x: self.encode(x) if _is_grid(x, smallest) else x, obs)
        return MLPEncoder(self.network, name="mlp")(parts)


class ConvEncoder(GridEncoder):
    """Convolutions without padding."""

    @nn.nowrap
    def smallest(self) -> int:
        return 2 * len(self.network.channels) + 1

    @nn.nowrap
    def encode(self, grid: Array) -> Array:
        for features in self.network.channels:
            grid = activate(self.network, Conv(features)(grid))
        return grid


class ResNetEncoder(GridEncoder):
    """Pre-activation residual blocks of two convolutions (He et al., 2016)."""

    @nn.nowrap
    def encode(self, grid: Array) -> Array:
        network, width = self.network, self.network.board_channels
        x = Conv(width, padded=True)(grid)
        for _ in range(network.board_layers):
            inner = Conv(width, padded=True)(activate(network, x))
            # Blocks start small, so that a deep tower needs no batch statistics.
            x += Conv(width, padded=True, gain=1 / network.board_layers)(activate(network, inner))
        return _narrow(network, activate(network, x))


class BoardTransformer(GridEncoder):
    """A Transformer with a token and a learned position for each cell."""

    @nn.nowrap
    def encode(self, grid: Array) -> Array:
        network = self.network
        network.check_heads("board_channels")
        x = embedding(network.board_channels)(grid.reshape(len(grid), -1, grid.shape[-1]))
        x += self.param(f"positions_{x.shape[1]}", nn.initializers.normal(0.5), x.shape[1:])
        return _narrow(network, blocks(network, x, [None] * network.board_layers))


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
        x = blocks(network, x, [mask[:, None]] * network.set_layers)
        return MLPEncoder(network, name="mlp")([x[:, 0], x.mean(1, where=mask[..., None])])


def encoder_class(network: Network, obs: Any) -> Any:
    """The module that `network.encoder` means for this batch of observations."""
    if isinstance(network.encoder, type):
        return network.encoder
    if network.encoder == "attention":
        raise InputError("Only PPO and its group-relative kin can use network.encoder = attention.")
    if network.encoder != "auto":
        return {
            "mlp": MLPEncoder,
            "conv": ConvEncoder,
            "resnet": ResNetEncoder,
            "board_transformer": BoardTransformer,
            "set": SetEncoder,
        }[network.encoder]
    if any(map(_is_set, jax.tree.leaves(obs, is_leaf=_is_set))):
        return SetEncoder
    return ConvEncoder if any(_is_grid(leaf, 5) for leaf in jax.tree.leaves(obs)) else MLPEncoder


def _narrow(network: Network, cells: Array) -> Array:
    """A quarter of the channels, which keeps the MLP over all cells small."""
    return activate(network, dense(-(-network.board_channels // 4), 2**0.5)(cells))


def _is_set(part: Any) -> bool:
    return isinstance(part, EntitySet)


def _is_grid(x: Array, smallest: int) -> bool:
    return x.ndim == 4 and min(x.shape[1:3]) >= smallest
