"""The one trainer. It returns to the host only between compiled chunks."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from jaxrl_agents.algorithms.agent import AgentState
from jaxrl_agents.training.compilation import compile_program
from jaxrl_agents.training.mesh import Layout
from jaxrl_agents.training.program import MAX_CHUNK, Setup, state_shardings
from jaxrl_envs.core.policy import Policy

# Long enough to hide the host's work, and short enough for the progress bar and for Ctrl-C.
_CHUNK_SECONDS = 0.5


@dataclass(frozen=True)
class Job:
    """Runs that share one compiled program.

    Attributes:
        eval_steps: rising; the last is the budget. A score at step s comes from the last update
            that s steps allow.
        score: the episode metric to report, with a leading minus if lower is better.
    """

    setups: Sequence[Setup]
    eval_steps: tuple[int, ...]
    episodes: int
    score: str

    @property
    def steps_per_update(self) -> int:
        return self.setups[0].agent.steps_per_update(self.setups[0].env)


@dataclass
class History:
    """What the runs have shown so far. Innermost lists go by run.

    Attributes:
        scores, metrics: an entry for each step scored so far. Metrics are means since the entry
            before, with the `seconds` of training so far; they are empty if no update fell between.
        episodes: for the same steps, the mean of each metric of the evaluation episodes.
        sums, summed: the metrics since the last entry, and the number of updates in them.
    """

    updates: int = 0
    seconds: float = 0.0
    scores: list[list[float]] = field(default_factory=list)
    metrics: list[dict[str, list[float]]] = field(default_factory=list)
    episodes: list[dict[str, list[float]]] = field(default_factory=list)
    sums: dict[str, list[float]] = field(default_factory=dict)
    summed: int = 0


def episode_scores(metrics: dict[str, Any], score: str) -> Any:
    return -metrics[score[1:]] if score.startswith("-") else metrics[score]


class Trainer:
    """Trains a job. Its results do not depend on where chunks end."""

    def __init__(self, job: Job, layout: Layout) -> None:
        self.job, self.history = job, History()
        self._layout, self._runs, self._chunk = layout, len(job.setups), 1
        stacked = jax.tree.map(lambda *leaves: self._pad(np.stack(leaves)), *job.setups)
        self._setup = jax.device_put(stacked, state_shardings(layout).shared)
        self._program = compile_program(self._setup, layout, job.episodes, job.eval_steps[-1])
        self._state = self._place(self._program.start(self._setup))

    @property
    def finished(self) -> bool:
        return len(self.history.scores) == len(self.job.eval_steps)

    @property
    def steps(self) -> int:
        """Steps made by each run, as a Python int, which cannot overflow."""
        return self.history.updates * self.job.steps_per_update

    def advance(self) -> None:
        """Trains one chunk, or takes the score that is due."""
        due = self.job.eval_steps[len(self.history.scores)] // self.job.steps_per_update
        if self.history.updates < due:
            self._train(min(self._chunk, due - self.history.updates))
        else:
            self._score()

    def policies(self) -> list[Policy]:
        """Each run's policy, as of the last score."""
        stacked = jax.device_get(self._policies)
        return [jax.tree.map(lambda x, i=i: x[i], stacked) for i in range(self._runs)]

    def export_state(self) -> dict[str, np.ndarray]:
        """The whole state as named arrays on the host, without the spare runs."""
        return {
            _name(path): np.array(jax.random.key_data(x) if _is_key(x) else x)[: self._runs]
            for path, x in jax.tree.leaves_with_path(self._state)
            if x.size  # Orbax refuses empty arrays.
        }

    def import_state(self, arrays: dict[str, np.ndarray], history: History) -> None:
        """Continues from `export_state`, which any layout may have written."""

        def restore(path: Any, like: jax.Array) -> jax.Array:
            if not like.size:
                return like
            value: Any = self._pad(arrays[_name(path)])
            if _is_key(like):
                value = jax.random.wrap_key_data(value, impl=jax.random.key_impl(like))
            return jax.device_put(value, like.sharding)

        self._state, self.history = jax.tree.map_with_path(restore, self._state), history
        if self.finished:
            self._policies, _ = self._program.score(self._setup, self._state)

    def _train(self, count: int) -> None:
        history, began = self.history, time.perf_counter()
        total = self.job.eval_steps[-1] // self.job.steps_per_update
        counters = np.array([history.updates, count, total], np.int32)
        state, metrics = self._program.advance(self._setup, self._state, *counters)
        self._state = self._place(state)
        for name, log in jax.device_get(metrics).items():
            # Added one update at a time, so that rounding does not depend on the chunks.
            so_far = np.array(history.sums.get(name, [0.0] * self._runs))
            terms = np.column_stack([so_far, log[: self._runs, :count]])
            history.sums[name] = np.cumsum(terms, axis=1)[:, -1].tolist()
        seconds = time.perf_counter() - began
        history.updates += count
        history.summed += count
        history.seconds += seconds
        self._chunk = int(np.clip(count * _CHUNK_SECONDS / seconds, 1, MAX_CHUNK))

    def _score(self) -> None:
        history = self.history
        self._policies, episodes = self._program.score(self._setup, self._state)
        played = {
            name: values[: self._runs, : self.job.episodes].mean(1, float)
            for name, values in jax.device_get(episodes).items()
        }
        history.scores.append(episode_scores(played, self.job.score).tolist())
        history.episodes.append({name: values.tolist() for name, values in played.items()})
        means = {name: [x / history.summed for x in sums] for name, sums in history.sums.items()}
        history.metrics.append(means and {**means, "seconds": [history.seconds] * self._runs})
        history.sums, history.summed = {}, 0

    def _place(self, state: AgentState) -> AgentState:
        # XLA returns empty arrays unsharded. All others are in place already.
        return jax.device_put(state, state_shardings(self._layout))

    def _pad(self, x: np.ndarray) -> np.ndarray:
        return x[np.arange(self._layout.padded(self._runs)) % self._runs]


def _is_key(x: jax.Array) -> bool:
    return jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key)


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="-")
