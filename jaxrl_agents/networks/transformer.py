"""A causal Transformer over time, which acts from a ring of keys and values."""

import functools
from collections.abc import Callable
from typing import TypeAlias

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.networks.attention import Attention, Block, attend, embedding, rotate
from jaxrl_agents.networks.settings import Network

Ring: TypeAlias = tuple[Array, Array]
"""One layer's keys and values, each [..., kv heads, window, features]."""

# Longer segments are attended to in stretches of this or of the window, so that cost stays linear.
_STRETCH = 64


class Cache(struct.PyTreeNode):
    """The step at position p of its episode lies in slot p % window of every ring.

    Attributes:
        count: [...]; the steps of this episode so far. Setting it to 0 empties the rings.
    """

    rings: tuple[Ring, ...]
    count: Array


class Transformer(nn.Module):
    """Each layer attends to the last `window` steps of the episode, the present one included.

    `sequence` takes the cache as its context, without a gradient into the segments before. Steps
    that are not `active` attend, but are never attended to, and use up none of the window.
    """

    network: Network

    @nn.nowrap
    def initial(self, shape: tuple[int, ...]) -> Cache:
        network = self.network
        slots = (
            *shape,
            network.kv_count,
            network.window,
            network.memory_size // network.attention_heads,
        )
        empty = functools.partial(
            jnp.zeros, slots, jnp.bfloat16 if network.bfloat16 else jnp.float32
        )
        rings = tuple((empty(), empty()) for _ in range(network.memory_layers))
        return Cache(rings, jnp.zeros(shape, jnp.int32))

    def step(self, memory: Cache, x: Array, first: Array, active: Array) -> tuple[Cache, Array]:
        memory, y = self._run(memory, x[None], first[None], active[None], _look_once)
        return memory, y[0]

    def sequence(self, memory: Cache, x: Array, first: Array, active: Array) -> tuple[Cache, Array]:
        return self._run(memory, x, first, active, _look_along)

    @nn.compact
    def _run(
        self,
        cache: Cache,
        x: Array,
        first: Array,
        active: Array,
        look: Callable[..., tuple[Array, Ring]],
    ) -> tuple[Cache, Array]:
        network, length, shape = self.network, len(x), cache.count.shape
        cache = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[len(shape) :]), cache)
        steps = _Steps.of(cache.count, first.reshape(length, -1).T, active.reshape(length, -1).T)

        def rotated(ring: Ring, queries: Array, keys: Array, values: Array) -> tuple[Array, Ring]:
            queries = rotate(queries, steps.position[:, None, None], network.window)
            keys = rotate(keys, steps.position[:, None], network.window)
            return look(ring, cache.count, steps, queries, keys, values)

        x = x.reshape(length, -1, x.shape[-1]).swapaxes(0, 1)
        x, rings = embedding(network.memory_size, "embed")(x), []
        for i, ring in enumerate(cache.rings):
            attention = Attention(network, name=f"attention_{i}")
            mix = functools.partial(attention, look=functools.partial(rotated, ring))
            x, ring = Block(network, name=f"block_{i}")(x, mix)
            rings.append(ring)
        y = nn.RMSNorm(name="norm")(x).swapaxes(0, 1).reshape(length, *shape, -1)
        cache = Cache(tuple(rings), steps.count)
        return jax.tree.map(lambda leaf: leaf.reshape(*shape, *leaf.shape[1:]), cache), y


class _Steps(struct.PyTreeNode):
    """All are [batch, time]. `position` is the number of active steps before, in the episode."""

    first: Array
    active: Array
    position: Array

    @classmethod
    def of(cls, count: Array, first: Array, active: Array) -> "_Steps":
        before = count[:, None] + jnp.cumsum(active, axis=1, dtype=jnp.int32) - active
        return cls(first, active, before - jax.lax.cummax(jnp.where(first, before, 0), axis=1))

    @property
    def count(self) -> Array:
        return self.position[:, -1] + self.active[:, -1]


