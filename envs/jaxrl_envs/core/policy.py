"""The protocol that trained networks, search and classical controllers share."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.custom_batching import custom_vmap

from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import choose, fused
from jaxrl_envs.core.registry import CONTROLLERS, ENVS
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.core.trees import Node, select
from jaxrl_envs.spaces import Discrete, Space

T = TypeVar("T")

Memory: TypeAlias = Any
"""A pytree that a policy carries through an episode."""


class Decision(struct.PyTreeNode):
    """An action, and for a discrete one the probabilities that it was drawn with."""

    action: Array
    probs: Array | None = None

    @classmethod
    def certain(cls, action: Array, actions: int) -> "Decision":
        """One of `actions` discrete actions, with probability 1."""
        return cls(jnp.int32(action), jax.nn.one_hot(action, actions))


class Policy(Node):
    """Acts for one environment and all its agents. Callers vmap it."""

    def initial_memory(self, timestep: TimeStep) -> Memory:
        """The memory at an episode's start."""
        return None

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        """Decides. `state` is the unwrapped environment's, for search and controllers."""
        raise NotImplementedError

    def check(self, env: Env) -> None:
        """Raises `InputError` if this policy cannot play `env`."""


class Controller(Policy):
    """A classical rule that reads the state of the environments in `plays`."""

    plays: ClassVar[tuple[type[Env], ...]]

    def check(self, env: Env) -> None:
        if not isinstance(env.unwrapped, self.plays):
            own, given = CONTROLLERS.name_of(type(self)), ENVS.name_of(type(env.unwrapped))
            tasks = " and ".join(map(ENVS.name_of, self.plays))
            raise InputError(f"{own} plays {tasks}, not {given}.")


def plan_once(now: Array, memory: T, plan: Callable[[], T]) -> T:
    """`plan()` if `now`, and otherwise `memory`, which has the same shapes.

    Under `vmap` a plain `cond` would plan at every step. This plans if some episode needs it.
    """
    return jax.lax.cond(_anywhere(now), lambda: select(now, plan(), memory), lambda: memory)


@custom_vmap
def _anywhere(flag: Array) -> Array:
    return flag


_anywhere.def_vmap(lambda size, batched, flags: (_anywhere(flags.any()), False))


class RandomPolicy(Policy):
    """Uniform over the legal actions."""

    space: Space
    agents: tuple[int, ...] = struct.field(pytree_node=False)

    @classmethod
    def create(cls, env: Env) -> "RandomPolicy":
        return cls(env.action_space, (env.num_agents,) if env.kind == "multi_agent" else ())

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        if isinstance(self.space, Discrete):
            mask = timestep.action_mask
            legal = jnp.ones((*self.agents, self.space.n), bool) if mask is None else mask
            probs = legal / jnp.maximum(legal.sum(-1, keepdims=True), 1)
            return Decision(choose(key, legal), probs), memory
        if self.agents:
            keys = jax.random.split(fused(key), self.agents)
            return Decision(jax.vmap(self.space.sample)(keys)), memory
        return Decision(self.space.sample(key)), memory
