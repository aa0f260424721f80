"""Memories act by `step` and learn by `sequence`, and the two agree across episode boundaries."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.layers import dense, initializer
from jaxrl_agents.networks.settings import Network


class GRU(nn.Module):
    """A gated recurrent unit (Cho et al., 2014).

    In every method, `first` clears the memory before the input is read, and the memory stands
    still where `active` is false. Both are shaped like the input without its last axis.
    """

    network: Network

    @nn.nowrap
    def initial(self, shape: tuple[int, ...]) -> Array:
        """An empty memory for each index of `shape`."""
        return jnp.zeros((*shape, self.network.memory_size), jnp.float32)

    def setup(self) -> None:
        size = self.network.memory_size
        self.input = dense(3 * size)
        self.kernel = self.param("kernel", initializer(1.0), (size, 3 * size))
        self.bias = self.param("bias", nn.initializers.zeros, (size,))

    def step(self, memory: Array, x: Array, first: Array, active: Array) -> tuple[Array, Array]:
        """The new memory and the output for `x`, [..., features]."""
        return _recur(self.kernel, self.bias, memory, self.input(x), first, active)

    def sequence(self, memory: Array, x: Array, first: Array, active: Array) -> tuple[Array, Array]:
        """The last memory and every output for `x`, [time, ..., features]."""
        kernel, bias = self.kernel, self.bias
        # The inputs of all steps go through one large product, outside the loop.
        steps = (self.input(x), first, active)
        return jax.lax.scan(lambda h, step: _recur(kernel, bias, h, *step), memory, steps)


def _recur(
    kernel: Array, bias: Array, memory: Array, projected: Array, first: Array, active: Array
) -> tuple[Array, Array]:
    memory = jnp.where(first[..., None], 0.0, memory)
    x_reset, x_keep, x_new = jnp.split(projected, 3, axis=-1)
    h_reset, h_keep, h_new = jnp.split(memory @ kernel, 3, axis=-1)
    keep = nn.sigmoid(x_keep + h_keep)
    candidate = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * (h_new + bias))
    output = keep * memory + (1 - keep) * candidate
    return jnp.where(active[..., None], output, memory), output


def memory_class(network: Network) -> Any:
    """The module that `network.memory` means, or None."""
    if isinstance(network.memory, type):
        return network.memory
    return {"none": None, "gru": GRU}[network.memory]
