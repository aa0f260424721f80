"""The report's figures. Colour is never the only cue: lines also differ in marks and dashes."""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from jaxrl_agents.report.canvas import Plot, short
from jaxrl_agents.report.comparison import STATISTICS, Comparison
from jaxrl_agents.report.tables import step_axis
from jaxrl_agents.stats import Curve, Estimate
from jaxrl_agents.storage.folder import RUN_COLUMNS

MOST_PANELS = 60

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKS = "os^DvP"
_DASHES = ("-", "--", "-.", ":")
_GREY = "#666666"
_GUIDE: dict[str, Any] = {"color": _GREY, "linestyle": (0, (1, 2)), "linewidth": 1.2}


def aggregates(comparison: Comparison) -> Plot:
    def panel(name: str, ax: Axes) -> None:
        estimates = [found[name] for found in comparison.aggregates.values()]
        colors = [style["color"] for style in _styles(comparison).values()]
        _intervals(ax, list(map(short, comparison.algorithms)), estimates, colors)
        ax.set(title=STATISTICS[name], xlabel=_score_axis(comparison))

    height = 0.9 + 0.32 * len(comparison.algorithms)
    return Plot(_panels(panel, STATISTICS), height, columns=4, shared_rows=True)


def pairs(comparison: Comparison) -> Plot:
    """Filled where there is a winner."""
    verdicts = comparison.verdicts

    def panel(ax: Axes) -> None:
        names = [f"P({short(v.first, 36)} > {short(v.second, 36)})" for v in verdicts]
        colors = [_COLORS[0] if v.winner else "white" for v in verdicts]
        _intervals(ax, names, [v.probability for v in verdicts], colors)
        ax.axvline(0.5, **_GUIDE)
        ax.set(xlim=(-0.02, 1.02), xticks=np.linspace(0, 1, 5), xlabel="probability of improvement")

    return Plot({"pairs": panel} if verdicts else {}, 0.7 + 0.26 * len(verdicts), width=7.5)


def profiles(comparison: Comparison) -> Plot:
    def panel(ax: Axes) -> None:
        _bands(ax, comparison.profiles, _styles(comparison))
        ax.set(xlabel=f"{_score_axis(comparison)} τ", ylabel="share of runs above τ")
        ax.set_ylim(-0.02, 1.02)
        ax.yaxis.set_major_formatter(PercentFormatter(1))

    return Plot({"profiles": panel}, 3.4, width=7.5, legend=_styles(comparison))


def ranks(comparison: Comparison) -> Plot:
    count = len(comparison.ranks)

    def panel(ax: Axes) -> None:
        chances = np.array([curve.value for curve in comparison.ranks.values()])
        ax.pcolormesh(chances, cmap="Blues", vmin=0, vmax=1, edgecolor="white", linewidth=1.5)
        for (row, rank), chance in np.ndenumerate(chances):
            color, size = "white" if chance > 0.6 else "black", 9 if count <= 12 else 6
            middle: dict[str, Any] = {"ha": "center", "va": "center"}
            ax.text(rank + 0.5, row + 0.5, f"{chance:.0%}", color=color, size=size, **middle)
        ax.set_xticks(np.arange(count) + 0.5, [str(i + 1) for i in range(count)])
        ax.set_yticks(np.arange(count) + 0.5, list(map(short, comparison.algorithms)))
        ax.set(xlabel="rank", ylim=(count, 0), frame_on=False)
        ax.tick_params(length=0)

    longest = max(len(short(name)) for name in comparison.algorithms)
    width = min(10, 0.6 + 0.08 * longest + 0.8 * count)
    return Plot({"ranks": panel} if count else {}, 0.6 + 0.36 * count, width=width)


def sample_efficiency(comparison: Comparison) -> Plot:
    curves = comparison.sample_efficiency

    def panel(ax: Axes) -> None:
        _bands(ax, curves, _styles(comparison))
        _step_axis(ax)
        if comparison.budgets is not None:
            ax.xaxis.set(major_locator=MaxNLocator(5), major_formatter=PercentFormatter(1))
        ax.set(xlabel=step_axis(comparison), ylabel=f"IQM of the {_score_axis(comparison)}")

    legend = {name: style for name, style in _styles(comparison).items() if name in curves}
    return Plot({"sample_efficiency": panel} if curves else {}, 3.4, width=7.5, legend=legend)


