"""Two algorithms against each other: the probability of improvement, and verdicts."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from jaxrl_agents.stats.bootstrap import Runs, Scores, bootstrap, on_same_tasks, running_total
from jaxrl_agents.stats.results import Curve, Estimate, Verdict


def probability_of_improvement(
    first: Scores,
    second: Scores,
    *,
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> Estimate:
    """The chance that a run of `first` beats one of `second` on a random task. A tie is half."""
    samples = on_same_tasks({"first": first, "second": second})
    return _probabilities(samples, confidence, resamples, seed)[0]


def verdicts(
    algorithms: Mapping[str, Scores],
    *,
    confidence: float = 0.95,
    resamples: int = 10_000,
    seed: int = 0,
) -> list[Verdict]:
    """A verdict for every pair, with a chance of about 1 − `confidence` that any winner is false.

    Bootstrap intervals are too narrow with few runs, so verdicts do not rest on them. They come
    from a rank test stratified by task (van Elteren, 1960), with Holm's correction over the pairs.
    """
    samples = on_same_tasks(algorithms)
    probabilities = _probabilities(samples, confidence, resamples, seed)
    pairs = list(itertools.combinations(samples, 2))
    p_values = holm([_p_value(x.split(), y.split()) for x, y in pairs])
    least = holm([_best_p_value(x, y) for x, y in pairs])
    found = []
    for i, (first, second) in enumerate(itertools.combinations(algorithms, 2)):
        leader = first if probabilities[i].value > 0.5 else second
        winner = leader if p_values[i] <= 1 - confidence else None
        decidable = winner is not None or least[i] <= 1 - confidence
        found.append(Verdict(first, second, probabilities[i], p_values[i], winner, decidable))
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down correction."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()


def _probabilities(
    samples: list[Runs], confidence: float, resamples: int, seed: int
) -> list[Estimate]:
    """Of every pair. They share each algorithm's resamples."""
    pairs = list(itertools.combinations(range(len(samples)), 2))
    places = {(i, j): samples[j].below(samples[i].split()) for i, j in pairs}
    tasks = len(samples[0].tasks)

    def wins(*counts: np.ndarray) -> np.ndarray:
        shares = [c / np.repeat(r.sizes, r.sizes) for c, r in zip(counts, samples, strict=True)]
        totals = {j: running_total(shares[j]) for j in range(1, len(samples))}
        sums = np.empty((len(counts[0]), len(pairs)))
        for k, ((i, j), (before, after)) in enumerate(places.items()):
            beaten = totals[j].take(before, axis=1) + totals[j].take(after, axis=1)
            sums[:, k] = np.vecdot(shares[i], beaten) / 2
        # The running totals include 1 for each earlier task.
        return np.clip(sums / tasks - (tasks - 1) / 2, 0, 1).round(12)

    found = bootstrap(wins, samples, confidence, resamples, seed)
    return Curve(np.arange(len(pairs)), *found).estimates()


def _p_value(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> float:
    """Two-sided, for a mean probability of improvement of ½, from each task's sorted scores.

    The variance is that of equal distributions, or Brunner and Munzel's (2000) estimate where that
    is larger, as it is when the algorithm with fewer runs varies more.
    """
    lead = if_equal = observed = 0.0
    steps = []
    for x, y in zip(first, second, strict=True):
        m, n, pooled = len(x), len(y), np.sort(np.concatenate([x, y]))
        ranks, over_y, over_x = _places(pooled, pooled), _places(x, y) / n, _places(y, x) / m
        lead += over_y.mean() - 0.5
        if_equal += ranks.var(ddof=1) / (m * n * (m + n))
        observed += over_y.var() / max(1, m - 1) + over_x.var() / max(1, n - 1)
        steps += list(np.diff(np.unique(ranks)) / (m * n))
    if not steps:
        return 1.0
    return _normal_tails(lead, min(steps), max(if_equal, observed))


def _best_p_value(first: Runs, second: Runs) -> float:
    """The p-value if every run of one beat every run of the other."""
    m, n = first.sizes, second.sizes
    return _normal_tails(len(m) / 2, np.min(1 / (m * n)), np.sum((m + n + 1) / (12 * m * n)))


def _normal_tails(lead: float, step: float, variance: float) -> float:
    """Half of the smallest `step` that the lead can take corrects for its being discrete."""
    return math.erfc(max(0.0, abs(lead) - step / 2) / math.sqrt(2 * variance))


def _places(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    """How many of the sorted `among` each score beats, with a tie as half."""
    return (among.searchsorted(scores, "left") + among.searchsorted(scores, "right")) / 2
