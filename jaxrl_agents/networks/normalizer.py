"""Raw observations as float32 features."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.networks.layout import EntitySet
from jaxrl_envs.core.env import Observation
from jaxrl_envs.core.trees import select
from jaxrl_envs.spaces import Box, Dict, Discrete, Entities, Space


class Moments(struct.PyTreeNode):
    """The mean and variance over `count` batches of equal size."""

    mean: Array
    variance: Array
    count: Array

    @classmethod
    def create(cls, shape: tuple[int, ...]) -> "Moments":
        return cls(jnp.zeros(shape, jnp.float32), jnp.ones(shape, jnp.float32), jnp.float32(0))

    def update(
        self, x: Array, across_devices: Callable[[Array], Array], where: Array | None = None
    ) -> "Moments":
        """Adds the batch `x`, [..., *shape], by the pairwise rule of Chan, Golub and LeVeque.

        With `where`, [...], it counts as the share of a batch that is true there.
        """
        x, size = x.reshape(-1, *self.mean.shape), jnp.float32(1)
        if where is not None:
            size = across_devices(where.mean(dtype=jnp.float32))

        def average(y: Array) -> Array:
            if where is None:
                return across_devices(y.mean(0))
            kept = select(where.ravel(), y, jnp.zeros_like(y))
            return across_devices(kept.mean(0)) / jnp.maximum(size, 1e-30)

        mean = average(x)
        variance = average(jnp.square(x - mean))
        share, shift = size / jnp.maximum(self.count + size, 1e-30), mean - self.mean
        return Moments(
            self.mean + share * shift,
            (1 - share) * (self.variance + share * shift**2) + share * variance,
            self.count + size,
        )


class Normalizer(struct.PyTreeNode):
    """One-hot codes for discrete observations, and standard scores for numeric boxes.

    The entities of a set share their moments, and those that are masked out become 0.

    Attributes:
        moments: shaped like an observation, with None for each part that is only cast.
    """

    space: Space
    moments: Any

    @classmethod
    def create(cls, space: Space, standardize: bool) -> "Normalizer":
        def moments(part: Space) -> Moments | None:
            part = part.entity if isinstance(part, Entities) else part
            if standardize and isinstance(part, Box) and part.dtype != jnp.dtype(bool):
                return Moments.create(part.shape)
            return None

        return cls(space, _map_parts(moments, space))

    def update(self, obs: Observation, across_devices: Callable[[Array], Array]) -> "Normalizer":
        def update(part: Space, moments: Moments | None, x: Any) -> Moments | None:
            x, where = (x["features"], x["mask"]) if isinstance(part, Entities) else (x, None)
            return moments and moments.update(jnp.float32(x), across_devices, where)

        return self.replace(moments=_map_parts(update, self.space, self.moments, obs))

    def __call__(self, obs: Observation) -> Observation:
        def features(part: Space, moments: Moments | None, x: Any) -> Any:
            if isinstance(part, Entities):
                rows = features(part.entity, moments, x["features"])
                rows = select(x["mask"], rows, jnp.zeros_like(rows))
                return EntitySet(rows, jnp.float32(x["mask"]))
            if isinstance(part, Discrete):
                return jax.nn.one_hot(x, part.n, dtype=jnp.float32)
            if moments is None:
                return jnp.float32(x)
            return jnp.clip((x - moments.mean) * jax.lax.rsqrt(moments.variance + 1e-8), -10, 10)

        return _map_parts(features, self.space, self.moments, obs)


def _map_parts(function: Callable[..., Any], space: Space, *trees: Any) -> Any:
    if not isinstance(space, Dict):
        return function(space, *trees)
    return {
        name: _map_parts(function, part, *(tree[name] for tree in trees))
        for name, part in space.spaces.items()
    }
