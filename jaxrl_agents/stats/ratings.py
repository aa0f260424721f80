"""Bradley–Terry ratings from a round robin."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from jaxrl_agents.stats.results import Estimate, Ratings

_ELO = 400 / math.log(10)
_DRAWS_AT_ONCE = 256


def ratings(
    matches: Mapping[tuple[str, str], ArrayLike],
    *,
    confidence: float = 0.95,
    resamples: int = 4000,
    seed: int = 0,
) -> Ratings:
    """Each player's rating on the Elo scale, with mean 0, and each pair's mean score.

    The intervals are a Bayesian bootstrap (Rubin, 1981) of each pair's scores, with half a win and
    half a loss added. So a player that never loses gets a finite rating and a wide interval.

    Args:
        matches: for each pair that met, the first one's independent scores from 0 to 1. Games
            that share an opening count as one score, their mean.
    """
    if not 0 < confidence < 1 or resamples < 1:
        raise ValueError("confidence must lie between 0 and 1, and resamples be at least 1.")
    names = list(dict.fromkeys(name for pair in matches for name in pair))
    design = np.array([[(n == a) - (n == b) for n in names] for a, b in matches], float)
    if not matches or np.linalg.matrix_rank(design) < len(names) - 1:
        raise ValueError("Every player must be linked to every other by a chain of matches.")

    rng, sizes, shares = np.random.default_rng(seed), [], []
    for pair, given in matches.items():
        scores = np.asarray(given, float).ravel()
        if not (scores.size and ((scores >= 0) & (scores <= 1)).all()):
            raise ValueError(f"The scores of {pair} must be one or more numbers from 0 to 1.")
        values, counts = np.unique(np.append(scores, [0, 1]), return_counts=True)
        weights = counts - 0.5 * np.isin(values, [0, 1])
        sizes.append(weights.sum())
        shares.append(np.vstack([weights / sizes[-1], rng.dirichlet(weights, resamples)]) @ values)

    draws = np.array(shares).T
    blocks = np.array_split(draws, -(-len(draws) // _DRAWS_AT_ONCE))
    fitted = _ELO * np.vstack([_fit(design, np.array(sizes), block) for block in blocks])

    def estimate(column: np.ndarray, value: float) -> Estimate:
        low, high = np.quantile(column[1:], [(1 - confidence) / 2, (1 + confidence) / 2])
        return Estimate(float(value), float(min(low, value)), float(max(high, value)))

    return Ratings(
        {names[i]: estimate(fitted[:, i], fitted[0, i]) for i in np.argsort(-fitted[0])},
        {
            pair: estimate(column, np.asarray(matches[pair], float).mean())
            for pair, column in zip(matches, draws.T, strict=True)
        },
    )


def _fit(design: np.ndarray, sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The likeliest strengths for each row of `shares`, [rows, pairs], by Newton's method."""
    players = design.shape[1]
    strength, (first, second) = np.zeros((len(shares), players)), design.argsort(1)[:, [-1, 0]].T
    shares = shares.clip(1e-9, 1 - 1e-9)
    for _ in range(100):
        expected = 1 / (1 + np.exp(-strength @ design.T))
        links = np.zeros((len(shares), players, players))
        np.add.at(
            links,
            (np.arange(len(shares))[:, None], first, second),
            sizes * expected * (1 - expected),
        )
        links += links.swapaxes(1, 2)
        # Adding 1 everywhere holds the mean at 0, which the likelihood leaves free.
        curvature = links.sum(-1, keepdims=True) * np.eye(players) - links + 1
        change = np.linalg.solve(curvature, ((sizes * (shares - expected)) @ design)[..., None])
        longest = abs(change).max(1)
        strength += change[..., 0] / np.maximum(longest, 1)
        if longest.max() < 1e-6:
            break
    return strength
