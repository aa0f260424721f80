"""The wrapper that changes nothing."""

from typing import Any, Literal, Self

import numpy as np
from jax import Array

from jaxrl_envs.core.env import Env, Kind, Observation, Outcome, State
from jaxrl_envs.spaces import Space


class Wrapper(Env):
    """Forwards everything to `env`, of any kind. A subclass overrides what it changes.

    One that keeps state of its own overrides `reset`, `reset_to`, `step` and `inner`.
    """

    env: Env

    def inner(self, state: State) -> tuple[Env, State]:
        """The wrapped environment as it is in this episode, and its state."""
        return self.env, state

    def with_parameters(self, **values: Any) -> Self:
        """This stack of wrappers, with settings of the innermost environment replaced."""
        if isinstance(self.env, Wrapper):
            return self.replace(env=self.env.with_parameters(**values))
        return self.replace(env=self.env.replace(**values))

    def split(self, part: Literal["train", "test"]) -> Self:
        return self.replace(env=self.env.split(part))

    def numbered(self, episode: Array) -> Self:
        return self.replace(env=self.env.numbered(episode))

    def reset(self, key: Array) -> State:
        return self.env.reset(key)

    def generate(self, key: Array) -> Any:
        return self.env.generate(key)

    def reset_to(self, key: Array, instance: Any) -> State:
        return self.env.reset_to(key, instance)

    def step(self, key: Array, state: State, action: Array) -> tuple[State, Outcome]:
        return self.env.step(key, state, action)

    def observe(self, state: State) -> Observation:
        return self._ask("observe", state)

    def action_mask(self, state: State) -> Array | None:
        return self._ask("action_mask", state)

    def global_state(self, state: State) -> Observation:
        return self._ask("global_state", state)

    def active(self, state: State) -> Array:
        return self._ask("active", state)

    def current_player(self, state: State) -> Array:
        return self._ask("current_player", state)

    def render(self, state: State) -> np.ndarray:
        return self._ask("render", state)

    def unwrap(self, state: State) -> State:
        return self._ask("unwrap", state)

    def validate(self) -> None:
        super().validate()
        self.env.validate()

    def _ask(self, method: str, state: State) -> Any:
        env, state = self.inner(state)
        return getattr(env, method)(state)

    @property
    def observation_space(self) -> Space:
        return self.env.observation_space

    @property
    def action_space(self) -> Space:
        return self.env.action_space

    @property
    def max_steps(self) -> int:
        return self.env.max_steps

    @property
    def num_agents(self) -> int:
        return self.env.num_agents

    @property
    def kind(self) -> Kind:
        return self.env.kind

    @property
    def teams(self) -> tuple[int, ...]:
        return self.env.teams

    @property
    def cooperative(self) -> bool:
        return self.env.cooperative

    @property
    def score_range(self) -> tuple[float, float] | None:
        return self.env.score_range

    @property
    def version(self) -> int:  # type: ignore[override]
        return self.env.version

    @property
    def cheap_reset(self) -> bool:  # type: ignore[override]
        return self.env.cheap_reset

    @property
    def unwrapped(self) -> Env:
        return self.env.unwrapped
