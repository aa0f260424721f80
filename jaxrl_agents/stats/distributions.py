"""How an algorithm's runs spread: over scores, and over ranks among other algorithms."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from jaxrl_agents.stats.bootstrap import Runs, Scores, bootstrap, on_same_tasks, running_total
from jaxrl_agents.stats.results import Curve


def performance_profile(
    scores: Scores,
    thresholds: ArrayLike,
    *,
    confidence: float = 0.95,
    resamples: int = 2_000,
    seed: int = 0,
) -> Curve:
    """The share of runs that score above each threshold."""
    runs, levels = Runs.of(scores), np.asarray(thresholds, float)
    if levels.ndim != 1 or np.isnan(levels).any():
        raise ValueError("thresholds must be a list of numbers.")
    order = np.argsort(-runs.scores, kind="stable")
    above, weights = np.searchsorted(-runs.scores[order], -levels), runs.weights[order]

    def shares(counts: np.ndarray) -> np.ndarray:
        total = running_total(counts.take(order, axis=1) * weights)
        return total[:, above] / total[:, -1:]

    return Curve(levels, *bootstrap(shares, [runs], confidence, resamples, seed))


def rank_distribution(
    algorithms: Mapping[str, Scores],
    *,
    confidence: float = 0.95,
    resamples: int = 1_000,
    seed: int = 0,
) -> dict[str, Curve]:
    """Each algorithm's chance of each rank, from 1 for the best.

    A contest draws a task and one run of every algorithm on it, and breaks ties at random. The
    chances are exact, so the intervals hold no noise from simulated contests.
    """
    samples = on_same_tasks(algorithms)
    entries = [_Entries(i, samples) for i in range(len(samples))]

    def chances(*counts: np.ndarray) -> np.ndarray:
        totals = [
            running_total(drawn / np.repeat(runs.sizes, runs.sizes))
            for drawn, runs in zip(counts, samples, strict=True)
        ]
        return np.stack([e.ranks(c, totals) for e, c in zip(entries, counts, strict=True)], axis=1)

    found = np.clip(bootstrap(chances, samples, confidence, resamples, seed), 0, 1)
    ranks = np.arange(1, len(samples) + 1)
    return {name: Curve(ranks, *found[:, i]) for i, name in enumerate(algorithms)}


class _Entries:
    """One algorithm's runs as entries in the contest.

    Given the run, its rivals beat it independently. A tie goes by a uniform number u that the run
    draws. The chances are polynomials in u, so a few Gauss–Legendre nodes integrate them exactly,
    and a run with ties has an entry for each node.
    """

    def __init__(self, index: int, samples: list[Runs]) -> None:
        runs = samples[index]
        places = {i: rival.below(runs.split()) for i, rival in enumerate(samples) if i != index}
        ties = np.sum([before < after for before, after in places.values()], axis=0)
        rules = [np.polynomial.legendre.leggauss(n) for n in range(1, len(samples) // 2 + 2)]
        nodes, weights = np.concatenate([rules[n] for n in ties // 2], axis=1)
        self._run = np.repeat(np.arange(len(ties)), ties // 2 + 1)
        self._luck = (nodes + 1) / 2
        self._weights = weights / 2 * runs.weights[self._run] / len(ties)
        # Each task adds 1 to a running total of shares, so this is its value at the task's end.
        self._end = np.repeat(np.arange(len(runs.sizes)) + 1, runs.sizes)[self._run]
        self._places = {i: (a[self._run], b[self._run]) for i, (a, b) in places.items()}

    def ranks(self, counts: np.ndarray, totals: list[np.ndarray]) -> np.ndarray:
        """[resamples, ranks], given each algorithm's running total of its share of each task."""
        beaten = np.zeros((len(totals), len(counts), len(self._run)))
        beaten[0] = counts.take(self._run, axis=1) * self._weights
        for seen, (i, (before, after)) in enumerate(self._places.items(), 1):
            below, up_to = totals[i].take(before, axis=1), totals[i].take(after, axis=1)
            loses = self._end - below - self._luck * (up_to - below)
            for rank in range(seen, 0, -1):
                moved = beaten[rank - 1] * loses
                beaten[rank] += moved
                beaten[rank - 1] -= moved
        return beaten.sum(axis=2).T
