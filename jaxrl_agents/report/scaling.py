"""The scores that count as 0 and as 1 on each task."""

import dataclasses
import numbers
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report import labels
from jaxrl_agents.report.merging import Merged, describe_match, merge
from jaxrl_agents.report.readers import read_source
from jaxrl_envs.core.errors import InputError, some, unknown

METHODS = ("reference", "stated", "observed", "none")


@dataclass(frozen=True)
class Scale:
    """One of `METHODS`, with each task's low and high score, and `notes` that describe it."""

    method: str
    ranges: Mapping[str, tuple[float, float]]
    notes: list[str]

    def apply(self, task: str, scores: np.ndarray) -> np.ndarray:
        low, high = self.ranges[task]
        return (scores - low) / (high - low)


def choose_scale(merged: Merged, method: str | None, low: Any, high: Any) -> Scale:
    """By default the references if there are any, or else the stated ranges if all have one."""
    facts, tasks = merged.task_facts, merged.tasks
    stated = {t: found for t in tasks if t in facts and (found := facts[t].stated_range)}
    referenced = low is not None or high is not None
    if method is None:
        method = "reference" if referenced else "stated" if len(stated) == len(tasks) else "none"
    if method not in METHODS:
        raise unknown("normalisation", method, METHODS)
    if referenced and method != "reference":
        raise InputError(f"--low and --high do not go with --normalize {method}.")
    if referenced and all(source.column.startswith("-") for source in merged.sources):
        raise InputError(
            "--low and --high already say which way is better. Drop the score's minus."
        )
    if method == "reference":
        scale = _from_references(tasks, low, high)
    elif method == "stated":
        if missing := [task for task in tasks if task not in stated]:
            raise InputError(f"No range is stated for {some(missing)}. Give --low and --high.")
        scale = Scale(method, stated, ["Scores are normalised by each environment's stated range."])
    elif method == "observed":
        seen = merged.scores.groupby("task")["score"]
        lows, highs = seen.min(), seen.max()
        note = (
            "Scores are normalised by the observed range: each task's lowest and highest score of "
            "any run at any step. Adding an algorithm can change them all."
        )
        scale = Scale(method, {t: (lows[t], highs[t]) for t in tasks}, [note])
    else:
        note = (
            "Scores are used as given, without normalising. The optimality gap takes 1 as optimal."
        )
        scale = Scale(method, dict.fromkeys(tasks, (0.0, 1.0)), [note])
    if flat := [f"{task} ({a:g} to {b:g})" for task, (a, b) in scale.ranges.items() if a == b]:
        raise InputError(f"The {method} range is zero, so it cannot normalise, on {some(flat)}.")
    return scale


def to_raw(merged: Merged, scale: Scale) -> Merged:
    """Takes scores that came normalised back to the references' scale, so that all are alike."""
    normalized = [i for i, source in enumerate(merged.sources) if source.normalized]
    if scale.method != "reference" or not normalized:
        return merged

    def convert(table: pd.DataFrame) -> pd.DataFrame:
        low, high = np.array([scale.ranges[task] for task in table["task"]]).T
        raw = low + table["score"] * (high - low)
        return table.assign(score=raw.where(table["source"].isin(normalized), table["score"]))

    return dataclasses.replace(merged, scores=convert(merged.scores), final=convert(merged.final))


def _from_references(tasks: list[str], low: Any, high: Any) -> Scale:
    if low is None or high is None:
        raise InputError("Normalising by references needs both --low and --high.")
    notes: list[str] = []
    (zero, lows), (one, highs) = (_reference(given, tasks, notes) for given in (low, high))
    notes.insert(0, f"Scores are normalised by references: 0 is {zero}, and 1 is {one}.")
    if reversed_tasks := [task for task in tasks if highs[task] < lows[task]]:
        notes.append(
            f"Lower scores count as better on {some(reversed_tasks)}, as high is below low."
        )
    return Scale("reference", {task: (lows[task], highs[task]) for task in tasks}, notes)


def _reference(given: Any, tasks: list[str], notes: list[str]) -> tuple[str, dict[str, float]]:
    """Its name, and its mean final score on each task."""
    name = str(given) if isinstance(given, str | os.PathLike | numbers.Real) else "as given"
    if isinstance(given, numbers.Real) or re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", name):
        given = dict.fromkeys(tasks, given)
    elif isinstance(given, pd.Series):
        given = given.to_dict()
    elif isinstance(given, list | tuple | np.ndarray):
        given = dict(enumerate(given))
    source = read_source(given)
    if len(algorithms := source.labels("algorithm")) > 1:
        raise InputError(
            f"A reference has one score for each task, but {source.name} has {some(algorithms)}. "
            f"For a column, write {source.name}:score={algorithms[0]}."
        )
    if names := labels.match_tasks(source.labels("task"), tasks):
        source = source.renamed(tasks=names)
        notes.append(describe_match(source.name, names))
    known = set(source.labels("task"))
    if missing := [task for task in tasks if task not in known]:
        raise InputError(f"There is no reference ({name}) for {some(missing)}.")
    means = merge([source], None, tasks, None, None).final.groupby("task")["score"].mean()
    return name, {task: float(means[task]) for task in tasks}
