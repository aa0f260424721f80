"""Keeps an experiment's results in memory. `FolderStore` also writes them down."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from jaxrl_agents.experiments import record
from jaxrl_agents.experiments.result import Result, Row, RunKey
from jaxrl_agents.experiments.spec import Experiment, Group
from jaxrl_agents.storage.folder import EVAL_PREFIX, RUN_COLUMNS
from jaxrl_agents.training.mesh import Layout
from jaxrl_agents.training.trainer import History, Trainer
from jaxrl_envs.core.policy import Policy


class Store:
    """Rows by run, in the experiment's order."""

    path: Path | None = None

    def __init__(self, experiment: Experiment, layouts: Sequence[Layout]) -> None:
        self.layouts, self._experiment = layouts, experiment
        runs = [(*cell.key, seed) for cell in experiment.cells for seed in experiment.seeds]
        self._scores: dict[RunKey, list[Row]] = {run: [] for run in runs}
        self._metrics: dict[RunKey, list[Row]] = {run: [] for run in runs}
        self._policies: dict[RunKey, Callable[[], Policy]] = {}

    def finished(self, group: Group) -> bool:
        return all(run in self._policies for run in group.runs)

    def resume(self, group: Group, trainer: Trainer) -> None:
        """Moves a new trainer to where the group stopped."""

    def save(self, group: Group, trainer: Trainer) -> None:
        for run in group.runs:
            self._scores[run], self._metrics[run] = [], []
        for run, score, metrics in history_rows(group, trainer.history):
            self._scores[run].append(score)
            self._metrics[run] += [metrics] if metrics else []
        if trainer.finished:
            for run, policy in zip(group.runs, trainer.policies(), strict=True):
                self._policies[run] = self._keep(run, group.job.eval_steps[-1], policy)

    def rows(self) -> tuple[list[Row], list[Row]]:
        """All scores, and all metrics."""
        scores, metrics = (
            [row for rows in by_run.values() for row in rows]
            for by_run in (self._scores, self._metrics)
        )
        return scores, metrics

    def result(self) -> Result:
        describe = functools.partial(record.describe, self._experiment)
        return Result(*self.rows(), self._policies, self.path, describe)

    def _keep(self, run: RunKey, step: int, policy: Policy) -> Callable[[], Policy]:
        return lambda: policy


def history_rows(
    group: Group, history: History, first: int = 0
) -> Iterator[tuple[RunKey, Row, Row]]:
    """Each run's score and any metrics, at every evaluation from the `first` on."""
    for k in range(first, len(history.scores)):
        for i, run in enumerate(group.runs):
            key = dict(zip(RUN_COLUMNS, run, strict=True)) | {"step": group.job.eval_steps[k]}
            metrics = {name: values[i] for name, values in history.metrics[k].items()}
            played = {EVAL_PREFIX + name: means[i] for name, means in history.episodes[k].items()}
            yield run, key | {"score": history.scores[k][i]}, metrics and key | metrics | played
