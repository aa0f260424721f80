"""The bootstrap against rliable's, on the same scores and with the same number of resamples."""

import resource
import subprocess
import sys
import time

import numpy as np

from jaxrl_agents import stats

REPEATS = 2


def scores(runs, tasks, seed=0):
    """Skewed, and on scales that differ between tasks, like human-normalised Atari."""
    return np.random.default_rng(seed).lognormal(np.linspace(-2, 0.5, tasks), 0.5, (runs, tasks))


def rows(estimates):
    return np.array([[e.value, e.low, e.high] for e in estimates])


def their_rows(data, statistic, resamples):
    from rliable import library

    values, intervals = library.get_interval_estimates({"": data}, statistic, reps=resamples)
    return np.column_stack([np.ravel(values[""]), *intervals[""]])


def aggregates(runs, resamples):
    from rliable import metrics

    x, names = scores(runs, 26), ("iqm", "median", "mean", "optimality_gap")
    four = [getattr(metrics, f"aggregate_{name}") for name in names]
    return (
        lambda: rows(stats.aggregate(x, resamples=resamples).values()),
        lambda: their_rows(x, lambda x: np.array([f(x) for f in four]), resamples),
    )


def improvement(runs, resamples):
    from rliable import metrics

    x, y = scores(runs, 26), 0.9 * scores(runs, 26, seed=1)
    return (
        lambda: rows([stats.probability_of_improvement(x, y, resamples=resamples)]),
        lambda: their_rows((x, y), metrics.probability_of_improvement, resamples),
    )


def profile(runs, resamples):
    from rliable import library

    x, thresholds = scores(runs, 26), np.linspace(0.1, 2, 20)

    def theirs():
        values, intervals = library.create_performance_profile({"": x}, thresholds, reps=resamples)
        return np.column_stack([values[""], *intervals[""]])

    return (
        lambda: rows(stats.performance_profile(x, thresholds, resamples=resamples).estimates()),
        theirs,
    )


def race(work, runs, resamples):
    sides, seconds, found = work(runs, resamples), [np.inf, np.inf], [None, None]
    for _ in range(REPEATS):
        for i, side in enumerate(sides):
            began = time.perf_counter()
            found[i] = side()
            seconds[i] = min(seconds[i], time.perf_counter() - began)
    ours, theirs = found
    np.testing.assert_allclose(ours[:, 0], theirs[:, 0], rtol=1e-9)
    apart = np.max(np.abs(ours - theirs)[:, 1:] / (theirs[:, 2:] - theirs[:, 1:2]))
    print(
        f"| {work.__name__} | {runs} | {resamples:,} | {seconds[0]:.3f} | {seconds[1]:.2f} "
        f"| {seconds[1] / seconds[0]:.0f}× | {apart:.1%} |",
        flush=True,
    )


def large():
    x, y = scores(100, 260), scores(100, 260, seed=1)
    for name, work in {
        "aggregates": lambda: stats.aggregate(x, resamples=50_000),
        "improvement": lambda: stats.probability_of_improvement(x, y, resamples=50_000),
    }.items():
        began = time.perf_counter()
        work()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        seconds = time.perf_counter() - began
        print(f"100 runs × 260 tasks × 50,000 resamples, {name}: {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:] == ["large"]:
        large()
        sys.exit()
    subprocess.run([sys.executable, __file__, "large"], check=True)
    print("| Statistic | Runs | Resamples | Ours, s | rliable, s | Ratio | Ends apart |")
    for runs in (5, 10, 100):
        race(aggregates, runs, 50_000)
    for runs in (10, 100):
        race(improvement, runs, 2_000)
    race(profile, 10, 2_000)
