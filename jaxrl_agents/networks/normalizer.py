"""Raw observations as float32 features."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Observation
from jaxrl_envs.spaces import Box, Dict, Discrete, Space


class Moments(struct.PyTreeNode):
    """The mean and variance over `count` batches of equal size."""

    mean: Array
    variance: Array
    count: Array

    @classmethod
    def create(cls, shape: tuple[int, ...]) -> "Moments":
        return cls(jnp.zeros(shape, jnp.float32), jnp.ones(shape, jnp.float32), jnp.float32(0))

    def update(self, x: Array, across_devices: Callable[[Array], Array]) -> "Moments":
        """Adds the batch `x`, [..., *shape], by the pairwise rule of Chan, Golub and LeVeque."""
        x = x.reshape(-1, *self.mean.shape)
        mean = across_devices(x.mean(0))
        variance = across_devices(jnp.square(x - mean).mean(0))
        share, shift = 1 / (self.count + 1), mean - self.mean
        return Moments(
            self.mean + share * shift,
            (1 - share) * (self.variance + share * shift**2) + share * variance,
            self.count + 1,
        )


class Normalizer(struct.PyTreeNode):
    """One-hot codes for discrete observations, and standard scores for numeric boxes.

    Attributes:
        moments: shaped like an observation, with None for each part that is only cast.
    """

    space: Space
    moments: Any

    @classmethod
    def create(cls, space: Space, standardize: bool) -> "Normalizer":
        def moments(part: Space) -> Moments | None:
            if standardize and isinstance(part, Box) and part.dtype != jnp.dtype(bool):
                return Moments.create(part.shape)
            return None

        return cls(space, _map_parts(moments, space))

    def update(self, obs: Observation, across_devices: Callable[[Array], Array]) -> "Normalizer":
        def update(_: Space, moments: Moments | None, x: Array) -> Moments | None:
            return None if moments is None else moments.update(jnp.float32(x), across_devices)

        return self.replace(moments=_map_parts(update, self.space, self.moments, obs))

    def __call__(self, obs: Observation) -> Observation:
        def features(part: Space, moments: Moments | None, x: Array) -> Array:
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
