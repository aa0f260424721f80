"""Dense layers and small convolutions."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.settings import Network


def initializer(gain: float, transposed: bool = False) -> nn.initializers.Initializer:
    """Weights that scale a signal by `gain`. Unlike orthogonal ones, they need no factorisation."""
    return nn.initializers.variance_scaling(
        gain**2, "fan_out" if transposed else "fan_in", "uniform"
    )


def dense(width: int, gain: float = 1.0, name: str | None = None) -> nn.Dense:
    return nn.Dense(width, kernel_init=initializer(gain), name=name)


class Readout(nn.Module):
    """A dense layer with few outputs.

    Its kernel is [outputs, inputs], the way round in which a CPU finds the gradient far sooner.
    """

    features: int
    gain: float = 1.0

    @nn.compact
    def __call__(self, x: Array) -> Array:
        init = initializer(self.gain, transposed=True)
        kernel = self.param("kernel", init, (self.features, x.shape[-1]))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return jnp.inner(x, kernel) + bias


def activate(network: Network, x: Array) -> Array:
    """The layer norm, if any, and the activation. Call it inside a compact module."""
    if network.layer_norm:
        x = nn.LayerNorm()(x)
    return getattr(nn, network.activation)(x)


class Conv(nn.Module):
    """A 3 × 3 convolution of [batch, height, width, channels]. If `padded`, it keeps the size."""

    features: int
    padded: bool = False
    gain: float = 2**0.5

    @nn.compact
    def __call__(self, x: Array) -> Array:
        x = jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))) if self.padded else x
        kernel = self.param("kernel", initializer(self.gain), (3, 3, x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return jax.lax.platform_dependent(x, kernel, cpu=conv_by_matmul, default=conv) + bias


def conv(x: Array, kernel: Array) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=layout)


def conv_by_matmul(x: Array, kernel: Array) -> Array:
    """The same result from shifted slices. Inside a scan, XLA's CPU convolution is far slower."""
    height, width = x.shape[1] - 2, x.shape[2] - 2
    shifts = [x[:, i : i + height, j : j + width] for i in range(3) for j in range(3)]
    return jnp.concatenate(shifts, axis=-1) @ kernel.reshape(-1, kernel.shape[-1])
