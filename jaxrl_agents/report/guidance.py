"""What a reader must know: how the figures were made, and why they may mislead."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from jaxrl_agents.report.comparison import MOST_PAIRED, Comparison
from jaxrl_agents.report.merging import BEST_CHECKPOINT
from jaxrl_envs.core.errors import some

_FEW_RUNS = 10
_VERY_FEW_RUNS = 5
# Runs that end within this share of each other had the same budget.
_SLACK = 0.02
_SCALE_RATIO = 10


def notes(comparison: Comparison) -> list[str]:
    runs, scale = comparison.runs, comparison.scale
    rules = _rules(comparison)
    lines = [
        f"{f'For {some(names)}, a' if len(rules) > 1 else 'A'} run's final score is {rule}."
        for rule, names in rules.items()
    ]
    lines += scale.notes + runs.notes
    for source in runs.sources:
        if source.column.lower() != "score":
            lines.append(f"The score in {source.name} is {source.column!r}.")
        if source.normalized and scale.method == "reference":
            lines.append(
                f"{source.name} counts as normalised by these references already, from 0 to 1. "
                f"Otherwise write {source.name}:normalized=false."
            )
        lines += source.notes
    if len(comparison.algorithms) > MOST_PAIRED:
        lines.append(f"For pairs and ranks, pick up to {MOST_PAIRED} with --algorithms.")
    return lines


def warnings(comparison: Comparison) -> list[str]:
    checks = (_few_runs, _budgets, _scales, _inputs, _tuning)
    return [warning for check in checks for warning in check(comparison)]


def _rules(comparison: Comparison) -> dict[str, list[str]]:
    pairs = set(zip(*(comparison.runs.final[name] for name in ("rule", "algorithm")), strict=True))
    rules = sorted({rule for rule, _ in pairs})
    return {rule: [a for a in comparison.algorithms if (rule, a) in pairs] for rule in rules}


def _few_runs(comparison: Comparison) -> Iterator[str]:
    fewest = {a: min(map(len, scores.values())) for a, scores in comparison.raw.items()}
    for low, high, consequence in (
        (1, 2, "The intervals leave out all variation on such a task"),
        (2, _VERY_FEW_RUNS, "The intervals are far too narrow to mean much"),
        (_VERY_FEW_RUNS, _FEW_RUNS, "The intervals cover the truth less often than they claim"),
    ):
        if names := [f"{a} ({n})" for a, n in fewest.items() if low <= n < high]:
            yield f"Too few runs per task for {some(names)}. {consequence}."


def _budgets(comparison: Comparison) -> Iterator[str]:
    runs = comparison.runs
    ends = runs.final.groupby("task")["step"]
    spans = dict(zip(ends.groups, zip(ends.min(), ends.max(), strict=True), strict=True))
    uneven = [f"{t} ({a:,.0f} to {b:,.0f})" for t, (a, b) in spans.items() if a < (1 - _SLACK) * b]
    if uneven:
        fix = " --at-step compares them at one step." if runs.at_step is None else ""
        yield f"Unequal budgets: runs end at different steps on {some(uneven, 3)}.{fix}"
    if short := [t for t, (_, end) in spans.items() if end < (1 - _SLACK) * (runs.at_step or 0)]:
        yield f"No run has a score near step {runs.at_step:,.0f} on {some(short)}."
    untimed = runs.final["step"].isna()
    if untimed.any() and not untimed.all():
        names = runs.final.loc[untimed, "algorithm"].unique()
        yield f"No steps are given for {some(names)}, so their budgets may differ from the others'."
    for source in runs.sources:
        reached = source.scores.groupby(["algorithm", "task"])["step"].max()
        if unfinished := [
            f"{algorithm} on {task}"
            for (algorithm, task), facts in source.cells.items()
            if (algorithm, task) in runs.cell_facts
            and reached.get((algorithm, task), -1) < facts.steps
        ]:
            yield f"Not finished in {source.name}: {some(unfinished)}."


def _scales(comparison: Comparison) -> Iterator[str]:
    sources, method = comparison.runs.sources, comparison.scale.method
    normalized = [source.name for source in sources if source.normalized]
    if method != "reference" and 0 < len(normalized) < len(sources):
        yield (
            f"The scores in {some(normalized)} are normalised, and the others may not be. "
            f"--low and --high put them on one scale."
        )
    elif method == "none" and not normalized:
        final = comparison.runs.final
        sizes = final["score"].abs().groupby(final["task"]).max()
        if sizes.max() > _SCALE_RATIO * max(1, sizes.min()):
            yield (
                f"Scores reach {sizes.max():.3g} on {sizes.idxmax()} and {sizes.min():.3g} on "
                f"{sizes.idxmin()}, so a few tasks decide the aggregates. "
                f"Give --low and --high, or --normalize observed."
            )


def _inputs(comparison: Comparison) -> Iterator[str]:
    for source in comparison.runs.sources:
        yield from source.warnings
    yield from comparison.runs.warnings
    rules = _rules(comparison)
    if BEST_CHECKPOINT in rules and len(rules) > 1:
        yield "Best checkpoints stand against other final scores. --last 1 takes each run's last."
    for names in (comparison.algorithms, comparison.tasks):
        plain = {n: unicodedata.normalize("NFKC", n).casefold().strip(".,;") for n in names}
        spellings = Counter(plain.values())
        if alike := [name for name in names if spellings[plain[name]] > 1]:
            yield f"Labels that look like one are kept apart: {some(alike)}."


def _tuning(comparison: Comparison) -> Iterator[str]:
    cells = comparison.runs.cell_facts
    tuned = {key: facts.tuning for key, facts in cells.items() if facts.tuning}
    if edges := [
        f"{name}={tuning['choice'][name]} for {algorithm} on {task}"
        for (algorithm, task), tuning in tuned.items()
        for name in tuning["edges"]
    ]:
        yield f"Tuning chose the edge of its grid, so better may lie beyond: {some(edges)}."
    tried = {
        algorithm: sum(len(t["scores"]) for (a, _), t in tuned.items() if a == algorithm)
        for algorithm in comparison.algorithms
    }
    if len(set(tried.values())) > 1:
        counts = (f"{n} for {algorithm}" for algorithm, n in tried.items())
        yield f"Unequal tuning budgets, in settings tried over all tasks: {some(counts)}."
    if grids := sorted({m[1] for a, _ in cells if (m := re.fullmatch(r"(.+?)\[.+=.+\]", a))}):
        yield (
            f"The grid of {some(grids)} ran on the reported seeds, so its best point looks better "
            f"than it is. `tune: {{seeds: 3}}` picks one on other seeds."
        )
