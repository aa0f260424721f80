"""How often intervals cover a known truth, and how often verdicts name a false winner."""

import numpy as np

from jaxrl_agents import stats

TRIALS = 2_000
RESAMPLES = 2_000
RUNS = (3, 5, 10, 20)


def normal(rng, runs, tasks):
    return rng.normal(np.linspace(0.3, 0.9, tasks), 0.2, (runs, tasks))


def skewed(rng, runs, tasks):
    return rng.lognormal(np.linspace(-2, 0.5, tasks), 0.7, (runs, tasks))


def failing(rng, runs, tasks):
    """One run in five learns nothing."""
    return np.where(rng.random((runs, tasks)) < 0.2, 0, normal(rng, runs, tasks))


def estimates(x, y, resamples):
    improvement = stats.probability_of_improvement(x, y, resamples=resamples)
    return [*stats.aggregate(x, resamples=resamples).values(), improvement]


def coverage(draw, runs, tasks, trials=TRIALS, resamples=RESAMPLES):
    """Of the four aggregates, and of the probability of beating an algorithm 10% worse."""
    rng = np.random.default_rng(0)

    def sample(runs, resamples):
        return estimates(draw(rng, runs, tasks), 0.9 * draw(rng, runs, tasks), resamples)

    truth = [estimate.value for estimate in sample(200_000, 1)]
    covered = [
        [e.low <= value <= e.high for e, value in zip(sample(runs, resamples), truth, strict=True)]
        for _ in range(trials)
    ]
    return np.mean(covered, axis=0)


def any_winner(algorithms):
    return any(verdict.winner for verdict in stats.verdicts(algorithms, resamples=1))


def interval_excludes_half(x, y):
    estimate = stats.probability_of_improvement(x, y, resamples=RESAMPLES)
    return not estimate.low <= 0.5 <= estimate.high


def picked(rng, runs, fresh):
    """Whether the best of 12 equal settings on each of 5 tasks beats an equal rival."""
    grid = np.stack([normal(rng, runs, 5) for _ in range(12)])
    best = grid[grid.mean(axis=1).argmax(axis=0), :, np.arange(5)].T
    scores = {"picked": normal(rng, runs, 5) if fresh else best, "rival": normal(rng, runs, 5)}
    return stats.verdicts(scores, resamples=1)[0].winner == "picked"


EQUALS = {
    "two, 1 task": lambda rng, n: any_winner({a: normal(rng, n, 1) for a in "ab"}),
    "two, 10 tasks": lambda rng, n: any_winner({a: skewed(rng, n, 10) for a in "ab"}),
    "two, 10 tasks, scores of 0 or 1": lambda rng, n: any_winner(
        {a: rng.random((n, 10)) < 0.8 for a in "ab"}
    ),
    "two, 10 tasks, against 50 runs of a fifth the spread": lambda rng, n: any_winner(
        {"a": rng.normal(0, 1, (n, 10)), "b": rng.normal(0, 0.2, (50, 10))}
    ),
    "five, 10 tasks, any of the ten pairs": lambda rng, n: any_winner(
        {a: skewed(rng, n, 10) for a in "abcde"}
    ),
    "two, 10 tasks, judged by the interval": lambda rng, n: interval_excludes_half(
        skewed(rng, n, 10), skewed(rng, n, 10)
    ),
    "picked on the reported seeds": lambda rng, n: picked(rng, n, fresh=False),
    "picked on other seeds": lambda rng, n: picked(rng, n, fresh=True),
}


def false_wins(case, runs, trials=TRIALS):
    rng = np.random.default_rng(0)
    return np.mean([EQUALS[case](rng, runs) for _ in range(trials)])


def row(*cells):
    texts = (f"{cell:.0%}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


if __name__ == "__main__":
    row("Scores", "Tasks", "Runs", "IQM", "Median", "Mean", "Optimality gap", "Improvement")
    for draw, tasks in ((normal, 1), (normal, 10), (skewed, 10), (failing, 10)):
        for runs in RUNS:
            row(draw.__name__, tasks, runs, *coverage(draw, runs, tasks))
    row("Equal algorithms", *(f"{runs} runs" for runs in RUNS))
    for case in EQUALS:
        row(case, *(f"{false_wins(case, runs):.1%}" for runs in RUNS))
