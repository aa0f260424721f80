"""`compare`, and the `Report` that it returns."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report import guidance, markup, scaling
from jaxrl_agents.report.comparison import Comparison
from jaxrl_agents.report.merging import merge
from jaxrl_agents.report.readers import read_source
from jaxrl_agents.report.tables import CURVE_TABLES, TABLES, Table
from jaxrl_agents.stats import Estimate, Verdict
from jaxrl_agents.storage.files import write_text
from jaxrl_envs.core.errors import InputError, unknown

MAX_RESAMPLES = 1_000_000
_MOST_PRINTED_ROWS = 40


def compare(
    *inputs: Any,
    low: Any = None,
    high: Any = None,
    normalize: str | None = None,
    tasks: str | Sequence[str] | None = None,
    algorithms: str | Sequence[str] | None = None,
    at_step: float | None = None,
    last: int | None = None,
    score: str | None = None,
    width: float | None = None,
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> "Report":
    """Merges and checks scores, as `jaxrl report` does.

    Args:
        inputs: run folders, score files, results of training, DataFrames, or mappings from each
            algorithm to its scores (an array [runs, tasks], or each task's runs).
        low, high: the scores that count as 0 and as 1: an input, a mapping by task, or a number.
        normalize: "reference", "stated", "observed" or "none". By default the references if there
            are any, or else the environments' stated ranges if every task has one.
        tasks, algorithms: the only ones to keep, in this order.
        at_step: ignore what happens after this step.
        last: a run's final score is the mean of this many last scores.
        score: the column or metric to take, with a minus if lower is better.
        width: of the IQM's interval, for the estimate of the seeds needed.
    """
    for name, fine, wanted in (
        ("confidence", 0 < confidence < 1, "between 0 and 1"),
        ("resamples", 1 <= resamples <= MAX_RESAMPLES, f"from 1 to {MAX_RESAMPLES:,}"),
        ("seed", seed >= 0, "at least 0"),
        ("last", last is None or last >= 1, "at least 1"),
        ("width", width is None or 1e-100 < width < math.inf, "above 0"),
        ("at_step", at_step is None or 0 <= at_step < math.inf, "at least 0"),
    ):
        if not fine:
            raise InputError(f"{name} must be {wanted}.")
    runs = merge([read_source(item, score) for item in inputs], algorithms, tasks, at_step, last)
    scale = scaling.choose_scale(runs, normalize, low, high)
    return Report(
        Comparison(scaling.to_raw(runs, scale), scale, confidence, resamples, seed, width)
    )


class Report:
    """Statistics, tables and figures of a comparison. `compare` makes one."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    @property
    def scores(self) -> dict[str, dict[str, np.ndarray]]:
        """The normalised final scores by algorithm and task, as `stats` takes them."""
        return self._comparison.normalized

    @property
    def normalization(self) -> str:
        """The method that was used: "reference", "stated", "observed" or "none"."""
        return self._comparison.scale.method

    @property
    def aggregates(self) -> dict[str, dict[str, Estimate]]:
        """Each algorithm's `iqm`, `median`, `mean` and `optimality_gap`."""
        return self._comparison.aggregates

    @property
    def verdicts(self) -> list[Verdict]:
        return self._comparison.verdicts

    @property
    def seeds_needed(self) -> dict[str, int | None]:
        """Runs per task for the wanted width, or None where the runs show no spread to go by."""
        return self._comparison.seeds_needed

    @property
    def notes(self) -> list[str]:
        """How the scores were read, chosen and normalised."""
        return guidance.notes(self._comparison)

    @property
    def warnings(self) -> list[str]:
        """Why the figures may mislead."""
        return guidance.warnings(self._comparison)

    def table(self, name: str) -> pd.DataFrame:
        """One of the tables, with all digits."""
        return self._table(name).frame()

    def markdown(self, name: str) -> str:
        return markup.markdown(self._table(name))

    def latex(self, name: str) -> str:
        """A `tabular` that needs the booktabs package."""
        return markup.latex(self._table(name))

    def plot(self, name: str, ax: Any = None, *, panel: str | None = None) -> Any:
        """Draws one of the figures, and returns its `Axes`, or a list if it has several panels.

        Args:
            ax: where to draw; by default a new pyplot figure. Several panels take as many axes,
                or divide the place of one.
            panel: the only one to draw: a statistic of "aggregates", or a task of "curves".
        """
        from jaxrl_agents.report import canvas  # Matplotlib is slow to import.
        from jaxrl_agents.report.figures import FIGURES

        if name not in FIGURES:
            raise unknown("figure", name, FIGURES)
        plot = FIGURES[name](self._comparison)
        if not plot.panels:
            raise InputError(f"These scores have no {name}: {_NEEDS[name]}.")
        if panel is not None:
            if panel not in plot.panels:
                raise unknown(f"panel of {name}", panel, plot.panels)
            plot = dataclasses.replace(plot, panels={panel: plot.panels[panel]})
        if ax is None:
            from matplotlib import pyplot

            axes = canvas.compose(plot, pyplot.figure).axes
        else:
            canvas.draw(plot, axes := canvas.divide(plot, ax))
        return axes if len(axes) > 1 else axes[0]

    def save(self, path: str | Path) -> None:
        """Writes one HTML page that needs nothing else."""
        from jaxrl_agents.report.page import page

        check_page_name(Path(path))
        write_text(page(self._comparison), Path(path))

    def export(self, folder: str | Path) -> None:
        """Writes each figure as PDF, SVG and PNG, and each table as CSV, Markdown and LaTeX."""
        from jaxrl_agents.report.page import export

        export(self._comparison, Path(folder))

    def __str__(self) -> str:
        comparison = self._comparison
        titles = {
            "tasks": "Raw final scores",
            "tuning": "Tuning, on other seeds",
            "aggregates": "All tasks",
            "pairs": "Pairs",
            "seeds": "Seeds needed",
        }
        if len(comparison.tasks) * len(comparison.algorithms) > _MOST_PRINTED_ROWS:
            del titles["tasks"]
        tables = {title: self._table(name, required=False) for name, title in titles.items()}
        parts = [f"{title}\n{markup.plain(table)}" for title, table in tables.items() if table.rows]
        lines = [f"Brackets are {100 * comparison.confidence:g}% bootstrap intervals.", *self.notes]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n\n".join([*parts, "\n".join(map(markup.printable, lines))])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from jaxrl_agents.report.page import summary

        return summary(self._comparison)

    def _table(self, name: str, required: bool = True) -> Table:
        tables = TABLES | CURVE_TABLES
        if name not in tables:
            raise unknown("table", name, tables)
        table = tables[name](self._comparison)
        if required and not table.rows:
            raise InputError(f"These scores have no {name}: {_NEEDS[name]}.")
        return table


def check_page_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is an HTML page, so its name must end in .html, not {path}. "
            f"--export writes figures and tables."
        )


_NEEDS = {
    **dict.fromkeys(["pairs", "ranks"], f"that takes 2 to {guidance.MOST_PAIRED} algorithms"),
    **dict.fromkeys(["curves", "sample_efficiency"], "that takes scores at several steps"),
    "ranges": "they are not normalised",
    "tuning": "that takes an experiment with `tune`",
}
