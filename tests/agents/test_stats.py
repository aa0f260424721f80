import itertools

import numpy as np
import pytest
import scipy.stats

import statistics_coverage
from jaxrl_agents import stats
from jaxrl_agents.stats import aggregates
from jaxrl_agents.stats.bootstrap import Runs
from jaxrl_agents.stats.pairs import holm

REFERENCES = {
    "iqm": lambda x: scipy.stats.trim_mean(x, 0.25, axis=None),
    "median": lambda x: np.median(x.mean(0)),
    "mean": np.mean,
    "optimality_gap": lambda x: 1 - np.minimum(x, 1).mean(),
}


def skewed(runs, tasks=5, seed=0):
    return np.random.default_rng(seed).lognormal(np.linspace(-1, 1, tasks), 0.5, (runs, tasks))


def tied(seed, tasks="abc"):
    """Few values, and another number of runs on each task."""
    rng = np.random.default_rng(seed)
    return {task: rng.integers(0, 4, rng.integers(1, 5)) for task in tasks}


def assert_like_scipy(ours, samples, statistic):
    """SciPy resamples each of several samples on its own, which is the stratified bootstrap."""
    options = {"vectorized": False, "method": "percentile", "n_resamples": 4000, "rng": 0}
    theirs = scipy.stats.bootstrap(tuple(samples), statistic, **options).confidence_interval
    assert ours.value == pytest.approx(statistic(*samples))
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.06 * (theirs.high - theirs.low))


@pytest.mark.parametrize("name", REFERENCES)
def test_aggregates_match_scipy(name):
    scores = skewed(7, 6)
    ours = stats.aggregate(scores)[name]
    assert_like_scipy(ours, scores.T, lambda *tasks: REFERENCES[name](np.stack(tasks, axis=1)))
    assert stats.aggregate(scores)[name] == ours != stats.aggregate(scores, seed=1)[name]


def test_the_iqm_of_many_runs_is_the_trimmed_mean_of_every_resample():
    scores = skewed(300, 7)
    scores[0, 0] = -1e15
    runs, rng = Runs.of(scores), np.random.default_rng(0)
    drawn = np.repeat(runs.starts, 300) + rng.integers(0, 300, (50, 2100))
    counts = np.array([np.bincount(row, minlength=2100) for row in drawn], float)
    expected = scipy.stats.trim_mean(runs.scores[drawn], 0.25, axis=1)
    np.testing.assert_allclose(aggregates._iqm(runs, runs.scores)(counts), expected, rtol=1e-12)


def test_dropped_scores_leave_no_rounding_in_the_iqm():
    iqm = stats.aggregate({"a": [-1e15, -0.3], "b": [0] * 2, "c": [0] * 2, "d": [0.7, 1e15]})["iqm"]
    assert iqm == stats.Estimate(0, 0, 0)


def test_improvement_profiles_and_ranks_match_scipy():
    x, y = skewed(9, 3).round(1), skewed(12, 3, seed=1).round(1)

    def improvement(*tasks):
        pairs = zip(tasks[:3], tasks[3:], strict=True)
        return np.mean([np.sign(a[:, None] - b).mean() / 2 + 0.5 for a, b in pairs])

    assert_like_scipy(stats.probability_of_improvement(x, y), [*x.T, *y.T], improvement)
    first = stats.rank_distribution({"x": x, "y": y}, resamples=4000)["x"].estimates()[0]
    assert_like_scipy(first, [*x.T, *y.T], improvement)
    many = skewed(60).round(1)
    (above,) = stats.performance_profile(many, [1.0], resamples=4000).estimates()
    assert_like_scipy(above, many.T, lambda *tasks: np.mean(np.array(tasks) > 1))


@pytest.mark.parametrize("seed", range(5))
def test_ranks_are_those_of_every_possible_contest(seed):
    algorithms = {name: tied(10 * seed + i) for i, name in enumerate("wxyz")}
    expected = np.zeros((4, 4))
    for task in "abc":
        contests = list(itertools.product(*(scores[task] for scores in algorithms.values())))
        for contest in np.array(contests):
            for i, score in enumerate(contest):
                ahead, level = (contest > score).sum(), (contest == score).sum()
                expected[i, ahead : ahead + level] += 1 / (3 * level * len(contests))
    found = stats.rank_distribution(algorithms, resamples=10)
    np.testing.assert_allclose([curve.value for curve in found.values()], expected, atol=1e-12)


def test_a_task_with_more_runs_weighs_no_more_and_order_changes_nothing():
    a, b = [0.1, 0.4, 0.5, 0.9], [0.3, 1.2, 2.0, 0.7]

    def values(scores):
        rival = {"b": [1.0, 0.5], "a": [0.4]}
        found = [*stats.aggregate(scores).values(), stats.probability_of_improvement(scores, rival)]
        return [e.value for e in found + stats.performance_profile(scores, [0.4, 1]).estimates()]

    assert values({"a": a * 3, "b": b}) == pytest.approx(values({"a": a, "b": b}))
    assert stats.aggregate({"a": a, "b": b}) == stats.aggregate({"b": b[::-1], "a": a[::-1]})


