"""The environment protocol, in its three kinds."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.settings import configure
from jaxrl_envs.core.trees import Node
from jaxrl_envs.spaces import Space

State: TypeAlias = Any
"""A pytree of arrays. It holds no key and no observation."""

Observation: TypeAlias = Any
"""An array or a dict of arrays."""

Kind: TypeAlias = Literal["single_agent", "multi_agent", "game"]


class Outcome(struct.PyTreeNode):
    """What one step brought.

    Attributes:
        reward: [] for a single agent, otherwise [agents].
        terminated: []; the task is over and nothing follows.
        truncated: []; time ran out. Unless `terminated` too, the last observation's value counts.
        info: named metrics, each [] or [agents]. The last step's value is the episode's.
        shaping: like `reward`, or None. A learner may add it for a while; no score counts it.
    """

    reward: Array
    terminated: Array
    truncated: Array
    info: dict[str, Array] = struct.field(default_factory=dict)
    shaping: Array | None = None


class Env(Node):
    """A single-agent environment: a frozen pytree whose physical constants are leaves.

    A subclass defines `reset`, `step`, `observe`, `observation_space`, `action_space` and
    `max_steps`. One with instances also defines `generate(key)` and `reset_to(key, instance)`.
    """

    version: ClassVar[int] = 1
    """Rises whenever scores stop being comparable."""

    cheap_reset: ClassVar[bool] = False
    """Whether a reset costs less than finding the slots that need one. It affects speed only."""

    if TYPE_CHECKING:  # A subclass may make each of these a field, a property or a constant.

        @property
        def observation_space(self) -> Space: ...
        @property
        def action_space(self) -> Space: ...
        @property
        def max_steps(self) -> int: ...
        @property
        def num_agents(self) -> int: ...
    else:
        num_agents = 1

    def reset(self, key: Array) -> State:
        """The first state of a new episode."""
        raise NotImplementedError

    def step(self, key: Array, state: State, action: Array) -> tuple[State, Outcome]:
        """The next state. It never resets, and an illegal action has a finite result."""
        raise NotImplementedError

    def observe(self, state: State) -> Observation:
        """What the agent sees."""
        raise NotImplementedError

    def action_mask(self, state: State) -> Array | None:
        """Which discrete actions are legal, or None if all always are."""
        return None

    def global_state(self, state: State) -> Observation:
        """What a critic may see."""
        return self.observe(state)

    def active(self, state: State) -> Array:
        """Who acts now, shaped like the reward."""
        return jnp.array(True)

    def generate(self, key: Array) -> Any:
        """A random instance, as a pytree of arrays."""
        raise InputError(f"{type(self).__name__} has no instances.")

    def reset_to(self, key: Array, instance: Any) -> State:
        """The first state of an episode on `instance`."""
        raise InputError(f"{type(self).__name__} has no instances.")

    def split(self, part: Literal["train", "test"]) -> Self:
        """This environment on one part of its tasks, if it holds some out. Scores are on `test`."""
        return self

    def numbered(self, episode: Array) -> Self:
        """This environment in that episode of an evaluation, if it goes through a fixed set."""
        return self

    def render(self, state: State) -> np.ndarray:
        """A picture, [height, width, 3] of uint8. It runs on the host and needs no screen."""
        raise InputError(f"{type(self).__name__} does not render.")

    def from_files(self) -> dict[str, Any]:
        """The fields that its files decide. `make` reads them once."""
        return {}

    def validate(self) -> None:
        """Raises `InputError` for impossible settings. Traced values are skipped."""
        configure(self, {})

    @property
    def kind(self) -> Kind:
        return "single_agent"

    @property
    def teams(self) -> tuple[int, ...]:
        """Each agent's team. Scores are those of team 0."""
        return (0,) * self.num_agents

    @property
    def cooperative(self) -> bool:
        """Whether several agents work for one team reward, which is the mean of theirs."""
        return self.kind == "multi_agent" and len(set(self.teams)) == 1

    @property
    def score_range(self) -> tuple[float, float] | None:
        """The returns of poor and of excellent play, which reports map to 0 and 1."""
        return None

    @property
    def unwrapped(self) -> "Env":
        """The environment inside all wrappers."""
        return self

    def unwrap(self, state: State) -> State:
        """The state of `unwrapped`."""
        return state


class MultiAgentEnv(Env):
    """Agents act at once. Observations, masks, actions and rewards lead with an agent axis.

    A subclass also defines `num_agents`.
    """

    @property
    def kind(self) -> Kind:
        return "multi_agent"

    def active(self, state: State) -> Array:
        return jnp.ones(self.num_agents, bool)


class Game(Env):
    """Players take turns. The observation, mask and action are the mover's; all get a reward."""

    perfect_information: ClassVar[bool] = False
    """Whether the state hides nothing and moves draw nothing, so that a search may read it."""

    if not TYPE_CHECKING:
        num_agents = 2

    @property
    def max_return(self) -> float:
        """The most that a player can win or lose in an episode."""
        return 1.0

    @property
    def kind(self) -> Kind:
        return "game"

    @property
    def teams(self) -> tuple[int, ...]:
        return tuple(range(self.num_agents))

    def current_player(self, state: State) -> Array:
        """Who moves. Player 0 starts."""
        raise NotImplementedError

    def active(self, state: State) -> Array:
        return jnp.arange(self.num_agents) == self.current_player(state)

    def action_name(self, state: State, action: int) -> str:
        """What a person types for a legal action. It runs on the host."""
        return str(action)

    def text(self, state: State) -> str:
        """What the mover may see, for a terminal. It runs on the host."""
        return str(self.observe(state))
