"""IQM, median, mean and optimality gap: over all tasks, on each, and along training."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from jaxrl_agents.stats.bootstrap import Runs, Scores, bootstrap, by_task
from jaxrl_agents.stats.results import Curve, Estimate

# From counts [resamples, runs] to a value for each resample.
_Statistic: TypeAlias = Callable[[np.ndarray], np.ndarray]


def aggregate(
    scores: Scores, *, confidence: float = 0.95, resamples: int = 10_000, seed: int = 0
) -> dict[str, Estimate]:
    """The `iqm`, `median`, `mean` and `optimality_gap`.

    The median and the mean are over the tasks' means. The IQM is the mean of the middle half of
    all scores, and the optimality gap is their mean shortfall from 1.
    """
    runs = Runs.of(scores)
    statistics = [build(runs, runs.scores) for build in _STATISTICS.values()]
    found = _curve(list(_STATISTICS), statistics, runs, confidence, resamples, seed)
    return dict(zip(_STATISTICS, found.estimates(), strict=True))


def per_task(
    scores: Scores,
    *,
    statistic: str = "mean",
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> dict[Any, Estimate]:
    """The `mean`, `iqm` or `optimality_gap` of each task's runs."""
    if statistic == "median":
        raise ValueError("The median is over tasks' means, so on one task it is the 'mean'.")
    return {
        task: _estimate(Runs.of({task: runs}), statistic, confidence, resamples, seed)
        for task, runs in by_task(scores).items()
    }


def sample_efficiency(
    scores: Scores,
    steps: ArrayLike,
    *,
    statistic: str = "iqm",
    confidence: float = 0.95,
    resamples: int = 2_000,
    seed: int = 0,
) -> Curve:
    """One of the four aggregates at each of `steps`. A resample draws whole runs.

    Args:
        scores: [runs, tasks, steps], or each task's [runs, steps].
    """
    runs, build = Runs.of(scores, curves=True), _builder(statistic)
    if np.shape(steps) != runs.scores.shape[1:]:
        raise ValueError(f"steps must be shaped {runs.scores.shape[1:]}, not {np.shape(steps)}.")
    statistics = [build(runs, column) for column in runs.scores.T]
    return _curve(steps, statistics, runs, confidence, resamples, seed)


def seeds_needed(
    scores: Scores,
    width: float,
    *,
    statistic: str = "iqm",
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> int:
    """About how many runs per task would make the interval `width` wide, from end to end."""
    runs = Runs.of(scores)
    if runs.sizes.min() < 2:
        raise ValueError("Estimating the seeds needed takes at least two runs of every task.")
    return seeds_for(_estimate(runs, statistic, confidence, resamples, seed), runs.sizes, width)


def seeds_for(estimate: Estimate, sizes: ArrayLike, width: float) -> int:
    """Widths shrink as 1 / √n, and a bootstrap of n runs sees (n − 1) / n of their variance."""
    if not 0 < width < math.inf:
        raise ValueError(f"width must be above 0, not {width}.")
    n = 1 / np.mean(1 / np.asarray(sizes))
    return max(2, math.ceil(n * n / (n - 1) * ((estimate.high - estimate.low) / width) ** 2))


def _estimate(runs: Runs, name: str, confidence: float, resamples: int, seed: int) -> Estimate:
    statistic = _builder(name)(runs, runs.scores)
    return Estimate(*map(float, bootstrap(statistic, [runs], confidence, resamples, seed)))


def _curve(
    x: ArrayLike,
    statistics: list[_Statistic],
    runs: Runs,
    confidence: float,
    resamples: int,
    seed: int,
) -> Curve:
    def together(counts: np.ndarray) -> np.ndarray:
        return np.stack([statistic(counts) for statistic in statistics], axis=1)

    return Curve(np.asarray(x), *bootstrap(together, [runs], confidence, resamples, seed))


def _iqm(runs: Runs, scores: np.ndarray) -> _Statistic:
    """Drops the weight of ⌊n / 4⌋ of the n scores at each end, as `scipy.stats.trim_mean` does."""
    n, cut, order = len(scores), len(scores) // 4, np.argsort(scores, kind="stable")
    weights, center = runs.weights[order], scores[order[n // 2]]
    offsets = scores[order] - center
    # A resample's quartile lies within this weight of the sample's, but for a chance below 1e-13
    # (Hoeffding). So only the two bands of scores that near need a running total, which is slow.
    reach = 4 * np.linalg.norm(weights) * np.array([-1, 1])
    a, b, c, d = np.searchsorted(np.cumsum(weights), [*(cut + reach), *(n - cut + reach)]).tolist()
    c = max(c, b + 1)
    # Columns: the weight before each band, and the sum between them, which is always kept.
    linear = np.zeros((n, 3))
    linear[order[:a], 0], linear[order[:c], 1] = weights[:a], weights[:c]
    linear[order[b + 1 : c], 2] = (weights * offsets)[b + 1 : c]

    def iqm(counts: np.ndarray) -> np.ndarray:
        *before, total = (counts @ linear).T
        for start, band in zip(before, (slice(a, b + 1), slice(c, d + 1)), strict=True):
            drawn = np.column_stack([start, counts.take(order[band], axis=1) * weights[band]])
            total = total + np.diff(drawn.cumsum(axis=1).clip(cut, n - cut)) @ offsets[band]
        return center + total / (n - 2 * cut)

    return iqm


def _median(runs: Runs, scores: np.ndarray) -> _Statistic:
    def median(counts: np.ndarray) -> np.ndarray:
        means = np.sort(np.add.reduceat(counts * scores, runs.starts, axis=1) / runs.sizes, axis=1)
        tasks = means.shape[1]
        return (means[:, (tasks - 1) // 2] + means[:, tasks // 2]) / 2

    return median


def _mean(runs: Runs, scores: np.ndarray) -> _Statistic:
    weighted = runs.weights * scores
    return lambda counts: counts @ weighted / len(scores)


def _optimality_gap(runs: Runs, scores: np.ndarray) -> _Statistic:
    return _mean(runs, np.maximum(1 - scores, 0))


_STATISTICS = {"iqm": _iqm, "median": _median, "mean": _mean, "optimality_gap": _optimality_gap}


def _builder(name: str) -> Callable[[Runs, np.ndarray], _Statistic]:
    if name not in _STATISTICS:
        raise ValueError(f"Unknown statistic {name!r}. Choices: {', '.join(_STATISTICS)}.")
    return _STATISTICS[name]