@pytest.mark.parametrize("name", REFERENCES)
def test_a_curve_is_the_aggregate_at_each_step(name):
    scores = np.stack([skewed(6, seed=step) for step in range(3)], axis=2)
    curve = stats.sample_efficiency(scores, [10, 20, 30], statistic=name, resamples=10_000)
    for step, point in enumerate(curve.estimates()):
        alone = stats.aggregate(scores[..., step])[name]
        assert vars(point) == pytest.approx(vars(alone), abs=0.05 * (alone.high - alone.low))
    assert "<table" in curve._repr_html_() and curve.x.tolist() == [10, 20, 30]


def test_each_task_has_its_own_interval():
    found = stats.per_task({"b": [1, 3], "a": [0.3] * 7})
    assert list(found) == ["b", "a"] and str(found["b"]) == "2.000 [1.000, 3.000]"
    assert str(stats.Estimate(499.92, 499.91, 499.94)) == "499.92 [499.91, 499.94]"
    assert found["a"].low == found["a"].value == found["a"].high == pytest.approx(0.3)


@pytest.mark.parametrize("seed", range(1, 6))
def test_on_one_task_the_p_value_is_the_larger_of_two_known_tests(seed):
    x, y = skewed(8, 1, seed) + 0.3, skewed(8, 1, seed + 10)
    (verdict,) = stats.verdicts({"x": x, "y": y}, resamples=1)
    ranks = scipy.stats.mannwhitneyu(x[:, 0], y[:, 0], method="asymptotic")
    shift = scipy.stats.brunnermunzel(x[:, 0], y[:, 0], distribution="normal")
    assert verdict.probability.value == pytest.approx(ranks.statistic / 64)
    # SciPy's Brunner–Munzel test does not correct for continuity.
    lead = abs(ranks.statistic - 32)
    uneven = 2 * scipy.stats.norm.sf(abs(shift.statistic) * (lead - 0.5) / lead)
    assert verdict.p_value == pytest.approx(max(ranks.pvalue, uneven))


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_verdicts_in_words():
    def outcomes(**algorithms):
        return [verdict.outcome for verdict in stats.verdicts(algorithms, resamples=10)]

    x = skewed(10)
    assert outcomes(a=x, b=x + 1, c=x) == ["b is better", "no clear difference", "b is better"]
    assert outcomes(a=x[:3, :1], b=x[:3, :1] + 9) == ["too few runs to tell"]
    assert set(outcomes(**{a: x[:4, :1] + 9 * i for i, a in enumerate("abc")})) == {
        "too few runs to tell"
    }
    assert outcomes(a=np.ones((9, 2)), b=np.ones((9, 2))) == ["no clear difference"]


def test_the_seeds_needed_give_the_width():
    pilot = np.random.default_rng(0).normal(0, 1, (4, 400))
    exact = (2 * 1.96 / 0.02) ** 2 / 400
    assert stats.seeds_needed(pilot, 0.02, statistic="mean") == pytest.approx(exact, rel=0.1)
    iqm = stats.aggregate(skewed(stats.seeds_needed(skewed(10, 30), 0.05), 30, seed=1))["iqm"]
    assert iqm.high - iqm.low == pytest.approx(0.05, rel=0.25)


@pytest.mark.parametrize("runs", [3, 10])
def test_coverage_of_a_normal_mean_follows_students_t(runs):
    """The interval is about ±1.96 σ̂ / √n, where σ̂² divides by n."""
    covered = statistics_coverage.coverage(
        statistics_coverage.normal, runs, 1, trials=1000, resamples=500
    )
    expected = 1 - 2 * scipy.stats.t.sf(1.96 * np.sqrt((runs - 1) / runs), runs - 1)
    assert covered[2] == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    ("case", "least", "most"),
    [
        ("two, 10 tasks", 0.02, 0.07),
        ("five, 10 tasks, any of the ten pairs", 0.01, 0.07),
        ("picked on the reported seeds", 0.3, 1),
        ("picked on other seeds", 0, 0.05),
    ],
)
def test_false_wins_are_rare_unless_tuning_saw_the_seeds(case, least, most):
    assert least < statistics_coverage.false_wins(case, 5, trials=400) < most


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.aggregate([1, 2]), r"shaped \[runs, tasks\]"),
        (lambda: stats.aggregate([[1, 1], [1, np.nan]]), "Run 1 of the task 1"),
        (lambda: stats.aggregate({}), "no scores"),
        (lambda: stats.aggregate({"a": []}), "task 'a'"),
        (lambda: stats.aggregate({"ppo": skewed(3)}), "one algorithm at a time"),
        (lambda: stats.aggregate(skewed(3), confidence=95), "between 0 and 1"),
        (lambda: stats.verdicts({"x": tied(0), "y": tied(1, "ab")}), r"y has no .* \['c'\]"),
        (lambda: stats.rank_distribution({"x": tied(0)}), "two or more"),
        (lambda: stats.sample_efficiency(np.ones((2, 3, 4)), [1, 2]), "steps must be shaped"),
        (lambda: stats.per_task(skewed(3), statistic="max"), "Choices: iqm"),
        (lambda: stats.seeds_needed(skewed(1), 0.1), "at least two runs"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
