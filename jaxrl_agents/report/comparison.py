"""The statistics of merged runs, each computed when it is first needed."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents import stats
from jaxrl_agents.report import curves
from jaxrl_agents.report.merging import Merged
from jaxrl_agents.report.scaling import Scale
from jaxrl_agents.stats import Curve, Estimate, Verdict
from jaxrl_agents.stats.aggregates import seeds_for

STATISTICS = {"iqm": "IQM", "median": "Median", "mean": "Mean", "optimality_gap": "Optimality gap"}
MOST_PAIRED = 20
"""Pairs and ranks are left out for more algorithms than this."""

_CURVE_RESAMPLES = 2_000
_RANK_RESAMPLES = 1_000
_THRESHOLDS = 101
_SAME_BUDGET = 0.8


@dataclass(frozen=True)
class Comparison:
    """Statistics across tasks are of normalised scores, and those of one task of raw ones."""

    runs: Merged
    scale: Scale
    confidence: float
    resamples: int
    seed: int
    wanted_width: float | None

    @property
    def algorithms(self) -> list[str]:
        return self.runs.algorithms

    @property
    def tasks(self) -> list[str]:
        return self.runs.tasks

    @property
    def paired(self) -> bool:
        return 1 < len(self.algorithms) <= MOST_PAIRED

    @property
    def curve_resamples(self) -> int:
        return min(self.resamples, _CURVE_RESAMPLES)

    @property
    def rank_resamples(self) -> int:
        return min(self.resamples, _RANK_RESAMPLES)

    @functools.cached_property
    def raw(self) -> dict[str, dict[str, np.ndarray]]:
        """The final scores, by algorithm and task."""
        final = self.runs.final
        rows, scores = final.groupby(["algorithm", "task"]).indices, final["score"].to_numpy()
        return {a: {t: scores[rows[a, t]] for t in self.tasks} for a in self.algorithms}

    @functools.cached_property
    def normalized(self) -> dict[str, dict[str, np.ndarray]]:
        return {algorithm: self._scaled(scores) for algorithm, scores in self.raw.items()}

    @functools.cached_property
    def aggregates(self) -> dict[str, dict[str, Estimate]]:
        return {a: stats.aggregate(s, **self._options()) for a, s in self.normalized.items()}

    @functools.cached_property
    def by_task(self) -> dict[str, dict[str, dict[str, Estimate]]]:
        """By algorithm, task and statistic."""
        return {
            algorithm: {t: stats.aggregate({t: x}, **self._options()) for t, x in scores.items()}
            for algorithm, scores in self.raw.items()
        }

    @functools.cached_property
    def verdicts(self) -> list[Verdict]:
        return stats.verdicts(self.normalized, **self._options()) if self.paired else []

    @functools.cached_property
    def ranks(self) -> dict[str, Curve]:
        options = self._options(self.rank_resamples)
        return stats.rank_distribution(self.normalized, **options) if self.paired else {}

    @functools.cached_property
    def profiles(self) -> dict[str, Curve]:
        # A few far scores must not squeeze all the others into a corner.
        pooled = [np.concatenate(list(scores.values())) for scores in self.normalized.values()]
        low = min(np.quantile(scores, 0.02, method="lower") for scores in pooled)
        high = max(np.quantile(scores, 0.9, method="higher") for scores in pooled)
        margin = (high - low) / 25 or 0.5
        thresholds = np.linspace(low - margin, high + margin, _THRESHOLDS)
        options = self._options(self.curve_resamples)
        return {
            algorithm: stats.performance_profile(scores, thresholds, **options)
            for algorithm, scores in self.normalized.items()
        }

    @functools.cached_property
    def width(self) -> float:
        """By default about a twentieth of the scale."""
        if self.wanted_width is not None:
            return self.wanted_width
        spread = self.runs.final["score"].abs().max() if self.scale.method == "none" else 1
        return float(f"{(spread or 1) / 20:.1g}")

    @functools.cached_property
    def seeds_needed(self) -> dict[str, int | None]:
        """For an IQM interval of that width. None where the runs show no spread to go by."""
        needed: dict[str, int | None] = {}
        for algorithm, scores in self.raw.items():
            sizes, iqm = list(map(len, scores.values())), self.aggregates[algorithm]["iqm"]
            known = min(sizes) > 1 and iqm.high > iqm.low
            needed[algorithm] = seeds_for(iqm, sizes, self.width) if known else None
        return needed

    @functools.cached_property
    def points(self) -> dict[tuple[str, str], list[curves.Points]]:
        """The runs' curves, for each algorithm and task whose runs all have one."""
        table = self.runs.scores.dropna(subset="step").sort_values("step")
        steps, scores = table["step"].to_numpy(), table["score"].to_numpy()
        found: dict[tuple[str, str], list[curves.Points]] = {}
        runs: Any = table.groupby(["algorithm", "task", "seed"]).indices
        for (algorithm, task, _), rows in runs.items():
            found.setdefault((algorithm, task), []).append((steps[rows], scores[rows]))
        return {
            (a, t): runs
            for (a, t), runs in found.items()
            if len(runs) == len(self.raw[a][t]) and any(len(steps) > 1 for steps, _ in runs)
        }

    @functools.cached_property
    def learning_curves(self) -> dict[tuple[str, str], tuple[Curve, np.ndarray]]:
        """The IQM on one task, and the runs [runs, steps] behind it."""
        found = {}
        for key, runs in self.points.items():
            grid = curves.common_grid(runs)
            scores, options = curves.on_grid(runs, grid), self._options(self.curve_resamples)
            found[key] = stats.sample_efficiency({key: scores}, grid, **options), scores
        return found

    @functools.cached_property
    def budgets(self) -> dict[str, float] | None:
        """Each task's last step, or None if they are alike enough to share an axis of steps."""
        ends = self.runs.final.groupby("task")["step"].max()
        return None if ends.min() >= _SAME_BUDGET * ends.max() else dict(ends.items())  # type: ignore[arg-type]

    @functools.cached_property
    def sample_efficiency(self) -> dict[str, Curve]:
        """The IQM over all tasks, by step or by the share of each task's budget."""
        found = {}
        for algorithm in self.algorithms:
            if not all((algorithm, task) in self.points for task in self.tasks):
                continue
            runs = {task: self.points[algorithm, task] for task in self.tasks}
            if (budgets := self.budgets) is not None:
                runs = {t: [((x / budgets[t]).round(4), y) for x, y in runs[t]] for t in runs}
            grid = curves.common_grid([run for task in runs.values() for run in task])
            scores = self._scaled({task: curves.on_grid(runs[task], grid) for task in runs})
            options = self._options(self.curve_resamples)
            found[algorithm] = stats.sample_efficiency(scores, grid, **options)
        return found

    @functools.cached_property
    def metrics(self) -> dict[str, pd.DataFrame]:
        """The training diagnostics of each task that has any."""
        tables = [source.metrics for source in self.runs.sources if len(source.metrics)]
        if not tables:
            return {}
        table = pd.concat(tables)
        by_task = dict(iter(table[table["algorithm"].isin(self.algorithms)].groupby("task")))
        return {t: by_task[t].dropna(axis=1, how="all") for t in self.tasks if t in by_task}

    def score_name(self, task: str) -> str:
        facts = self.runs.task_facts.get(task)
        return facts.definition.get("score", "score") if facts else "score"

    def random_play(self, task: str) -> float | None:
        facts = self.runs.task_facts.get(task)
        return facts.random_play if facts else None

    def _scaled(self, scores: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {task: self.scale.apply(task, values) for task, values in scores.items()}

    def _options(self, resamples: int | None = None) -> dict[str, Any]:
        resamples = resamples or self.resamples
        return {"confidence": self.confidence, "resamples": resamples, "seed": self.seed}
