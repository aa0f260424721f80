"""The report's figures, as SVG."""

import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from jaxrl_agents.report.comparison import Comparison
from jaxrl_agents.report.summary import STATISTICS
from jaxrl_agents.stats import aggregate
from jaxrl_agents.storage.folder import RUN_COLUMNS

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_RANDOM: dict[str, Any] = {"color": "#666666", "linestyle": (0, (1, 2)), "linewidth": 1.2}
_WIDTH = 10.0
_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "svg.hashsalt": "jaxrl",
    "text.parse_math": False,
}
styled = matplotlib.rc_context(_STYLE)


@styled
def aggregates_figure(comparison: Comparison) -> str:
    algorithms = comparison.algorithms
    figure = Figure((_WIDTH, 0.8 + 0.32 * len(algorithms)), layout="constrained")
    panels = figure.subplots(1, len(STATISTICS), sharey=True)
    for ax, (name, title) in zip(panels, STATISTICS.items(), strict=True):
        for row, algorithm in enumerate(algorithms):
            estimate, color = comparison.aggregates[algorithm][name], _line(row)["color"]
            ax.barh(row, estimate.high - estimate.low, 0.6, estimate.low, color=color, alpha=0.6)
            ax.vlines(estimate.value, row - 0.3, row + 0.3, color="black")
        ax.use_sticky_edges = False
        ax.set_title(title)
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.set_yticks(range(len(algorithms)), algorithms)
    panels[0].invert_yaxis()
    return _svg(figure)


@styled
def curves_figure(comparison: Comparison) -> str:
    """Each task's IQM with its interval, over a thin line for every seed."""
    figure, panels = _panels(comparison.tasks, columns=3, height=2.7)
    for ax, task in zip(panels, comparison.tasks, strict=True):
        scores = comparison.scores[comparison.scores["task"] == task]
        for i, algorithm in enumerate(comparison.algorithms):
            runs = scores[scores["algorithm"] == algorithm]
            _seed_lines(ax, runs, "score", i, alpha=0.3)
            # Only where all seeds have a score, so that the curve's runs never change.
            common = runs.pivot(index="step", columns="seed", values="score").dropna()
            points = [aggregate(row[:, None], resamples=2000)["iqm"] for row in common.to_numpy()]
            low, high = [p.low for p in points], [p.high for p in points]
            ax.fill_between(common.index, low, high, color=_line(i)["color"], alpha=0.15, lw=0)
            marker = "o" if len(points) == 1 else None
            ax.plot(common.index, [p.value for p in points], lw=2, marker=marker, **_line(i))
        if task in comparison.random_play:
            ax.axhline(comparison.random_play[task], **_RANDOM)
        ax.set_ylabel(comparison.score_names.get(task, "score"))
    _legend(figure, comparison.algorithms, random=bool(comparison.random_play))
    return _svg(figure)


@styled
def diagnostics_figure(comparison: Comparison, task: str) -> str:
    """Every seed's training metrics on one task."""
    metrics = comparison.metrics[comparison.metrics["task"] == task].dropna(axis=1, how="all")
    names = [name for name in metrics.columns if name not in (*RUN_COLUMNS, "step")]
    figure, panels = _panels(names, columns=4, height=1.9)
    for ax, name in zip(panels, names, strict=True):
        for i, algorithm in enumerate(comparison.algorithms):
            _seed_lines(ax, metrics[metrics["algorithm"] == algorithm], name, i, alpha=0.7)
    _legend(figure, comparison.algorithms, random=False)
    return _svg(figure)


def _line(index: int) -> dict[str, Any]:
    dashes = _DASHES[index // len(_COLORS) % len(_DASHES)]
    return {"color": _COLORS[index % len(_COLORS)], "linestyle": dashes}


def _seed_lines(ax: Axes, runs: pd.DataFrame, column: str, index: int, alpha: float) -> None:
    finite = runs[np.isfinite(runs[column])].sort_values("step")
    lines = [run[["step", column]].to_numpy() for _, run in finite.groupby("seed")]
    ax.add_collection(LineCollection(lines, linewidth=0.7, alpha=alpha, **_line(index)))
    ax.autoscale_view()


def _panels(titles: Sequence[str], columns: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(columns, max(2, len(titles)))
    rows = math.ceil(len(titles) / columns)
    figure = Figure((_WIDTH, 0.4 + height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, i + 1, title=t) for i, t in enumerate(titles)]
    for ax in panels:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    for ax in panels[-columns:]:
        ax.set_xlabel("steps")
    return figure, panels


def _legend(figure: Figure, algorithms: Sequence[str], random: bool) -> None:
    handles = [Line2D([], [], lw=2, **_line(i)) for i in range(len(algorithms))]
    labels = list(algorithms)
    if random:
        handles, labels = [*handles, Line2D([], [], **_RANDOM)], [*labels, "random play"]
    columns = max(1, min(6, 120 // (max(map(len, labels)) + 8)))
    figure.set_figheight(figure.get_figheight() + 0.2 * (len(labels) // columns))
    figure.legend(handles, labels, loc="outside upper left", ncols=columns, frameon=False)


def _svg(figure: Figure) -> str:
    buffer = io.StringIO()
    figure.savefig(
        buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
    )
    return buffer.getvalue()
