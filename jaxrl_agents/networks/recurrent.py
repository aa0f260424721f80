"""Memories with a state of fixed size: the GRU, the LSTM and minGRU."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import Block, embedding, linear
from jaxrl_agents.networks.layers import dense, initializer
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.trees import select


class _Recurrent(nn.Module):
    """A cell whose `GATES` each read the input and the last output."""

    network: Network

    GATES: ClassVar[int]

    @nn.nowrap
    def cell(self) -> Callable[[Any, Array], tuple[Any, Array]]:
        """From the state and the projected input to the next state and the output."""
        raise NotImplementedError

    def setup(self) -> None:
        size = self.network.memory_size
        self.input = dense(self.GATES * size)
        self.kernel = self.param("kernel", initializer(1.0), (size, self.GATES * size))

    def step(self, memory: Any, x: Array, first: Array, active: Array) -> tuple[Any, Array]:
        return _recur(self.cell(), memory, (self.input(x), first, active))

    def sequence(self, memory: Any, x: Array, first: Array, active: Array) -> tuple[Any, Array]:
        # The inputs of all steps go through one large product, outside the loop.
        steps = (self.input(x), first, active)
        return jax.lax.scan(functools.partial(_recur, self.cell()), memory, steps)


def _recur(cell: Callable[..., Any], memory: Any, step: tuple[Array, ...]) -> tuple[Any, Array]:
    projected, first, active = step
    memory = select(first, jax.tree.map(jnp.zeros_like, memory), memory)
    after, output = cell(memory, projected)
    return select(active, after, memory), output


class GRU(_Recurrent):
    """A gated recurrent unit (Cho et al., 2014)."""

    GATES: ClassVar[int] = 3

    @nn.nowrap
    def initial(self, shape: tuple[int, ...]) -> Array:
        return jnp.zeros((*shape, self.network.memory_size), jnp.float32)

    def setup(self) -> None:
        super().setup()
        self.bias = self.param("bias", nn.initializers.zeros, (self.network.memory_size,))

    @nn.nowrap
    def cell(self) -> Callable[[Array, Array], tuple[Array, Array]]:
        kernel, bias = self.kernel, self.bias

        def gru(memory: Array, projected: Array) -> tuple[Array, Array]:
            x_reset, x_keep, x_new = jnp.split(projected, 3, axis=-1)
            h_reset, h_keep, h_new = jnp.split(memory @ kernel, 3, axis=-1)
            keep = nn.sigmoid(x_keep + h_keep)
            candidate = jnp.tanh(x_new + nn.sigmoid(x_reset + h_reset) * (h_new + bias))
            output = keep * memory + (1 - keep) * candidate
            return output, output

        return gru


class LSTM(_Recurrent):
    """Long short-term memory (Hochreiter and Schmidhuber, 1997), with a forget bias of 1."""

    GATES: ClassVar[int] = 4

    @nn.nowrap
    def initial(self, shape: tuple[int, ...]) -> tuple[Array, Array]:
        size = (*shape, self.network.memory_size)
        return jnp.zeros(size, jnp.float32), jnp.zeros(size, jnp.float32)

    @nn.nowrap
    def cell(self) -> Callable[[Any, Array], tuple[Any, Array]]:
        kernel = self.kernel

        def lstm(memory: tuple[Array, Array], projected: Array) -> tuple[Any, Array]:
            write, keep, new, read = jnp.split(projected + memory[1] @ kernel, 4, axis=-1)
            content = nn.sigmoid(keep + 1) * memory[0] + nn.sigmoid(write) * jnp.tanh(new)
            output = nn.sigmoid(read) * jnp.tanh(content)
            return (content, output), output

        return lstm


class MinGRU(nn.Module):
    """Blocks whose gates read only the input (Feng et al., 2024): h′ = (1 − z) h + z h̃.

    That is linear in h, so a segment is one associative scan.
    """

    network: Network

    @nn.nowrap
    def initial(self, shape: tuple[int, ...]) -> tuple[Array, ...]:
        size = (*shape, self.network.memory_size)
        return tuple(jnp.zeros(size, jnp.float32) for _ in range(self.network.memory_layers))

    def step(self, memory: Any, x: Array, first: Array, active: Array) -> tuple[Any, Array]:
        memory, y = self.sequence(memory, x[None], first[None], active[None])
        return memory, y[0]

    @nn.compact
    def sequence(self, memory: Any, x: Array, first: Array, active: Array) -> tuple[Any, Array]:
        network, first, active = self.network, first[..., None], active[..., None]

        def mix(project: nn.Module, start: Array, x: Array) -> tuple[Array, Array]:
            gate, new = jnp.split(jnp.float32(project(x)), 2, axis=-1)
            # From the start, some units keep what they read for one step and some for fifty.
            gate = nn.sigmoid(gate - jnp.linspace(-1, 4, network.memory_size))
            written = gate * active
            kept, added = jax.lax.associative_scan(_chain, ((1 - written) * ~first, written * new))
            states = kept * start + added
            return states + (gate - written) * (new - states), states[-1]

        x, after = embedding(network.memory_size, "embed")(x), []
        for i, start in enumerate(memory):
            project = linear(network, 2 * network.memory_size, f"gates_{i}")
            x, state = Block(network, name=f"block_{i}")(x, functools.partial(mix, project, start))
            after.append(state)
        return tuple(after), nn.RMSNorm(name="norm")(x)


def _chain(earlier: tuple[Array, Array], later: tuple[Array, Array]) -> tuple[Array, Array]:
    """Two maps h → a h + b, one after the other."""
    return earlier[0] * later[0], earlier[1] * later[0] + later[1]
