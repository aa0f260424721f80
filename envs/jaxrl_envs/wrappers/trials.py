"""Several tries at one task, for policies that learn within an episode (Duan et al., 2016)."""

from typing import Any

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Outcome, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trees import select
from jaxrl_envs.spaces import Box, Dict, Discrete
from jaxrl_envs.wrappers.base import Wrapper
from jaxrl_envs.wrappers.randomize import Randomize


class TrialsState(struct.PyTreeNode):
    """`time` counts within the trial. `returns` is [trials], or [trials, agents]."""

    inner: State
    instance: Any
    trial: Array
    time: Array
    returns: Array


class Trials(Wrapper):
    """One episode of several trials. The world resets between them, and a policy's memory does not.

    Every trial plays the same instance. For tasks that differ in their settings, put `Randomize`
    around this. The observation holds the wrapped `obs`, the `trial` from 0, and `timing`: whether
    the trial has just begun, and the share of its time that is gone. The metrics `trial_1`,
    `trial_2`, … are each trial's return, and the wrapped ones are those of the last.
    """

    trials: int = setting(5, "Tries at each task.", at_least=1, at_most=100)

    cheap_reset = False

    def inner(self, state: TrialsState) -> tuple[Env, State]:
        return self.env, state.inner

    def reset(self, key: Array) -> TrialsState:
        has_instances = type(self.unwrapped).generate is not Env.generate
        return self.reset_to(
            derive(key, 0), self.generate(derive(key, 1)) if has_instances else None
        )

    def reset_to(self, key: Array, instance: Any) -> TrialsState:
        agents = () if self.kind == "single_agent" else (self.num_agents,)
        returns = jnp.zeros((self.trials, *agents), jnp.float32)
        return TrialsState(
            self._begin(key, instance), instance, jnp.int32(0), jnp.int32(0), returns
        )

    def step(self, key: Array, state: TrialsState, action: Array) -> tuple[TrialsState, Outcome]:
        inner, outcome = self.env.step(derive(key, 0), state.inner, action)
        ended = jnp.logical_or(outcome.terminated, outcome.truncated)
        over = ended & (state.trial == self.trials - 1)
        again, current = ended & ~over, jnp.arange(self.trials) == state.trial
        state = state.replace(
            inner=select(again, self._begin(derive(key, 1), state.instance), inner),
            trial=state.trial + again,
            time=jnp.where(again, 0, state.time + 1),
            returns=select(current, state.returns + outcome.reward, state.returns),
        )
        info = {f"trial_{i + 1}": state.returns[i] for i in range(self.trials)}
        # The agent sees the trial and its time, so their end is a true one.
        ending = {"terminated": over, "truncated": jnp.array(False)}
        return state, outcome.replace(**ending, info={**outcome.info, **info})

    def observe(self, state: TrialsState) -> dict[str, Any]:
        agents = (self.num_agents,) if self.kind == "multi_agent" else ()
        timing = jnp.stack([state.time == 0, jnp.float32(state.time) / self.env.max_steps])
        return {
            "obs": super().observe(state),
            "trial": jnp.broadcast_to(state.trial, agents),
            "timing": jnp.broadcast_to(jnp.minimum(timing, 1), (*agents, 2)),
        }

    def global_state(self, state: TrialsState) -> dict[str, Any]:
        return {**self.observe(state), "obs": super().global_state(state)}

    def validate(self) -> None:
        super().validate()
        env = self.env
        while isinstance(env, Wrapper):
            if isinstance(env, Randomize):
                raise InputError("Put Randomize around Trials, so that its draw lasts all trials.")
            env = env.env

    @property
    def observation_space(self) -> Dict:
        timing = Box(0.0, 1.0, (2,))
        return Dict(
            {"obs": self.env.observation_space, "trial": Discrete(self.trials), "timing": timing}
        )

    @property
    def max_steps(self) -> int:
        return self.trials * self.env.max_steps

    @property
    def score_range(self) -> tuple[float, float] | None:
        one = self.env.score_range
        return one and (self.trials * one[0], self.trials * one[1])

    def _begin(self, key: Array, instance: Any) -> State:
        return self.env.reset(key) if instance is None else self.env.reset_to(key, instance)
