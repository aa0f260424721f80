"""The report's tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from jaxrl_agents.report.comparison import STATISTICS, Comparison
from jaxrl_agents.stats import Curve, Estimate
from jaxrl_agents.stats.results import format_numbers


@dataclass(frozen=True)
class Table:
    """A cell is text, a number, an `Estimate` or None. The first `labels` columns are text."""

    header: list[str]
    rows: list[list[Any]]
    labels: int = 1

    def texts(self) -> list[list[str]]:
        """The header and the rows, as they are shown."""
        return [self.header, *([_show(cell) for cell in row] for row in self.rows)]

    def frame(self) -> pd.DataFrame:
        """With all digits, and with three columns for an estimate."""
        names, columns = [], []
        for name, cells in zip(self.header, zip(*self.rows, strict=True), strict=True):
            if isinstance(cells[0], Estimate):
                names += [name, f"{name} low", f"{name} high"]
                columns += [[getattr(e, end) for e in cells] for end in ("value", "low", "high")]
            else:
                names.append(name)
                columns.append(list(cells))
        return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)


def aggregates(comparison: Comparison) -> Table:
    header = ["Algorithm", "Runs", *STATISTICS.values()]
    rows = [
        [algorithm, _runs(comparison, algorithm), *(estimates[name] for name in STATISTICS)]
        for algorithm, estimates in comparison.aggregates.items()
    ]
    return Table(header, rows)


def seeds(comparison: Comparison) -> Table:
    header = ["Algorithm", "Runs", "Width of the IQM's interval", f"Runs for {comparison.width:g}"]
    rows = []
    for algorithm, needed in comparison.seeds_needed.items():
        iqm = comparison.aggregates[algorithm]["iqm"]
        runs = _runs(comparison, algorithm)
        rows.append([algorithm, runs, iqm.high - iqm.low, "unknown" if needed is None else needed])
    return Table(header, rows)


def pairs(comparison: Comparison) -> Table:
    header = ["X", "Y", "Verdict", "P(X > Y)", "Corrected p"]
    rows = [
        [v.first, v.second, v.outcome, v.probability, _PValue(v.p_value)]
        for v in comparison.verdicts
    ]
    return Table(header, rows, labels=3)


def ranks(comparison: Comparison) -> Table:
    header = ["Algorithm", *(f"Rank {i + 1}" for i in range(len(comparison.ranks)))]
    return Table(header, [[name, *curve.estimates()] for name, curve in comparison.ranks.items()])


def means(comparison: Comparison) -> Table:
    """As papers print it: a row for each task, and a column for each algorithm."""
    by_task = comparison.by_task
    rows = [[task, *(by_task[a][task]["mean"] for a in by_task)] for task in comparison.tasks]
    return Table(["Task", *by_task], rows)


def tasks(comparison: Comparison) -> Table:
    """A row for each algorithm on each task."""
    steps = comparison.runs.final.groupby(["algorithm", "task"])["step"].max().dropna()
    rows = []
    for task in comparison.tasks:
        for algorithm in comparison.algorithms:
            facts = comparison.runs.cell_facts.get((algorithm, task))
            label = algorithm + (" (untuned)" if facts and not facts.tuned else "")
            found, step = comparison.by_task[algorithm][task], steps.get((algorithm, task))
            row = [task, label, len(comparison.raw[algorithm][task])]
            row += [step and round(step), found["iqm"], found["mean"], comparison.random_play(task)]
            rows.append(row)
    header = ["Task", "Algorithm", "Runs", "Steps", "IQM", "Mean", "Random play"]
    used = [i for i in range(len(header)) if any(row[i] is not None for row in rows)]
    return Table([header[i] for i in used], [[row[i] for i in used] for row in rows], labels=2)


def ranges(comparison: Comparison) -> Table:
    scale = comparison.scale
    rows = [[task, *map(float, scale.ranges[task])] for task in comparison.tasks]
    return Table(["Task", "Score at 0", "Score at 1"], [] if scale.method == "none" else rows)


def tuning(comparison: Comparison) -> Table:
    rows = []
    for (algorithm, task), facts in comparison.runs.cell_facts.items():
        if record := facts.tuning:
            choice = ", ".join(
                f"{name}={value}{' (edge)' if name in record['edges'] else ''}"
                for name, value in record["choice"].items()
            )
            tried, runs = len(record["scores"]), len(record["seeds"])
            rows.append([task, algorithm, choice, tried, runs, tried * runs * facts.steps])
    header = ["Task", "Algorithm", "Choice", "Settings tried", "Tuning seeds", "Tuning steps"]
    return Table(header, rows, labels=3)


def profiles(comparison: Comparison) -> Table:
    return _curves(comparison.profiles, "Threshold", "Share above")


def sample_efficiency(comparison: Comparison) -> Table:
    return _curves(comparison.sample_efficiency, step_axis(comparison).capitalize(), "IQM")


def step_axis(comparison: Comparison) -> str:
    return "steps" if comparison.budgets is None else "share of each task's steps"


TABLES: dict[str, Callable[[Comparison], Table]] = {
    table.__name__: table
    for table in (aggregates, seeds, pairs, ranks, means, tasks, ranges, tuning)
}
CURVE_TABLES = {table.__name__: table for table in (profiles, sample_efficiency)}
"""The points behind two figures. They are for replotting, not for print."""


class _PValue(float):
    pass


def _curves(curves: Mapping[str, Curve], x: str, y: str) -> Table:
    rows = [
        [name, float(position), estimate]
        for name, curve in curves.items()
        for position, estimate in zip(curve.x, curve.estimates(), strict=True)
    ]
    return Table(["Algorithm", x, y], rows)


def _runs(comparison: Comparison, algorithm: str) -> int | str:
    counts = sorted(map(len, comparison.raw[algorithm].values()))
    return counts[0] if counts[0] == counts[-1] else f"{counts[0]} to {counts[-1]}"


def _show(cell: Any) -> str:
    if isinstance(cell, _PValue):
        return "< 0.001" if cell < 0.001 else f"{cell:.3f}"
    if isinstance(cell, float):
        return format_numbers(cell)[0]
    return f"{cell:,}" if isinstance(cell, int) else "" if cell is None else str(cell)
