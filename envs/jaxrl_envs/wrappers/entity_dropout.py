"""FlickerFusion's entity dropout (Koh et al., 2025)."""

from typing import Any, Literal, Self

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Outcome, State
from jaxrl_envs.core.errors import InputError, unknown
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.settings import convert, setting
from jaxrl_envs.spaces import Dict, Entities, Pointer, Space
from jaxrl_envs.wrappers.base import Wrapper

MAX_ROWS = 10_000


class DropoutState(struct.PyTreeNode):
    """`luck` has a uniform number for each row of each set, as each agent sees it."""

    inner: State
    luck: dict[str, Array]


class EntityDropout(Wrapper):
    """Each agent hides random entities, afresh at every step: `EntityDropout(env, enemies=3)`.

    A set that is named gets exactly that many rows, so a policy from a smaller task sees the sizes
    that it knows. Actions that point at a set follow its rows. Scores are taken with a `rate` of 0.
    """

    rate: float = setting(0.0, "The chance of hiding any entity.", at_least=0, at_most=1)
    rows: tuple[tuple[str, int], ...] = struct.field(pytree_node=False, default=())

    def __init__(self, env: Env, rate: float = 0.0, rows: Any = (), **named: int) -> None:
        sizes = {name: convert(name, n, int) for name, n in {**dict(rows), **named}.items()}
        for name, value in (("env", env), ("rate", rate), ("rows", tuple(sorted(sizes.items())))):
            object.__setattr__(self, name, value)

    def inner(self, state: DropoutState) -> tuple[Env, State]:
        return self.env, state.inner

    def split(self, part: Literal["train", "test"]) -> Self:
        return super().split(part).replace(rate=self.rate * (part == "train"))

    def reset(self, key: Array) -> DropoutState:
        return self._drawn(key, self.env.reset(derive(key, 0)))

    def reset_to(self, key: Array, instance: Any) -> DropoutState:
        return self._drawn(key, self.env.reset_to(derive(key, 0), instance))

    def step(self, key: Array, state: DropoutState, action: Array) -> tuple[DropoutState, Outcome]:
        if isinstance(space := self.env.action_space, Pointer):
            first, (source, _) = self._first_pointer, self._shown(state, space.at)
            row = jnp.take_along_axis(source, (action - first)[..., None], -1, mode="clip")
            action = jnp.where(action < first, action, first + row[..., 0])
        inner, outcome = self.env.step(derive(key, 0), state.inner, action)
        return self._drawn(key, inner), outcome

    def observe(self, state: DropoutState) -> dict[str, Any]:
        obs = dict(super().observe(state))
        for name in self._sets:
            (source, shown), features = self._shown(state, name), obs[name]["features"]
            features = jnp.vectorize(lambda x, i: x[i], signature="(n,f),(k)->(k,f)")(
                features, source
            )
            obs[name] = {"features": jnp.where(shown[..., None], features, 0), "mask": shown}
        return obs

    def action_mask(self, state: DropoutState) -> Array | None:
        mask = super().action_mask(state)
        if not isinstance(space := self.env.action_space, Pointer):
            return mask
        first, (source, shown) = self._first_pointer, self._shown(state, space.at)
        mask = jnp.ones((*shown.shape[:-1], space.n), bool) if mask is None else mask
        pointed = jnp.take_along_axis(mask, first + source, -1)
        return jnp.concatenate([mask[..., :first], pointed & shown], -1)

    def validate(self) -> None:
        super().validate()
        if not self._sets:
            raise InputError(
                "EntityDropout needs `Entities` in the observation. Try entities=true."
            )
        for name, n in self.rows:
            if name not in self._sets:
                raise unknown("set of entities", name, self._sets)
            if not 1 <= n <= MAX_ROWS:
                raise InputError(f"{name} must have from 1 to {MAX_ROWS:,} rows, not {n}.")

    @property
    def observation_space(self) -> Space:
        space: Any = self.env.observation_space
        return Dict(space.spaces | {name: self._sets[name].replace(n=n) for name, n in self.rows})

    @property
    def action_space(self) -> Space:
        space, rows = self.env.action_space, dict(self.rows)
        if isinstance(space, Pointer) and space.at in rows:
            return Pointer(self._first_pointer + rows[space.at], space.at)
        return space

    @property
    def _sets(self) -> dict[str, Entities]:
        parts = getattr(self.env.observation_space, "spaces", {})
        return {name: parts[name] for name in sorted(parts) if isinstance(parts[name], Entities)}

    @property
    def _first_pointer(self) -> int:
        space: Any = self.env.action_space
        return space.n - self._sets[space.at].n

    def _drawn(self, key: Array, inner: State) -> DropoutState:
        agents = (self.num_agents,) if self.kind == "multi_agent" else ()
        sets = enumerate(self._sets.items(), 1)
        return DropoutState(
            inner, {n: uniform(derive(key, i), (*agents, s.n)) for i, (n, s) in sets}
        )

    def _shown(self, state: DropoutState, name: str) -> tuple[Array, Array]:
        """For each row: which of the wrapped ones it is, and whether it shows an entity."""
        luck = state.luck[name]
        there, count = super().observe(state)[name]["mask"] & (luck >= self.rate), luck.shape[-1]
        if (rows := dict(self.rows).get(name)) is None:
            return jnp.broadcast_to(jnp.arange(count), luck.shape), there
        spare = [(0, 0)] * (luck.ndim - 1) + [(0, max(rows - count, 0))]
        best, source = jax.lax.top_k(jnp.pad(jnp.where(there, 1 + luck, 0), spare), rows)
        return jnp.minimum(source, count - 1), best > 0
