"""IQM, median, mean and optimality gap."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

# Resamples are drawn in blocks of about this many scores, which bounds the memory.
_BLOCK = 2**20


@dataclass(frozen=True)
class Estimate:
    """A statistic and its interval."""

    value: float
    low: float
    high: float


def aggregate(
    scores: Scores, *, confidence: float = 0.95, resamples: int = 10_000, seed: int = 0
) -> dict[str, Estimate]:
    """The `iqm`, `median`, `mean` and `optimality_gap`, with percentile intervals.

    The median and the mean are over the tasks' means. The IQM is the mean of the middle half of
    all scores, and the optimality gap is their mean shortfall from 1. Every task weighs the same,
    however many runs it has. Each resample redraws the runs within each task.
    """
    if not 0 < confidence < 1 or resamples < 1:
        raise ValueError("confidence must lie between 0 and 1, and resamples be at least 1.")
    flat, counts = _flatten(scores)
    values = _statistics(flat[None], counts)
    blocks = _resample(counts, resamples, np.random.default_rng(seed))
    draws = [_statistics(flat[indices], counts) for indices in blocks]
    tails = (1 - confidence) / 2, (1 + confidence) / 2
    estimates = {}
    for name, value in values.items():
        low, high = np.quantile(np.concatenate([draw[name] for draw in draws]), tails)
        estimates[name] = Estimate(float(value[0]), float(low), float(high))
    return estimates


def _flatten(scores: Scores) -> tuple[np.ndarray, np.ndarray]:
    """All scores, task after task, and each task's number of runs."""
    if isinstance(scores, Mapping):
        tasks = {name: np.asarray(runs, float) for name, runs in scores.items()}
    elif (array := np.asarray(scores, float)).ndim == 2:
        tasks = {str(i): runs for i, runs in enumerate(array.T)}
    else:
        raise ValueError(f"Scores must be shaped [runs, tasks], not {array.shape}.")
    if not tasks:
        raise ValueError("There are no scores.")
    for name, runs in tasks.items():
        if runs.ndim != 1 or not runs.size or not np.isfinite(runs).all():
            raise ValueError(f"The task {name!r} needs one finite score for each of its runs.")
    return np.concatenate(list(tasks.values())), np.array([len(runs) for runs in tasks.values()])


def _resample(counts: np.ndarray, resamples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of indices [resamples, scores], each of which stays within its task."""
    starts, sizes = np.repeat(np.cumsum(counts) - counts, counts), np.repeat(counts, counts)
    rows = max(1, _BLOCK // len(sizes))
    for done in range(0, resamples, rows):
        shape = (min(rows, resamples - done), len(sizes))
        yield starts + (rng.random(shape) * sizes).astype(np.intp)


def _statistics(flat: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    def task_means(x: np.ndarray) -> np.ndarray:
        return np.add.reduceat(x, np.cumsum(counts) - counts, axis=1) / counts

    means = task_means(flat)
    return {
        "iqm": _interquartile_mean(flat, counts),
        "median": np.median(means, axis=1),
        "mean": means.mean(axis=1),
        "optimality_gap": task_means(np.maximum(1 - flat, 0)).mean(axis=1),
    }


def _interquartile_mean(flat: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Drops the weight of ⌊n / 4⌋ of the n scores at each end, as `scipy.stats.trim_mean` does."""
    n = flat.shape[1]
    cut = n // 4
    if (counts == counts[0]).all():
        return np.sort(flat, axis=1)[:, cut : n - cut].mean(axis=1)
    order = np.argsort(flat, axis=1)
    weights = np.repeat(counts.mean() / counts, counts)[order]
    kept = np.diff(np.clip(np.cumsum(weights, axis=1), cut, n - cut), axis=1, prepend=cut)
    return np.sum(kept * np.take_along_axis(flat, order, axis=1), axis=1) / (n - 2 * cut)
