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

    tasks: Literal["train", "test", "all"] = setting(
        "train", "Which tasks to draw. Evaluation swaps `train` for the held-out `test`."
    )

    def unseen(self) -> Self:
        return self.replace(tasks="test") if self.tasks == "train" else self

    def reset(self, key: Array) -> State:
        return self.reset_to(derive(key, 0), self.generate(derive(key, 1)))

    def _drawable(self, numbers: ArrayLike) -> Any:
        """Which of the tasks with these numbers may be drawn. Every fifth is held out."""
        held_out = jnp.asarray(numbers) % 5 == 0
        return {"train": ~held_out, "test": held_out, "all": jnp.ones_like(held_out)}[self.tasks]
