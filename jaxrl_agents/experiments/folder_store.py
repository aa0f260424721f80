"""Keeps an experiment in a run folder, from which it resumes."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import pandas as pd
import yaml

from jaxrl_agents.experiments import record
from jaxrl_agents.experiments.policy_file import read_policy, save_policy
from jaxrl_agents.experiments.result import RunKey
from jaxrl_agents.experiments.spec import Experiment, Group
from jaxrl_agents.experiments.store import Store
from jaxrl_agents.storage.files import write_whole
from jaxrl_agents.storage.folder import RUN_COLUMNS, RunFolder
from jaxrl_agents.storage.tables import SCORE_COLUMNS, read_table, write_table
from jaxrl_agents.training.checkpoints import restore_checkpoint, save_checkpoint
from jaxrl_agents.training.evaluation import evaluate
from jaxrl_agents.training.mesh import Layout
from jaxrl_agents.training.trainer import Trainer, episode_scores
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy, RandomPolicy

_RANDOM_EPISODES = 2048


class FolderStore(Store):
    """Refuses a folder that holds anything else. It writes nothing until a program has compiled."""

    def __init__(self, experiment: Experiment, layouts: Sequence[Layout], path: Path) -> None:
        super().__init__(experiment, layouts)
        self.path, self._folder = path, RunFolder(path)
        self._document = record.describe(experiment)
        self._classes = record.user_classes(experiment)
        if self._folder.experiment.exists():
            self._reopen(self._folder.read_experiment())
        else:
            _check_unused(path, tuned=any(cell.tuning for cell in experiment.cells))

    def resume(self, group: Group, trainer: Trainer) -> None:
        if not self._folder.experiment.exists():
            self._document["record"]["layouts"] = list(map(dataclasses.asdict, self.layouts))
            with write_whole(self._folder.experiment) as file:
                yaml.safe_dump(
                    self._document, file, encoding="utf-8", allow_unicode=True, sort_keys=False
                )
        restore_checkpoint(trainer, self._folder.checkpoints(*group.cells[0].key))

    def save(self, group: Group, trainer: Trainer) -> None:
        # The scores come last, so that a final score vouches for everything before it.
        save_checkpoint(trainer, self._folder.checkpoints(*group.cells[0].key))
        super().save(group, trainer)
        if trainer.finished:
            self._add_random_play(group)
        result = self.result()
        write_table(result.metrics, self._folder.metrics)
        write_table(result.scores, self._folder.scores)

    def _reopen(self, stored: dict[str, Any]) -> None:
        stored = record.with_defaults(stored, self._experiment)
        found = record.differences(record.identity(stored), record.identity(self._document))
        if differences := list(itertools.islice(found, 3)):
            raise InputError(
                f"{self.path} holds a different experiment: {'; '.join(differences)}. "
                f"Choose another folder."
            )
        # The layout changes the rounding, so the first one stays wherever it fits.
        layouts = [Layout(**layout) for layout in stored["record"]["layouts"]]
        self.layouts = [
            old if old.devices <= jax.device_count() else new
            for old, new in zip(layouts, self.layouts, strict=True)
        ]
        for path, required, rows in (
            (self._folder.scores, SCORE_COLUMNS, self._scores),
            (self._folder.metrics, [*RUN_COLUMNS, "step"], self._metrics),
        ):
            for row in read_table(path, required).to_dict("records") if path.exists() else ():
                run = (row["algorithm"], row["task"], row["seed"])
                rows.setdefault(run, []).append({str(name): x for name, x in row.items()})
        for group in self._experiment.groups:
            for run in group.runs:
                scored = len(self._scores[run]) == len(group.job.eval_steps)
                if scored and self._folder.policy(*run).exists():
                    self._policies[run] = self._loader(run)

    def _keep(self, run: RunKey, step: int, policy: Policy) -> Callable[[], Policy]:
        origin = dict(zip((*RUN_COLUMNS, "step"), (*run, step), strict=True))
        save_policy(policy, self._folder.policy(*run), origin)
        return super()._keep(run, step, policy)

    def _loader(self, run: RunKey) -> Callable[[], Policy]:
        return functools.partial(read_policy, self._folder.policy(*run), self._classes)

    def _add_random_play(self, group: Group) -> None:
        path = self._folder.random_play
        known = read_table(path, ["task", "score"]).to_numpy().tolist() if path.exists() else []
        scores = dict(known)
        for task in (cell.task for cell in group.cells if cell.task.name not in scores):
            episodes = evaluate(RandomPolicy.create(task.env), task.env, episodes=_RANDOM_EPISODES)
            scores[task.name] = episode_scores(episodes, task.score).mean(dtype=float)
        write_table(pd.DataFrame(list(scores.items()), columns=["task", "score"]), path)


def tuning_folder(path: Path) -> Path:
    """Where the run folder at `path` keeps its tuning, if it holds nothing that rules that out."""
    folder = RunFolder(path)
    if not folder.experiment.exists():
        _check_unused(path, tuned=True)
    elif not folder.read_experiment()["record"].get("tuning"):
        raise InputError(f"{path} holds an experiment without `tune`. Choose another folder.")
    return folder.tuning


def _check_unused(path: Path, tuned: bool) -> None:
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest.is_file():
        raise InputError(f"{nearest} is a file, so {path} cannot be a run folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write in {nearest}, so {path} cannot be a run folder.")
    if any(not (tuned and file == RunFolder(path).tuning) for file in path.glob("[!.]*")):
        raise InputError(f"{path} holds other files. Choose a new or empty folder.")
