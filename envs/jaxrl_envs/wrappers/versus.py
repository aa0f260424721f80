"""A game against a fixed opponent, as a single-agent environment."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Kind, Outcome, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory, Policy
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.timestep import first_timestep, make_timestep
from jaxrl_envs.core.trees import select
from jaxrl_envs.wrappers.base import Wrapper

_START, _SEAT, _GAME, _OPPONENT = range(4)


class VersusState(struct.PyTreeNode):
    """`outcome` is the game's last, and `earned` what the agent has not been paid yet."""

    inner: State
    memory: Memory
    seat: Array
    outcome: Outcome
    earned: Array
    time: Array

    @property
    def over(self) -> Array:
        return self.outcome.terminated | self.outcome.truncated


class Versus(Wrapper):
    """The agent has one seat, and the policy `opponent` plays all others.

    A step is the agent's move and the replies to it. Its reward and metrics are the agent's. If
    time runs out on an opponent's turn, the end counts as a true one.
    """

    opponent: Any
    seat: int = setting(-1, "The agent's, or −1 for a random one in each game.", at_least=-1)
    label: str = setting("", "What a run folder calls the opponent.")

    cheap_reset = False
    num_agents, teams = 1, (0,)

    @property
    def kind(self) -> Kind:
        return "single_agent"

    def inner(self, state: VersusState) -> tuple[Env, State]:
        return self.env, state.inner

    def active(self, state: VersusState) -> Array:
        return jnp.array(True)

    def reset(self, key: Array) -> VersusState:
        return self._begin(key, self.env.reset(derive(key, 0, _START)))

    def reset_to(self, key: Array, instance: Any) -> VersusState:
        return self._begin(key, self.env.reset_to(derive(key, 0, _START), instance))

    def step(self, key: Array, state: VersusState, action: Array) -> tuple[VersusState, Outcome]:
        # An opponent may have ended the game before the agent's first move.
        state = self._replies(key, select(state.over, state, self._move(key, state, action)))
        last = state.outcome
        info = {name: x[state.seat] if jnp.ndim(x) else x for name, x in last.info.items()}
        terminated = last.terminated | (last.truncated & ~self._to_move(state))
        outcome = Outcome(state.earned, terminated, last.truncated, info)
        return state.replace(earned=jnp.float32(0)), outcome

    def validate(self) -> None:
        super().validate()
        if self.env.kind != "game":
            raise InputError(f"Only games have an opponent, not {type(self.unwrapped).__name__}.")
        if not isinstance(self.opponent, Policy):
            raise InputError(f"The opponent must be a policy, not {self.opponent!r}.")
        if self.seat >= self.env.num_agents:
            raise InputError(f"seat must be below {self.env.num_agents}, not {self.seat}.")
        self.opponent.check(self.env)

    def _begin(self, key: Array, inner: State) -> VersusState:
        first = first_timestep(self.env, inner)
        drawn = uniform(derive(key, 0, _SEAT)) * self.env.num_agents
        state = VersusState(
            inner=inner,
            memory=self.opponent.initial_memory(first),
            seat=jnp.int32(drawn if self.seat < 0 else self.seat),
            outcome=Outcome(first.reward, first.terminated, first.truncated, first.info),
            earned=jnp.float32(0),
            time=jnp.int32(0),
        )
        return self._replies(key, state)

    def _to_move(self, state: VersusState) -> Array:
        return self.env.active(state.inner)[state.seat]

    def _replies(self, key: Array, state: VersusState) -> VersusState:
        return jax.lax.while_loop(
            lambda state: ~state.over & ~self._to_move(state),
            lambda state: self._move(key, state),
            state,
        )

    def _move(self, key: Array, state: VersusState, action: Array | None = None) -> VersusState:
        """The opponent's memory follows every move, as in `rollout`."""
        timestep = make_timestep(self.env, state.inner, state.outcome, state.time == 0)
        decision, memory = self.opponent.act(
            derive(key, state.time, _OPPONENT), state.memory, timestep, self.env.unwrap(state.inner)
        )
        action = decision.action if action is None else action
        inner, outcome = self.env.step(derive(key, state.time, _GAME), state.inner, action)
        earned = state.earned + outcome.reward[state.seat]
        return VersusState(inner, memory, state.seat, outcome, earned, state.time + 1)
