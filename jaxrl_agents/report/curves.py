"""Learning curves with different steps, put on one grid."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

Points: TypeAlias = tuple[np.ndarray, np.ndarray]
"""One run's rising steps and its scores there."""

_MOST_STEPS = 101
_EVEN_STEPS = 30


def common_grid(runs: Sequence[Points]) -> np.ndarray:
    """From where every run has a score to where half of them have ended.

    It is the runs' own steps if those are few, and otherwise evenly spaced.
    """
    start = max(steps[0] for steps, _ in runs)
    end = max(start, sorted(steps[-1] for steps, _ in runs)[len(runs) // 2])
    steps = np.unique(np.concatenate([steps for steps, _ in runs]))
    steps = steps[(start <= steps) & (steps <= end)]
    return steps if len(steps) <= _MOST_STEPS else np.linspace(start, end, _EVEN_STEPS)


def on_grid(runs: Sequence[Points], grid: np.ndarray) -> np.ndarray:
    """[runs, grid]: the mean of the scores since the point before, or else the latest score.

    Nothing is read from later steps, and no run ever leaves the curve.
    """
    rows = []
    for steps, scores in runs:
        reached = np.searchsorted(steps, grid, "right")
        since = np.minimum(np.concatenate([reached[:1] - 1, reached[:-1]]), reached - 1)
        totals = np.concatenate([[0], np.cumsum(scores)])
        rows.append((totals[reached] - totals[since]) / (reached - since))
    return np.array(rows)
