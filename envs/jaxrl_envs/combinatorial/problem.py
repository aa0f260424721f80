"""Environments whose every episode starts from an instance, drawn or read from a file."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import fused
from jaxrl_envs.core.settings import loaded, setting


class Problem(Env):
    """A subclass defines `generate` and `reset_to`."""

    def reset(self, key: Array) -> State:
        return self.reset_to(key, self.generate(key))

    def check_instance(self, instance: Any) -> None:
        """Raises `InputError` unless `instance` has the shapes that `generate` gives."""
        wanted = jax.eval_shape(type(self).generate, self, jax.eval_shape(jax.random.key, 0))
        shapes = [jax.tree.map(jnp.shape, tree) for tree in (wanted, instance)]
        if shapes[0] != shapes[1]:
            raise InputError(
                f"This {type(self).__name__} needs an instance shaped {shapes[0]}, not {shapes[1]}."
            )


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

    def generate(self, key: Array) -> Any:
        if self.instances is None:
            return self.draw(key)
        count = len(jax.tree.leaves(self.instances)[0])
        chosen = jax.random.randint(fused(key), (), 0, count) if count > 1 else 0
        return jax.tree.map(lambda x: jnp.asarray(x)[chosen], self.instances)
