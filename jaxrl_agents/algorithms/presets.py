"""The tuned settings that ship with the package, in `presets.yaml`."""

import functools
from dataclasses import dataclass
from importlib import resources
from typing import Any

import yaml

from jaxrl_agents.algorithms.registry import ALGORITHMS
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.registry import ENVS
from jaxrl_envs.core.settings import settings_of


@dataclass(frozen=True)
class Preset:
    """Settings over an algorithm's defaults, and the budget that they were tuned for."""

    steps: int
    settings: dict[str, Any]


def find_preset(algorithm: type, env: Env) -> Preset | None:
    """The preset of the nearest registered algorithm and environment, if there is one."""
    if not isinstance(env, Env):
        raise InputError(f"A preset needs an environment from `make`, not {env!r}.")
    tasks = _presets().get(ALGORITHMS.nearest(algorithm), {})
    name, settings = ENVS.nearest(type(env.unwrapped)), settings_of(env.unwrapped).items()
    keys = [f"{name}:{setting}={value}" for setting, value in settings if isinstance(value, str)]
    if (entry := next((tasks[key] for key in [*keys, name] if key in tasks), None)) is None:
        return None
    return Preset(entry["steps"], {name: entry[name] for name in entry if name != "steps"})


@functools.cache
def _presets() -> Any:
    return yaml.safe_load(resources.files(__package__).joinpath("presets.yaml").read_bytes())
