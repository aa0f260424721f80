"""Domain randomisation."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Outcome, State
from jaxrl_envs.core.errors import InputError, unknown
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.settings import configure, setting_fields
from jaxrl_envs.spaces import Box, Space
from jaxrl_envs.wrappers.base import Wrapper


class RandomizeState(struct.PyTreeNode):
    inner: State
    parameters: dict[str, Array]


class Randomize(Wrapper):
    """Draws float settings uniformly for each episode: `Randomize(env, gravity=(8, 12))`.

    The spaces widen to cover both ends of the ranges.
    """

    ranges: dict[str, Any]

    def __init__(self, env: Env, ranges: dict[str, Any] | None = None, **named: Any) -> None:
        # JAX rebuilds a pytree through `ranges`, with leaves that may be anything. So only the
        # named form is checked here, and the rest in `validate`.
        checked = {name: _checked_range(env.unwrapped, name, ends) for name, ends in named.items()}
        object.__setattr__(self, "env", env)
        object.__setattr__(self, "ranges", {**(ranges or {}), **checked})

    def inner(self, state: RandomizeState) -> tuple[Env, State]:
        return self.with_parameters(**state.parameters).env, state.inner

    def reset(self, key: Array) -> RandomizeState:
        parameters = self._draw(derive(key, 0))
        env = self.with_parameters(**parameters).env
        return RandomizeState(env.reset(derive(key, 1)), parameters)

    def reset_to(self, key: Array, instance: Any) -> RandomizeState:
        parameters = self._draw(derive(key, 0))
        env = self.with_parameters(**parameters).env
        return RandomizeState(env.reset_to(derive(key, 1), instance), parameters)

    def step(
        self, key: Array, state: RandomizeState, action: Array
    ) -> tuple[RandomizeState, Outcome]:
        env, inner = self.inner(state)
        inner, outcome = env.step(key, inner, action)
        return state.replace(inner=inner), outcome

    def validate(self) -> None:
        self.env.validate()
        for name, ends in self.ranges.items():
            _checked_range(self.unwrapped, name, ends)

    @property
    def observation_space(self) -> Space:
        return _cover(self._at_end(0).observation_space, self._at_end(1).observation_space)

    @property
    def action_space(self) -> Space:
        return _cover(self._at_end(0).action_space, self._at_end(1).action_space)

    def _draw(self, key: Array) -> dict[str, Array]:
        return {
            name: uniform(derive(key, i), jnp.shape(getattr(self.unwrapped, name)), *ends)
            for i, (name, ends) in enumerate(sorted(self.ranges.items()))
        }

    def _at_end(self, end: int) -> Env:
        return self.with_parameters(**{name: ends[end] for name, ends in self.ranges.items()}).env


def _checked_range(env: Env, name: str, ends: Any) -> tuple[Any, Any]:
    leaves = [f.name for f in setting_fields(env) if f.metadata.get("pytree_node", True)]
    if name not in leaves:
        raise unknown(f"float setting of {type(env).__name__}", name, leaves)
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise InputError(f"The range of {name!r} must be (low, high), not {ends!r}.")
    low, high = (getattr(configure(env, {name: end}), name) for end in ends)
    inverted = low > high
    if not isinstance(inverted, jax.core.Tracer) and inverted.any():
        raise InputError(f"The range of {name!r} runs backwards: {ends!r}.")
    return low, high


def _cover(first: Space, second: Space) -> Space:
    def cover(a: Any, b: Any) -> Any:
        return a.replace(low=jnp.minimum(a.low, b.low), high=jnp.maximum(a.high, b.high))

    return jax.tree.map(cover, first, second, is_leaf=lambda space: isinstance(space, Box))
