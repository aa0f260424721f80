"""A comparison as rows of text, for the terminal and the page alike."""

import math

from jaxrl_agents.report.comparison import Comparison
from jaxrl_agents.stats import Estimate

STATISTICS = {"iqm": "IQM", "median": "Median", "mean": "Mean", "optimality_gap": "Optimality gap"}


def aggregate_rows(comparison: Comparison) -> list[list[str]]:
    """A header, then a row for each algorithm."""
    return [["Algorithm", *STATISTICS.values()]] + [
        [algorithm, *(interval(estimates[name]) for name in STATISTICS)]
        for algorithm, estimates in comparison.aggregates.items()
    ]


def task_rows(comparison: Comparison) -> list[list[str]]:
    """A header, then a row for each algorithm on each task."""
    rows = [["Task", "Algorithm", "Runs", "Steps", "IQM", "Random play"]]
    steps = comparison.final.groupby(["algorithm", "task"])["step"].max()
    for task, estimates in comparison.by_task.items():
        random = comparison.random_play.get(task)
        for algorithm, estimate in estimates.items():
            untuned = " (untuned)" if (algorithm, task) in comparison.untuned else ""
            row = [task, algorithm + untuned, str(len(comparison.runs(algorithm, task)))]
            row += [f"{steps[algorithm, task]:,}", interval(estimate)]
            rows.append([*row, "" if random is None else _numbers(random)[0]])
    return rows


def interval(estimate: Estimate) -> str:
    return "{} [{}, {}]".format(*_numbers(estimate.value, estimate.low, estimate.high))


def _numbers(*values: float) -> list[str]:
    """With the same decimals for all: about four digits of the largest."""
    decimals = max(0, 3 - math.floor(math.log10(max(1, *map(abs, values)))))
    return [f"{value:z.{decimals}f}" for value in values]
