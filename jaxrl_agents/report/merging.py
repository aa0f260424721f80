"""Several sources as one checked set of runs, each with its final score."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report import labels
from jaxrl_agents.report.readers.source import CellFacts, Source, TaskFacts
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_envs.core.errors import InputError, some

BEST_CHECKPOINT = "its absolute metric, which re-evaluates its best checkpoint"


@dataclass(frozen=True)
class Merged:
    """Every algorithm on every task.

    Attributes:
        scores: the rows of all `sources`, with the number of each one's `source` and its `row`.
        final: a row for each run, with its last `step`, if any, and the `rule` behind its `score`.
        at_step: the step after which scores were left out, if any.
    """

    sources: Sequence[Source]
    algorithms: list[str]
    tasks: list[str]
    scores: pd.DataFrame
    final: pd.DataFrame
    task_facts: Mapping[str, TaskFacts]
    cell_facts: Mapping[tuple[str, str], CellFacts]
    notes: list[str]
    warnings: list[str]
    at_step: float | None


def merge(
    sources: Sequence[Source],
    algorithms: str | Sequence[str] | None,
    tasks: str | Sequence[str] | None,
    at_step: float | None,
    last: int | None,
) -> Merged:
    if not sources:
        raise InputError("There is nothing to compare. Name a run folder or a file of scores.")
    sources, notes = _match_tasks(sources)
    tables = [s.scores.assign(source=i, row=s.scores.index) for i, s in enumerate(sources)]
    scores = pd.concat(tables, ignore_index=True)
    if scores.empty:
        raise InputError("There are no scores yet.")
    kept = labels.pick("algorithm", algorithms, list(scores["algorithm"].unique()))
    scores = scores[scores["algorithm"].isin(kept)]
    names = labels.pick("task", tasks, list(scores["task"].unique()))
    scores = scores[scores["task"].isin(names)]
    task_facts, cell_facts = _merge_facts(sources, set(kept), set(names))
    warnings = list(_unrecorded(sources, cell_facts))
    _check_complete(scores, kept, names)
    if at_step is not None:
        scores = _until(scores, at_step)
    _check_rows(scores, sources)
    final = _final(scores, at_step, last)
    return Merged(
        sources, kept, names, scores, final, task_facts, cell_facts, notes, warnings, at_step
    )


def describe_match(source: str, names: Mapping[str, str]) -> str:
    pairs = (f"{name} as {task}" for name, task in names.items())
    return f"Tasks in {source} are matched despite their spelling: {some(pairs, 2)}."


def _match_tasks(sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    known: dict[str, None] = {}
    matched, notes = [], []
    for source in sources:
        if names := labels.match_tasks(source.labels("task"), list(known)):
            source = source.renamed(tasks=names)
            notes.append(describe_match(source.name, names))
        known.update(dict.fromkeys(source.labels("task")))
        matched.append(source)
    return matched, notes


def _merge_facts(
    sources: Sequence[Source], algorithms: set[str], tasks: set[str]
) -> tuple[dict[str, TaskFacts], dict[tuple[str, str], CellFacts]]:
    seen: dict[tuple[str, str], tuple[Any, str]] = {}

    def agree(what: str, definition: Mapping[str, Any], source: Source, fix: str) -> None:
        for key, value in _flat(definition).items():
            first, origin = seen.setdefault((what, key), (value, source.name))
            if first != value:
                raise InputError(
                    f"{what} has another {key} in {source.name} ({value}) "
                    f"than in {origin} ({first}). {fix}"
                )

    task_facts: dict[str, TaskFacts] = {}
    cell_facts = {}
    for source in (s for s in sources if algorithms.intersection(s.labels("algorithm"))):
        for task in sorted(tasks.intersection(source.tasks)):
            new, old = source.tasks[task], task_facts.get(task, TaskFacts())
            agree(f"The task {task}", new.definition, source, "Their scores are not comparable.")
            task_facts[task] = TaskFacts(
                {**old.definition, **new.definition},
                old.stated_range or new.stated_range,
                new.random_play if old.random_play is None else old.random_play,
            )
        for (algorithm, task), facts in source.cells.items():
            if algorithm in algorithms and task in tasks:
                fix = f"To compare the two, name one as in {source.name}:algorithm=other."
                agree(f"{algorithm} on {task}", facts.settings, source, fix)
                cell_facts[algorithm, task] = facts
    return task_facts, cell_facts


def _unrecorded(sources: Sequence[Source], cells: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A folder from an older version lacks the settings that were added since."""
    for algorithm, task in cells:
        facts = [s.cells[algorithm, task] for s in sources if (algorithm, task) in s.cells]
        settings = [_flat(cell.settings) for cell in facts]
        only = {
            f"{k}={x}" for s in settings for k, x in s.items() if not all(k in o for o in settings)
        }
        if only:
            yield (
                f"Runs of {algorithm} on {task} are pooled, though only some record "
                f"{some(sorted(only), 20)}. They are alike only if those are the defaults."
            )


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        nested = isinstance(value, Mapping)
        flat |= _flat(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat


def _check_complete(scores: pd.DataFrame, algorithms: list[str], tasks: list[str]) -> None:
    have = scores.groupby("algorithm")["task"].agg(set)
    gaps = {a: [t for t in tasks if t not in have.get(a, ())] for a in algorithms}
    if missing := [f"{a} on {some(gaps[a])}" for a in algorithms if gaps[a]]:
        more = f", and for {len(missing) - 3} more algorithms" if len(missing) > 3 else ""
        raise InputError(
            f"Every algorithm needs every task. No scores for {', nor for '.join(missing[:3])}"
            f"{more}. Narrow the comparison with --tasks or --algorithms."
        )


def _check_rows(scores: pd.DataFrame, sources: Sequence[Source]) -> None:
    def name(rows: pd.DataFrame) -> str:
        names = []
        for row in rows.head(6).to_dict("records"):
            source = sources[row["source"]]
            step = "" if np.isnan(row["step"]) else f", step {row['step']:.12g}"
            place = f"{source.name}, {source.row} {row['row']}" if source.row else source.name
            names.append(f"{row['algorithm']} on {row['task']}, seed {row['seed']}{step} ({place})")
        return "; ".join(names) + (f" and {len(rows) - 6} more" if len(rows) > 6 else "")

    if (broken := ~(scores["score"].abs() < 1e100)).any():
        raise InputError(f"Scores that are empty or not finite: {name(scores[broken])}.")
    keys = [*RUN_COLUMNS, "step"]
    if len(repeated := scores[scores.duplicated(keys, keep=False)].sort_values(keys)):
        several = repeated["source"].nunique() > 1
        fix = " If they are different algorithms, name one as in FILE:algorithm=other." * several
        raise InputError(f"Scores that are given twice: {name(repeated)}.{fix}")


def _until(scores: pd.DataFrame, step: float) -> pd.DataFrame:
    """Drops what a curve shows after `step`, its final score included."""
    first = scores.groupby(RUN_COLUMNS)["step"].transform("min")
    if first.isna().all():
        raise InputError("--at-step needs scores with steps, and these have none.")
    if len(late := scores[first > step].drop_duplicates(RUN_COLUMNS)):
        runs = (f"{a} on {t}, seed {s}" for a, t, s in late[RUN_COLUMNS].to_numpy())
        raise InputError(f"No score by step {step:,.0f} for {some(runs)}.")
    return scores[first.isna() | (scores["step"] <= step)]


def _final(scores: pd.DataFrame, at_step: float | None, last: int | None) -> pd.DataFrame:
    points = scores.dropna(subset="step").sort_values("step", kind="stable")
    tails = points.groupby(RUN_COLUMNS).tail(last or 1).groupby(RUN_COLUMNS)
    ends = tails.agg(step=("step", "last"), score=("score", "mean"), source=("source", "last"))
    if len(short := ends.index[tails.size() < (last or 1)]):
        runs = (f"{a} on {t}, seed {s}" for a, t, s in short)
        raise InputError(f"Fewer than {last} scores for {some(runs)}.")
    rule = "its last evaluation" if (last or 1) == 1 else f"the mean of its last {last} evaluations"
    ends["rule"] = rule + ("" if at_step is None else f" up to step {at_step:,.0f}")
    given = scores[scores["step"].isna()].set_index(RUN_COLUMNS)[["step", "score", "source"]]
    given["rule"] = "the one score given"
    both = ends.index.intersection(given.index)
    if last is None:
        ends.loc[both, "score"] = given.loc[both, "score"]
        ends.loc[both, "rule"] = BEST_CHECKPOINT
    return pd.concat([table for table in (ends, given.drop(both)) if len(table)]).reset_index()