def _look_once(
    ring: Ring, count: Array, steps: _Steps, queries: Array, keys: Array, values: Array
) -> tuple[Array, Ring]:
    """Writes one step and attends to the ring.

    A step that is not active is written too. Its slot held a step that has just left the window,
    and the next active step takes the same one.
    """
    window, position = ring[0].shape[2], steps.position[:, 0]
    write = jax.vmap(functools.partial(jax.lax.dynamic_update_slice_in_dim, axis=1))
    ring = write(ring[0], keys, position % window), write(ring[1], values, position % window)
    return attend(queries, *ring, jnp.arange(window) <= position[:, None, None]), ring


def _look_along(
    ring: Ring, count: Array, steps: _Steps, queries: Array, keys: Array, values: Array
) -> tuple[Array, Ring]:
    """Attends for a whole segment. A long one goes stretch by stretch, carrying the ring."""
    length = keys.shape[2]
    stretches = length // max(_STRETCH, ring[0].shape[2])
    if stretches < 2:
        return _look_at_stretch(ring, count, steps, queries, keys, values)
    size = -(-length // stretches)

    def split(x: Array, axis: int) -> Array:
        padding = [(0, (stretches * size - length) * (i == axis)) for i in range(x.ndim)]
        x = jnp.pad(x, padding).reshape(*x.shape[:axis], stretches, size, *x.shape[axis + 1 :])
        return jnp.moveaxis(x, axis, 0)

    def stretch(
        carry: tuple[Ring, Array], inputs: tuple[Array, ...]
    ) -> tuple[tuple[Ring, Array], Array]:
        steps = _Steps.of(carry[1], *inputs[:2])
        seen, ring = _look_at_stretch(*carry, steps, *inputs[2:])
        return (ring, steps.count), seen

    inputs = map(split, (steps.first, steps.active, queries, keys, values), (1, 1, 3, 2, 2))
    (ring, _), seen = jax.lax.scan(stretch, (ring, count), tuple(inputs))
    seen = jnp.moveaxis(seen, 0, 3).reshape(*queries.shape[:3], -1, queries.shape[-1])
    return seen[:, :, :, :length], ring


def _look_at_stretch(
    ring: Ring, count: Array, steps: _Steps, queries: Array, keys: Array, values: Array
) -> tuple[Array, Ring]:
    """Attends to the ring and the stretch side by side, and then refills the ring from both."""
    window, episode = ring[0].shape[2], jnp.cumsum(steps.first, axis=1)
    # For each key: its position, its episode counted from the ring's, and whether it is remembered.
    old = _positions_in_ring(count, window)
    positions = jnp.concatenate([old, steps.position], axis=1)[:, None]
    episodes = jnp.concatenate([jnp.zeros_like(old), episode], axis=1)[:, None]
    stored = jnp.concatenate([old >= 0, steps.active], axis=1)[:, None]
    both = [jnp.concatenate(parts, axis=2) for parts in zip(ring, (keys, values), strict=True)]

    age = steps.position[..., None] - positions
    earlier = stored & (episodes == episode[..., None]) & (age > 0) & (age < window)
    itself = jnp.eye(episode.shape[1], positions.shape[2], window, dtype=bool)
    seen = attend(queries, both[0], both[1], earlier | itself)

    wanted = _positions_in_ring(steps.count, window)[..., None]
    source = jnp.argmax(stored & (episodes == episode[:, -1:, None]) & (positions == wanted), -1)
    refill = jax.vmap(lambda x, chosen: x[:, chosen])
    return seen, (refill(both[0], source), refill(both[1], source))


def _positions_in_ring(count: Array, window: int) -> Array:
    """[batch, window]: the position that each slot holds, or a negative number."""
    last = count[:, None] - 1
    return last - (last - jnp.arange(window)) % window
