"""The stratified bootstrap.

A resample is held as the number of times that it draws each run. The scores then keep their places,
so one sort serves all resamples, and every statistic is a few passes over those counts.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Scores: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]

# Resamples are drawn in blocks of about this many runs, which stay in the processor's cache.
_BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Runs:
    """One algorithm's runs, task after task. Tasks and runs are sorted, so order changes nothing.

    Attributes:
        scores: [runs], or [runs, steps] for curves.
        sizes: [tasks], each one's number of runs.
    """

    tasks: list[Any]
    scores: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, scores: Scores, *, curves: bool = False) -> Self:
        tasks = by_task(scores, curves=curves)
        names = sorted(tasks, key=lambda name: (len(str(name)), str(name)))
        runs = [tasks[name][np.lexsort(np.atleast_2d(tasks[name].T))] for name in names]
        return cls(names, np.concatenate(runs), np.array([len(task) for task in runs]))

    @functools.cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @functools.cached_property
    def weights(self) -> np.ndarray:
        """[runs], with mean 1 and the same sum in every task."""
        return np.repeat(self.sizes.mean() / self.sizes, self.sizes)

    def split(self) -> list[np.ndarray]:
        return np.split(self.scores, self.starts[1:])

    def below(self, scores: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Where each task's `scores` fall among these runs: before their ties, and after them."""
        tasks = list(zip(self.starts, self.split(), scores, strict=True))
        before = np.concatenate([start + own.searchsorted(x, "left") for start, own, x in tasks])
        after = np.concatenate([start + own.searchsorted(x, "right") for start, own, x in tasks])
        return before, after


def by_task(scores: Scores, *, curves: bool = False) -> dict[Any, np.ndarray]:
    """Each task's checked scores. The tasks of an array are numbered."""
    axes, steps = (2, ", steps") if curves else (1, "")
    if isinstance(scores, Mapping):
        tasks = {name: np.asarray(runs, float) for name, runs in scores.items()}
    elif (array := np.asarray(scores, float)).ndim == axes + 1:
        tasks = dict(enumerate(array.swapaxes(0, 1)))
    else:
        raise ValueError(f"Scores must be shaped [runs, tasks{steps}], not {array.shape}.")
    if not tasks:
        raise ValueError("There are no scores.")
    for name, runs in tasks.items():
        if runs.ndim != axes or not runs.size:
            raise ValueError(
                f"The scores of the task {name!r} must be shaped [runs{steps}], not {runs.shape}. "
                f"Pass one algorithm at a time."
            )
        if not (finite := np.isfinite(runs)).all():
            run = np.argwhere(~finite)[0, 0]
            raise ValueError(f"Run {run} of the task {name!r} has a score that is not finite.")
    if len({runs.shape[1:] for runs in tasks.values()}) > 1:
        raise ValueError("The scores of all tasks must have the same number of steps.")
    return tasks


def on_same_tasks(algorithms: Mapping[str, Scores]) -> list[Runs]:
    if not isinstance(algorithms, Mapping) or len(algorithms) < 2:
        raise ValueError("Pass two or more algorithms, as a mapping from each name to its scores.")
    found = [Runs.of(scores) for scores in algorithms.values()]
    tasks = {task for runs in found for task in runs.tasks}
    for name, runs in zip(algorithms, found, strict=True):
        if missing := tasks.difference(runs.tasks):
            raise ValueError(f"{name} has no scores for the tasks {sorted(missing, key=str)}.")
    return found


def bootstrap(
    statistic: Callable[..., np.ndarray],
    samples: Sequence[Runs],
    confidence: float,
    resamples: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The value of `statistic`, and the two ends of its percentile interval.

    Args:
        statistic: from each sample's counts [resamples, runs] to [resamples, ...].
        samples: each is redrawn on its own.
    """
    if not 0 < confidence < 1 or resamples < 1:
        raise ValueError("confidence must lie between 0 and 1, and resamples be at least 1.")
    value = statistic(*(np.ones((1, len(runs.scores))) for runs in samples))[0]
    rows = max(1, min(resamples, _BLOCK // max(len(runs.scores) for runs in samples)))
    streams = np.random.SeedSequence(seed).spawn(len(samples))
    counts = [_counts(runs, rows, stream) for runs, stream in zip(samples, streams, strict=True)]
    # Once glibc has freed one large array, it stops handing every block's back to the system.
    np.empty(32 * _BLOCK)
    draws = np.empty((resamples, *value.shape))
    for done in range(0, resamples, rows):
        draws[done : done + rows] = statistic(*map(next, counts))[: resamples - done]
    tails = (1 - confidence) / 2, (1 + confidence) / 2
    ends = np.quantile(draws, tails, axis=0, overwrite_input=True)
    # Where nothing varies, rounding must not leave the value outside its interval.
    low, high = np.where(np.isclose(ends, value, rtol=1e-12, atol=0), value, ends)
    return value, low, high


def running_total(counts: np.ndarray) -> np.ndarray:
    """[resamples, runs + 1]: the sum before each place."""
    total = np.zeros((len(counts), counts.shape[1] + 1))
    np.cumsum(counts, axis=1, out=total[:, 1:])
    return total


def _counts(runs: Runs, rows: int, seed: np.random.SeedSequence) -> Iterator[np.ndarray]:
    """Block after block of [rows, runs]."""
    generator, size = np.random.PCG64(seed), rows * len(runs.scores)
    sizes = np.tile(np.repeat(runs.sizes, runs.sizes), rows)
    starts = np.repeat(runs.starts, runs.sizes) + len(runs.scores) * np.arange(rows)[:, None]
    drawn = np.empty(size, np.int64)
    while True:
        # 32 random bits times n, over 2³², is a whole number below n, and needs no division.
        bits = generator.random_raw((size + 1) // 2).view(np.uint32)[:size]
        np.multiply(bits, sizes, out=drawn)
        drawn >>= 32
        drawn += starts.ravel()
        yield np.bincount(drawn, minlength=size).reshape(rows, -1).astype(float)
