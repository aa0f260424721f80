"""Families of tasks, a fifth of which training never sees."""

from typing import Any, Literal, Self

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.settings import setting


class HiddenTask(Env):
    """An instance is a task that the agent is not told. `Trials` gives it several tries at one."""

    tasks: Literal["split", "train", "test", "all"] = setting(
        "split",
        "Which to draw. `split` is `train` in training, and the held-out `test` for scores.",
    )

    def split(self, part: Literal["train", "test"]) -> Self:
        return self.replace(tasks=part) if self.tasks == "split" else self

    def reset(self, key: Array) -> State:
        return self.reset_to(derive(key, 0), self.generate(derive(key, 1)))

    def _drawable(self, numbers: ArrayLike) -> Any:
        """Which of the tasks with these numbers may be drawn. Every fifth is held out."""
        held_out = jnp.asarray(numbers) % 5 == 0
        return (held_out == (self.tasks == "test")) | (self.tasks == "all")
