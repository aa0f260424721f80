"""What one input contributes to a comparison."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class Request:
    """What to read from an input.

    Attributes:
        name: the input, in messages.
        label: the algorithm, where the input names none.
        score: the column or metric to take, where the user chose one.
        columns: what a wide table's columns stand for, where the user said so.
    """

    name: str
    label: str = "scores"
    score: str | None = None
    columns: str | None = None


@dataclass(frozen=True)
class TaskFacts:
    """What an input knows of a task. Two must agree where their definitions overlap."""

    definition: Mapping[str, Any] = field(default_factory=dict)
    stated_range: tuple[float, float] | None = None
    random_play: float | None = None


@dataclass(frozen=True)
class CellFacts:
    """What a run folder knows of an algorithm on a task.

    Attributes:
        steps: the budget.
        tuned: whether the settings come from a preset or from tuning.
        tuning: how `tune` chose them, as `experiment.yaml` records it.
    """

    settings: Mapping[str, Any]
    steps: int
    tuned: bool
    tuning: Mapping[str, Any] | None


@dataclass(frozen=True)
class Source:
    """Scores and what is known about them.

    Attributes:
        scores: `algorithm`, `task` and `seed` as text, then `step` and `score`. A row without a
            step is a run's final score. The index is each row's number in the input.
        row: what that number counts, such as "line", or None where it would not help a reader.
        column: the name that the input gives the score.
        normalized: whether the scores are on the normalised scale already.
    """

    name: str
    scores: pd.DataFrame
    row: str | None = None
    column: str = "score"
    normalized: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    tasks: Mapping[str, TaskFacts] = field(default_factory=dict)
    cells: Mapping[tuple[str, str], CellFacts] = field(default_factory=dict)
    metrics: pd.DataFrame = field(default_factory=pd.DataFrame)

    def labels(self, column: str) -> list[str]:
        return list(self.scores[column].unique())

    def negated(self) -> Self:
        """For a score of which less is better. What was known of its scale no longer holds."""
        return dataclasses.replace(
            self,
            scores=self.scores.assign(score=-self.scores["score"]),
            column=f"-{self.column}",
            tasks={task: TaskFacts(facts.definition) for task, facts in self.tasks.items()},
        )

    def renamed(self, *, algorithms: Mapping[str, str] = {}, tasks: Mapping[str, str] = {}) -> Self:
        def rename(table: pd.DataFrame) -> pd.DataFrame:
            names = {"algorithm": algorithms, "task": tasks} if len(table) else {}
            return table.assign(
                **{c: table[c].map(n).fillna(table[c]) for c, n in names.items() if n}
            )

        return dataclasses.replace(
            self,
            scores=rename(self.scores),
            metrics=rename(self.metrics),
            tasks={tasks.get(task, task): facts for task, facts in self.tasks.items()},
            cells={(algorithms.get(a, a), tasks.get(t, t)): f for (a, t), f in self.cells.items()},
        )
