"""Keeps an experiment's results in memory. `FolderStore` also writes them down."""

from collections.abc import Callable, Sequence
from pathlib import Path

from jaxrl_agents.experiments.result import Result, Row, RunKey
from jaxrl_agents.experiments.spec import Experiment, Group
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_agents.training.mesh import Layout
from jaxrl_agents.training.trainer import Trainer
from jaxrl_envs.core.policy import Policy


class Store:
    """Rows by run, in the experiment's order."""

    path: Path | None = None

    def __init__(self, experiment: Experiment, layouts: Sequence[Layout]) -> None:
        self.layouts = layouts
        runs = [(*cell.key, seed) for cell in experiment.cells for seed in experiment.seeds]
        self._scores: dict[RunKey, list[Row]] = {run: [] for run in runs}
        self._metrics: dict[RunKey, list[Row]] = {run: [] for run in runs}
        self._policies: dict[RunKey, Callable[[], Policy]] = {}

    def finished(self, group: Group) -> bool:
        return all(run in self._policies for run in group.runs)

    def resume(self, group: Group, trainer: Trainer) -> None:
        """Moves a new trainer to where the group stopped."""

    def save(self, group: Group, trainer: Trainer) -> None:
        history, steps = trainer.history, group.job.eval_steps
        for i, run in enumerate(group.runs):
            key = dict(zip(RUN_COLUMNS, run, strict=True))
            self._scores[run] = [
                {**key, "step": step, "score": scores[i]}
                for step, scores in zip(steps, history.scores, strict=False)
            ]
            self._metrics[run] = [
                {**key, "step": step, **{name: values[i] for name, values in metrics.items()}}
                for step, metrics in zip(steps, history.metrics, strict=False)
                if metrics
            ]
        if trainer.finished:
            for run, policy in zip(group.runs, trainer.policies(), strict=True):
                self._policies[run] = self._keep(run, steps[-1], policy)

    def result(self) -> Result:
        scores, metrics = (
            [row for rows in by_run.values() for row in rows]
            for by_run in (self._scores, self._metrics)
        )
        return Result(scores, metrics, self._policies, self.path)

    def _keep(self, run: RunKey, step: int, policy: Policy) -> Callable[[], Policy]:
        return lambda: policy
