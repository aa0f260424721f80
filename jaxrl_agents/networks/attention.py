"""What every Transformer here is made of: attention, rotary positions and the pre-norm block."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_agents.networks.layers import initializer
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.trig import sin_cos

_GATE_BIAS = 2.0


def linear(network: Network, width: int, name: str, gain: float = 1.0) -> nn.Dense:
    """In the precision that `network` asks for. The weights stay float32."""
    dtype = jnp.bfloat16 if network.bfloat16 else jnp.float32
    return nn.Dense(width, use_bias=False, dtype=dtype, kernel_init=initializer(gain), name=name)


def embedding(width: int, name: str | None = None) -> nn.Dense:
    """Into the stream. Without a bias from the start, the norms would erase an input's size."""
    bias = nn.initializers.normal(1.0)
    return nn.Dense(width, kernel_init=initializer(1.0), bias_init=bias, name=name)


def attend(queries: Array, keys: Array, values: Array, mask: Array | None) -> Array:
    """Softmax attention, in which a group of query heads shares each key and value head.

    Args:
        queries: [batch, kv heads, group, queries, features]; also the result.
        keys, values: [batch, kv heads, keys, features].
        mask: broadcasts to [batch, queries, keys].
    """
    batch, heads, group, length, features = queries.shape
    # As rows of one head each, nothing is transposed or repeated: a cache is read where it lies.
    q, k, v = (x.reshape(batch * heads, -1, 1, features) for x in (queries, keys, values))
    if mask is not None:
        mask = jnp.broadcast_to(mask[:, None, None], (batch, heads, group, length, keys.shape[2]))
        mask = mask.reshape(batch * heads, 1, group * length, -1)
    return jax.nn.dot_product_attention(q, k, v, mask=mask).reshape(queries.shape)


def rotate(x: Array, positions: Array, span: int) -> Array:
    """Rotary positions (Su et al., 2021), with wavelengths from 4 steps to 8 × `span`.

    Args:
        x: [..., features].
        positions: broadcasts to [...].
    """
    wavelengths = np.geomspace(4, 8 * span, x.shape[-1] // 2)
    # In 2³² parts of a turn, overflow is a whole turn, so late positions stay exact.
    parts = jnp.uint32(positions)[..., None] * np.uint32(2**32 / wavelengths)
    sine, cosine = sin_cos(jnp.float32(parts.view(jnp.int32)) * (2 * math.pi / 2**32))
    a, b = jnp.split(x, 2, axis=-1)
    return jnp.concatenate([a * cosine - b * sine, a * sine + b * cosine], -1).astype(x.dtype)


class Attention(nn.Module):
    """The projections around `look`, which maps queries, keys and values as `attend` does.

    `x` is [batch, length, width]. Whatever else `look` returns is passed on.
    """

    network: Network

    @nn.compact
    def __call__(
        self, x: Array, look: Callable[[Array, Array, Array], tuple[Array, Any]]
    ) -> tuple[Array, Any]:
        (batch, length, width), network = x.shape, self.network
        heads, shared = network.attention_heads, network.kv_count
        projected = linear(network, (heads + 2 * shared) * (width // heads), "input")(x)
        by_head = projected.reshape(batch, length, -1, width // heads).swapaxes(1, 2)
        queries, keys, values = jnp.split(by_head, [heads, heads + shared], axis=1)
        seen, extra = look(queries.reshape(batch, shared, -1, *queries.shape[2:]), keys, values)
        merged = seen.reshape(queries.shape).swapaxes(1, 2).reshape(x.shape)
        return linear(network, width, "output", 0.5)(merged), extra


class Block(nn.Module):
    """`mix` across positions, then an MLP on each. Both read a normalised copy of the stream."""

    network: Network

    @nn.compact
    def __call__(self, x: Array, mix: Callable[[Array], tuple[Array, Any]]) -> tuple[Array, Any]:
        network = self.network
        mixed, extra = mix(nn.RMSNorm(name="mix_norm")(x))
        x = Gate(network, name="mix_gate")(x, mixed) if network.gated else x + mixed
        y = feed_forward(network, nn.RMSNorm(name="mlp_norm")(x))
        return Gate(network, name="mlp_gate")(x, y) if network.gated else x + y, extra


def feed_forward(network: Network, x: Array, suffix: str = "") -> Array:
    """A block's MLP. Call it inside a compact module."""
    wide = linear(network, network.expansion * x.shape[-1], f"up{suffix}", 2**0.5)(x)
    return linear(network, x.shape[-1], f"down{suffix}", 0.5)(nn.relu(wide))


def blocks(network: Network, tokens: Array, masks: Sequence[Array | None]) -> Array:
    """Self-attention over [batch, tokens, width], with a block for each of `attend`'s masks."""

    def look(mask: Array | None, queries: Array, keys: Array, values: Array) -> tuple[Array, None]:
        return attend(queries, keys, values, mask), None

    for mask in masks:
        block, attention = Block(network), Attention(network)
        tokens, _ = block(tokens, functools.partial(attention, look=functools.partial(look, mask)))
    return nn.RMSNorm()(tokens)


class Gate(nn.Module):
    """GTrXL's gate in place of x + y (Parisotto et al., 2020). It starts near the identity."""

    network: Network

    @nn.compact
    def __call__(self, x: Array, y: Array) -> Array:
        network, width = self.network, x.shape[-1]
        y_reset, y_update, y_new = jnp.split(linear(network, 3 * width, "y")(nn.relu(y)), 3, -1)
        x_reset, x_update = jnp.split(linear(network, 2 * width, "x")(x), 2, -1)
        bias = self.param("bias", nn.initializers.constant(_GATE_BIAS), (width,))
        update = nn.sigmoid(y_update + x_update - bias)
        new = jnp.tanh(y_new + linear(network, width, "new")(nn.sigmoid(y_reset + x_reset) * x))
        return (1 - update) * x + update * new
