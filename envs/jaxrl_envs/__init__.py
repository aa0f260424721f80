"""Pure-functional environments: single-agent, multi-agent and turn-based."""

from typing import TYPE_CHECKING

from jaxrl_envs.core.lazy import lazy_exports

if TYPE_CHECKING:
    from jaxrl_envs import spaces, testing, wrappers
    from jaxrl_envs.core.env import Env, Game, MultiAgentEnv, Outcome
    from jaxrl_envs.core.errors import InputError
    from jaxrl_envs.core.policy import Decision, Policy
    from jaxrl_envs.core.registry import controller, make, names
    from jaxrl_envs.core.rollout import Trajectory, rollout
    from jaxrl_envs.core.settings import setting
    from jaxrl_envs.core.timestep import TimeStep
    from jaxrl_envs.core.vector import vectorize

__all__ = [
    "Decision",
    "Env",
    "Game",
    "InputError",
    "MultiAgentEnv",
    "Outcome",
    "Policy",
    "TimeStep",
    "Trajectory",
    "controller",
    "make",
    "names",
    "rollout",
    "setting",
    "spaces",
    "testing",
    "vectorize",
    "wrappers",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "core.env": ["Env", "Game", "MultiAgentEnv", "Outcome"],
        "core.errors": ["InputError"],
        "core.policy": ["Decision", "Policy"],
        "core.registry": ["controller", "make", "names"],
        "core.rollout": ["Trajectory", "rollout"],
        "core.settings": ["setting"],
        "core.timestep": ["TimeStep"],
        "core.vector": ["vectorize"],
    },
    submodules=["spaces", "testing", "wrappers"],
)
