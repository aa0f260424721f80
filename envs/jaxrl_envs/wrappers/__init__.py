"""Environments built from other environments."""

from jaxrl_envs.wrappers.base import Wrapper
from jaxrl_envs.wrappers.entity_dropout import EntityDropout
from jaxrl_envs.wrappers.randomize import Randomize
from jaxrl_envs.wrappers.trials import Trials
from jaxrl_envs.wrappers.versus import Versus

__all__ = ["EntityDropout", "Randomize", "Trials", "Versus", "Wrapper"]
