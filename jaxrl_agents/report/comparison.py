"""Scores from run folders and score files, merged and checked."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.stats import Estimate, aggregate
from jaxrl_agents.storage.folder import RUN_COLUMNS, RunFolder
from jaxrl_agents.storage.tables import SCORE_COLUMNS, read_table
from jaxrl_envs.core.errors import InputError

RESAMPLES = 10_000
_FEW_RUNS = 10


@dataclass
class Comparison:
    """Every algorithm on every task. A run's final score is its last.

    Attributes:
        random_play, ranges, score_names: by task, where a run folder gives them.
        untuned: the algorithm and task of each cell that did not start from a preset.
    """

    scores: pd.DataFrame
    metrics: pd.DataFrame
    random_play: dict[str, float] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    score_names: dict[str, str] = field(default_factory=dict)
    untuned: set[tuple[str, str]] = field(default_factory=set)
    unfinished: list[str] = field(default_factory=list)

    @property
    def algorithms(self) -> list[str]:
        return list(self.scores["algorithm"].unique())

    @property
    def tasks(self) -> list[str]:
        return list(self.scores["task"].unique())

    @property
    def normalized(self) -> bool:
        return all(task in self.ranges for task in self.tasks)

    @functools.cached_property
    def final(self) -> pd.DataFrame:
        return self.scores.loc[self.scores.groupby(RUN_COLUMNS)["step"].idxmax()]

    @functools.cached_property
    def aggregates(self) -> dict[str, dict[str, Estimate]]:
        """By algorithm and statistic, over all tasks."""
        return {
            algorithm: aggregate(
                {
                    task: self._scale(task, self.runs(algorithm, task))
                    for task in sorted(self.tasks)
                },
                resamples=RESAMPLES,
            )
            for algorithm in self.algorithms
        }

    @functools.cached_property
    def by_task(self) -> dict[str, dict[str, Estimate]]:
        """The IQM of the raw scores, by task and algorithm."""
        return {
            task: {
                algorithm: aggregate({task: self.runs(algorithm, task)}, resamples=RESAMPLES)["iqm"]
                for algorithm in self.algorithms
            }
            for task in self.tasks
        }

    def runs(self, algorithm: str, task: str) -> np.ndarray:
        """The final score of each seed."""
        return self._cells[algorithm, task]

    def notes(self) -> list[str]:
        """What a reader must know to interpret the aggregates."""
        if self.normalized:
            notes = ["Aggregates map each environment's stated score range to 0 and 1."]
        else:
            missing = _some(task for task in self.tasks if task not in self.ranges)
            notes = [
                f"Aggregates are of the scores as given, as no range is stated for {missing}. "
                f"They assume one scale for all tasks, on which 1 is optimal."
            ]
        if (fewest := min(map(len, self._cells.values()))) == 1:
            notes.append(
                "With one run of a task, the interval leaves out its variation altogether."
            )
        elif fewest < _FEW_RUNS:
            notes.append(
                f"With {fewest} runs, a 95% interval covers the truth less often than that."
            )
        budgets = self.final.groupby("task", sort=False)["step"].nunique()
        if uneven := list(budgets.index[budgets > 1]):
            notes.append(f"Runs end at different steps on {_some(uneven)}.")
        if self.unfinished:
            notes.append(f"Not finished: {_some(self.unfinished)}.")
        return notes

    @functools.cached_property
    def _cells(self) -> dict[Any, np.ndarray]:
        cells = self.final.groupby(["algorithm", "task"])["score"]
        return {key: scores.to_numpy() for key, scores in cells}

    def _scale(self, task: str, scores: np.ndarray) -> np.ndarray:
        low, high = self.ranges[task] if self.normalized else (0, 1)
        return (scores - low) / (high - low)


def load_comparison(paths: Sequence[Path]) -> Comparison:
    """Merges run folders and CSV files with the columns of `scores.csv`."""
    tables = [read_table(RunFolder(p).scores if p.is_dir() else p, SCORE_COLUMNS) for p in paths]
    scores = pd.concat([table[SCORE_COLUMNS] for table in tables], ignore_index=True)
    folders = [RunFolder(path) for path in paths if RunFolder(path).experiment.is_file()]
    logs = [read_table(f.metrics, [*RUN_COLUMNS, "step"]) for f in folders if f.metrics.exists()]
    comparison = Comparison(scores, pd.concat(logs) if logs else pd.DataFrame())
    definitions: dict[str, Any] = {}
    for folder in folders:
        _add_folder(comparison, folder, definitions)
    _check(scores)
    return comparison


def _add_folder(comparison: Comparison, folder: RunFolder, definitions: dict[str, Any]) -> None:
    document = folder.read_experiment()
    record = document["record"]
    reached = comparison.final.groupby(["algorithm", "task"])["step"].min()
    for task, entry in document["envs"].items():
        definition = {key: entry[key] for key in ("env", "settings", "wrappers", "score")}
        definition["version"] = record["env_versions"][task]
        cells = {f"{label} on {task}": agent for label, agent in entry["algorithms"].items()}
        for name, settings in {f"The task {task}": definition, **cells}.items():
            first = definitions.setdefault(name, settings)
            if changed := [key for key in first if first[key] != settings.get(key)]:
                raise InputError(
                    f"{name} has another {changed[0]} in {folder.path}. "
                    f"To compare the two, give them different labels in an experiment file."
                )
        comparison.score_names[task] = entry["score"]
        if score_range := record["score_ranges"][task]:
            comparison.ranges[task] = tuple(score_range)
        comparison.unfinished += [
            f"{algorithm} on {task}"
            for algorithm in entry["algorithms"]
            if reached.get((algorithm, task), -1) < entry["steps"]
        ]
    comparison.untuned.update(map(tuple, record["untuned"]))
    if folder.random_play.exists():
        table = read_table(folder.random_play, ["task", "score"])
        comparison.random_play.update(zip(table["task"], table["score"], strict=True))


def _check(scores: pd.DataFrame) -> None:
    def name(rows: pd.DataFrame) -> str:
        return _some(f"{a} on {t}, seed {s}, step {n}" for a, t, s, n, _ in rows.to_numpy())

    if scores.empty:
        raise InputError("There are no scores yet.")
    if (unnamed := (scores[["algorithm", "task"]] == "").any(axis=1)).any():
        raise InputError(f"Rows without an algorithm or a task: {name(scores[unnamed])}.")
    if (broken := ~np.isfinite(scores["score"])).any():
        raise InputError(f"Scores that are empty or not finite: {name(scores[broken])}.")
    if (repeated := scores.duplicated([*RUN_COLUMNS, "step"])).any():
        raise InputError(f"Scores that are given twice: {name(scores[repeated])}.")
    counts = pd.crosstab(scores["algorithm"], scores["task"])
    if missing := [f"{a} on {t}" for a in counts.index for t in counts if not counts[t][a]]:
        raise InputError(f"Every algorithm needs every task. No scores for {_some(missing)}.")


def _some(items: Iterable[str], most: int = 5) -> str:
    names = list(items)
    return "; ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