def curves(comparison: Comparison) -> Plot:
    """Each task's IQM with its interval, over a thin line for every run."""
    found, styles = comparison.learning_curves, _styles(comparison)

    def panel(task: str, ax: Axes) -> None:
        shown = {a: found[a, task] for a in comparison.algorithms if (a, task) in found}
        for algorithm, (curve, runs) in shown.items():
            lines = [np.column_stack([curve.x, run]) for run in runs]
            _thin_lines(ax, lines, styles[algorithm], alpha=min(0.3, 3 / len(runs)))
        _bands(ax, {algorithm: curve for algorithm, (curve, _) in shown.items()}, styles)
        if (random := comparison.random_play(task)) is not None:
            ax.axhline(random, **_GUIDE)
        _step_axis(ax)
        ax.set(title=short(task, 36), ylabel=comparison.score_name(task))

    drawn = [set(names) for names in zip(*found, strict=True)] or [set(), set()]
    tasks = [task for task in comparison.tasks if task in drawn[1]]
    legend = {name: style for name, style in styles.items() if name in drawn[0]}
    if any(comparison.random_play(task) is not None for task in tasks):
        legend["random play"] = _GUIDE
    columns, height = (3, 2.6) if len(tasks) <= 9 else (4, 2.0)
    return Plot(_panels(panel, tasks), height, columns, legend=legend)


def diagnostics(comparison: Comparison, task: str) -> Plot:
    """Every run's training metrics on one task."""
    metrics, styles = comparison.metrics[task].sort_values("step"), _styles(comparison)

    def panel(name: str, ax: Axes) -> None:
        finite: pd.DataFrame = metrics[np.isfinite(metrics[name])]
        for algorithm, runs in finite.groupby("algorithm"):
            lines = [run[["step", name]].to_numpy() for _, run in runs.groupby("seed")]
            style: Any = styles[str(algorithm)]
            _thin_lines(ax, lines, style, alpha=0.7)
            ax.plot(*np.transpose([line[-1] for line in lines]), **style | {"linestyle": ""})
        _step_axis(ax)
        ax.set_title(short(name, 30))

    names = [name for name in metrics.columns if name not in (*RUN_COLUMNS, "step")]
    return Plot(_panels(panel, names), 2.0, columns=4, legend=styles)


FIGURES: dict[str, Callable[[Comparison], Plot]] = {
    figure.__name__: figure
    for figure in (aggregates, pairs, profiles, ranks, sample_efficiency, curves)
}


def _panels(panel: Callable[[str, Axes], None], names: Iterable[str]) -> dict[str, Any]:
    return {name: functools.partial(panel, name) for name in names}


def _styles(comparison: Comparison) -> dict[str, dict[str, Any]]:
    looks = zip(*map(itertools.cycle, (_COLORS, _MARKS, _DASHES)), strict=True)
    return {
        name: {"color": color, "marker": mark, "linestyle": dash, "linewidth": 1.8, "markersize": 4}
        for name, (color, mark, dash) in zip(comparison.algorithms, looks, strict=False)
    }


def _score_axis(comparison: Comparison) -> str:
    return "score" if comparison.scale.method == "none" else "normalised score"


def _intervals(ax: Axes, names: list[str], estimates: list[Estimate], colors: list[str]) -> None:
    values, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
    rows = np.arange(len(names))
    ax.barh(rows, high - low, 0.55, low, color=colors, alpha=0.65, edgecolor=_GREY, linewidth=0.6)
    ax.vlines(values, rows - 0.35, rows + 0.35, color="black", linewidth=1.3)
    ax.use_sticky_edges = False
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.set_yticks(rows, names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#e6e6e6")
    ax.set_axisbelow(True)


def _bands(ax: Axes, curves: Mapping[str, Curve], styles: Mapping[str, Any]) -> None:
    for i, (name, curve) in enumerate(curves.items()):
        style, every = styles[name], max(1, len(curve.x) // 8)
        ax.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.15, lw=0)
        ax.plot(curve.x, curve.value, markevery=(2 * i % every, every), **style)


def _thin_lines(ax: Axes, lines: list[np.ndarray], style: Mapping[str, Any], alpha: float) -> None:
    ax.add_collection(LineCollection(lines, linewidth=0.6, alpha=alpha, color=style["color"]))
    ax.autoscale_view()


def _step_axis(ax: Axes) -> None:
    ticks = MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10])
    ax.xaxis.set(major_locator=ticks, major_formatter=EngFormatter(sep=""))
    ax.set_xlabel("steps")
