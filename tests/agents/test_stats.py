import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from jaxrl_agents.stats import aggregate

ATARI = Path(__file__).parents[3] / "shared/data/scores/atari100k"
REFERENCES = {
    "iqm": lambda x: stats.trim_mean(x, 0.25, axis=None),
    "median": lambda x: np.median(x.mean(0)),
    "mean": np.mean,
    "optimality_gap": lambda x: 1 - np.minimum(x, 1).mean(),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_values_and_intervals_match_scipy(name):
    scores = np.random.default_rng(0).lognormal(np.linspace(-1, 1, 5), 0.5, (7, 5))
    ours = aggregate(scores)[name]
    # SciPy resamples each of several samples on its own, which is the stratified bootstrap.
    theirs = stats.bootstrap(
        tuple(scores.T),
        lambda *tasks: REFERENCES[name](np.stack(tasks, axis=1)),
        vectorized=False,
        method="percentile",
        n_resamples=5000,
        rng=0,
    ).confidence_interval
    assert ours.value == pytest.approx(REFERENCES[name](scores))
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.05 * (theirs.high - theirs.low))
    assert aggregate(scores)[name] == ours != aggregate(scores, seed=1)[name]


@pytest.mark.skipif(not ATARI.exists(), reason="the shared Atari 100k scores are absent")
def test_published_atari_values():
    spr, human, random = (
        json.loads((ATARI / f"{n}.json").read_text()) for n in ("SPR", "HUMAN", "RANDOM")
    )
    scores = {g: (np.array(spr[g]) - random[g]) / (np.array(human[g]) - random[g]) for g in spr}
    found = aggregate(scores, resamples=10)
    assert found["mean"].value == pytest.approx(0.6157957428691673)
    assert found["median"].value == pytest.approx(0.39562938291779215)


def test_a_task_with_more_runs_weighs_no_more():
    a, b = [0.1, 0.4, 0.5, 0.9], [0.3, 1.2, 2.0, 0.7]
    even, uneven = aggregate({"a": a, "b": b}), aggregate({"a": a * 3, "b": b})
    assert [e.value for e in uneven.values()] == pytest.approx([e.value for e in even.values()])


def test_coverage_is_as_the_docs_state():
    """The mean of 3 tasks with normal scores, from 5 runs each."""
    rng = np.random.default_rng(0)
    found = [aggregate(rng.normal(size=(5, 3)), resamples=500)["mean"] for _ in range(2000)]
    assert np.mean([e.low <= 0 <= e.high for e in found]) == pytest.approx(0.89, abs=0.02)


@pytest.mark.parametrize("scores", [[1, 2], [[1, np.nan]], {}, {"a": []}])
def test_bad_scores_are_refused(scores):
    with pytest.raises(ValueError, match=r"cores|finite score"):
        aggregate(scores)
