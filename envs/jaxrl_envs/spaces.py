"""What one agent may observe and do."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from jax.typing import ArrayLike, DTypeLike

from jaxrl_envs.core.random import derive, fused, uniform
from jaxrl_envs.core.trees import Node

__all__ = ["Box", "Dict", "Discrete", "Entities", "Nodes", "Pointer", "Space"]


class Space(Node):
    """A set of values."""

    def sample(self, key: Array) -> Any:
        """A random member."""
        raise NotImplementedError

    def contains(self, x: Any) -> Array:
        """Whether `x` is a member, as a boolean scalar."""
        raise NotImplementedError


class Discrete(Space):
    """The integers from 0 to n − 1."""

    n: int = struct.field(pytree_node=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", int(self.n))

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.int32)

    def sample(self, key: Array) -> Array:
        return jax.random.randint(fused(key), (), 0, self.n, jnp.int32)

    def contains(self, x: Any) -> Array:
        x = jnp.asarray(x)
        if x.shape or not jnp.issubdtype(x.dtype, jnp.integer):
            return jnp.array(False)
        return (x >= 0) & (x < self.n)


class Pointer(Discrete):
    """Actions whose last ones each pick a row of the observation's `Entities` called `at`.

    A network scores those from the rows, so its weights serve any number of them.
    """

    at: str = struct.field(pytree_node=False)


class Box(Space):
    """Arrays between `low` and `high`, both included. The bounds broadcast to `shape`."""

    low: ArrayLike
    high: ArrayLike
    shape: tuple[int, ...] = struct.field(pytree_node=False)
    dtype: DTypeLike = struct.field(pytree_node=False, default="float32")

    def __post_init__(self) -> None:
        # One spelling, so that equal boxes compare and save as equal.
        object.__setattr__(self, "shape", tuple(map(int, self.shape)))
        for name in ("low", "high"):
            if isinstance(bound := getattr(self, name), list | tuple):
                object.__setattr__(self, name, np.array(bound, np.float32))
        object.__setattr__(self, "dtype", np.dtype(self.dtype).name)

    def sample(self, key: Array) -> Array:
        """Uniform between finite bounds; elsewhere normal, folded to the allowed side."""
        low, high = jnp.float32(self.low), jnp.float32(self.high)
        if not jnp.issubdtype(self.dtype, jnp.floating):
            whole = jnp.floor(uniform(key, self.shape, low, high + 1))
            return jnp.minimum(whole, high).astype(self.dtype)
        noise = jax.random.normal(fused(derive(key, 1)), self.shape, jnp.float32)
        has_low, has_high = jnp.isfinite(low), jnp.isfinite(high)
        draw = jnp.select(
            [has_low & has_high, has_low, has_high],
            [uniform(derive(key, 0), self.shape, low, high), low + abs(noise), high - abs(noise)],
            noise,
        )
        return draw.astype(self.dtype)

    def contains(self, x: Any) -> Array:
        x = jnp.asarray(x)
        if x.shape != self.shape or not np.can_cast(x.dtype, self.dtype, "same_kind"):
            return jnp.array(False)
        return jnp.all((x >= self.low) & (x <= self.high))


class Nodes(Box):
    """A box from 0 to 1 that stays the same through an episode, with a row for each action.

    The attention model reads it once, at the start.
    """


class Dict(Space):
    """Dicts with a member of each named space."""

    spaces: dict[str, Space]

    def sample(self, key: Array) -> dict[str, Any]:
        names = sorted(self.spaces)
        return {name: self.spaces[name].sample(derive(key, i)) for i, name in enumerate(names)}

    def contains(self, x: Any) -> Array:
        if not isinstance(x, dict) or x.keys() != self.spaces.keys():
            return jnp.array(False)
        return jnp.all(jnp.array([space.contains(x[name]) for name, space in self.spaces.items()]))


class Entities(Space):
    """Up to `n` things of one kind, in no particular order.

    A member is a dict of `features`, [n, size], and a `mask`, [n], which is false where there is no
    entity. `entity` is the box of one row. Rows that are masked out may hold any finite numbers.
    """

    entity: Box
    n: int = struct.field(pytree_node=False)

    def sample(self, key: Array) -> dict[str, Array]:
        keys = jax.vmap(derive, (None, 0))(derive(key, 0), jnp.arange(self.n))
        mask = uniform(derive(key, 1), (self.n,)) < 0.5
        return {"features": jax.vmap(self.entity.sample)(keys), "mask": mask}

    def contains(self, x: Any) -> Array:
        if not isinstance(x, dict) or x.keys() != {"features", "mask"}:
            return jnp.array(False)
        features, mask = jnp.asarray(x["features"]), jnp.asarray(x["mask"])
        if features.shape[:1] != (self.n,) or mask.shape != (self.n,) or mask.dtype != bool:
            return jnp.array(False)
        return jnp.all(jax.vmap(self.entity.contains)(features) | ~mask)
