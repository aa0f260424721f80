"""The protocol between an algorithm and the trainer."""

from typing import Any, Self, TypeAlias, TypeVar

import jax
from flax import struct
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.typing import ArrayLike

from jaxrl_agents.algorithms.presets import find_preset
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.settings import configure
from jaxrl_envs.core.trees import Node

T = TypeVar("T")

Metrics: TypeAlias = dict[str, Array]
"""Named scalars. The trainer averages them over a run's devices."""


class Run(struct.PyTreeNode):
    """What the trainer knows. `Run()` is the start of a run on one device.

    Attributes:
        progress: from 0 to 1. Every schedule reads it.
        shards: the number of devices that share this run's environments.
        axis: the name of their mapped axis.
    """

    progress: ArrayLike = 0.0
    shards: int = struct.field(pytree_node=False, default=1)
    axis: str | None = struct.field(pytree_node=False, default=None)

    @property
    def shard(self) -> Array | int:
        """This device's place among `shards`."""
        return 0 if self.shards == 1 else jax.lax.axis_index(self.axis)

    def mean(self, tree: T) -> T:
        """The average across this run's devices, in one exchange."""
        if self.shards == 1:
            return tree
        flat, rebuild = ravel_pytree(tree)
        return rebuild(jax.lax.pmean(flat, self.axis))


class AgentState(struct.PyTreeNode):
    """All that a resume needs.

    Attributes:
        shared: equal on every device of a run, such as parameters.
        per_env: every leaf leads with this device's environments.
    """

    shared: Any
    per_env: Any


class Agent(Node):
    """An algorithm's hyperparameters. Floats are leaves, so a grid over them is one program."""

    @classmethod
    def preset(cls, env: Env, /, **changes: Any) -> Self:
        """The settings tuned for `env`, or the defaults where there are none, with `changes`."""
        preset = find_preset(cls, env)
        return configure(configure(cls, preset.settings if preset else {}), changes)

    def init(self, key: Array, env: Env, run: Run) -> AgentState:
        """The state before any learning. Every device of a run gets the same key."""
        raise NotImplementedError

    def update(self, state: AgentState, env: Env, run: Run) -> tuple[AgentState, Metrics]:
        """One rollout and its gradient steps."""
        raise NotImplementedError

    def steps_per_update(self, env: Env) -> int:
        """Environment steps, over all devices. All agents acting once is one step."""
        raise NotImplementedError

    def policy(self, state: AgentState, env: Env) -> Policy:
        """What has been learned. It may read only `state.shared`."""
        raise NotImplementedError

    def validate(self, env: Env) -> None:
        """Raises `InputError` if these settings cannot work together or on `env`.

        A learner that carries a memory from step to step overrides this refusal of one.
        """
        memory = getattr(getattr(self, "network", None), "memory", "none")
        if memory != "none":
            name = getattr(memory, "__name__", memory)
            raise InputError(f"{type(self).__name__} cannot use network.memory = {name}.")

    def can_shard(self, env: Env, shards: int) -> bool:
        """Whether one run's environments can be split over `shards` devices."""
        return shards == 1

    def start_from(self, state: AgentState, policy: Policy) -> AgentState:
        """A fresh state with the weights of a trained policy."""
        raise InputError(f"{type(self).__name__} cannot start from a policy.")
