"""Environments whose every episode starts from an instance, drawn or read from a file."""

from pathlib import Path
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import below
from jaxrl_envs.core.settings import loaded, setting


class Problem(Env):
    """A subclass defines `generate` and `reset_to`. Steps draw nothing, so a search can plan."""

    symmetries: ClassVar[int] = 1
    """How many views `symmetric` has."""

    @property
    def starts(self) -> int:
        """How many first actions can be legal."""
        space: Any = self.action_space
        return space.n

    def symmetric(self, state: State, number: Array) -> State:
        """A view in which the same actions earn the same. View 0 is `state` itself."""
        return state

    def reset(self, key: Array) -> State:
        return self.reset_to(key, self.generate(key))

    def check_shapes(self, instance: Any, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            if (given := np.shape(getattr(instance, name))) != shape:
                raise InputError(f"This {type(self).__name__} needs {name} {shape}, not {given}.")


class FileProblem(Problem):
    """A subclass defines `draw`, `read` and `reset_to`.

    Attributes:
        instances: those of the file, stacked, or None without one.
    """

    file: str = setting("", "Play the instances in this file. It decides the sizes.")
    instances: Any = loaded()

    def draw(self, key: Array) -> Any:
        """A random instance."""
        raise NotImplementedError

    def read(self, path: Path) -> dict[str, Any]:
        """`instances`, as NumPy arrays, and the settings that the file decides."""
        raise NotImplementedError

    def from_files(self) -> dict[str, Any]:
        return self.read(Path(self.file)) if self.file else {}

    def validate(self) -> None:
        super().validate()
        if self.file and self.instances is None:
            raise InputError(f"Only `make` reads a file. Call make(..., file={self.file!r}).")

    def numbered(self, episode: Array) -> Self:
        own = jax.tree.map(lambda x: jnp.asarray(x)[episode % len(x)][None], self.instances)
        return self.replace(instances=own)

    def generate(self, key: Array) -> Any:
        if self.instances is None:
            return self.draw(key)
        count = len(jax.tree.leaves(self.instances)[0])
        chosen = below(key, (), count) if count > 1 else 0
        return jax.tree.map(lambda x: jnp.asarray(x)[chosen], self.instances)
