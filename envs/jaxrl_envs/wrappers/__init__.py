"""Environments built from other environments."""

from jaxrl_envs.wrappers.base import Wrapper
from jaxrl_envs.wrappers.randomize import Randomize

__all__ = ["Randomize", "Wrapper"]
