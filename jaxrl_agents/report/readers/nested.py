"""Scores in JSON, or in the mappings and lists that it becomes."""

import dataclasses
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report.readers import long, names
from jaxrl_agents.report.readers.source import Request, Source, TaskFacts
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_agents.storage.tables import SCORE_COLUMNS
from jaxrl_envs.core.errors import InputError, some
from jaxrl_envs.core.files import read_text

_EVALUATION = re.compile(r"step_\d+|absolute_metrics", re.IGNORECASE)
_BOOKKEEPING = ("step_count", "elapsed_time", "steps_per_second")


def read_json(path: Path, lines: bool) -> Any:
    def no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{path} gives {key!r} twice in one object.")
        return mapping

    text, decode, documents = read_text(path), json.JSONDecoder(object_pairs_hook=no_repeats), []
    for skipped, part in enumerate(text.split("\n") if lines else [text]):
        try:
            documents += [decode.decode(part)] if part.strip() or not lines else []
        except json.JSONDecodeError as error:
            line = skipped + error.lineno
            raise InputError(f"{path} is not valid JSON: {error.msg} in line {line}.") from None
    return documents if lines else documents[0]


def read_document(document: Any, request: Request) -> Source:
    source = request.name
    if isinstance(document, Mapping) and _is_marl_eval(document):
        return _read_marl_eval(document, source, request.score)
    if isinstance(document, Mapping) and _is_table(document, request.score):
        lengths = {len(column) for column in document.values() if _is_list(column)}
        if len(lengths) > 1:
            raise InputError(f"The lists in {source} differ in length.")
        sized = lengths or any(isinstance(column, Mapping) for column in document.values())
        table = pd.DataFrame(dict(document) if sized else [document])
        return long.read_rows(table.rename(columns=str), request, "entry")
    if isinstance(document, Mapping):
        if request.score not in (None, "score"):
            raise InputError(
                f"{source} has one unnamed score, not {request.score!r}. "
                f"For one input alone, write PATH:score={request.score}."
            )
        rows = _runs(document, source, request.label)
        found = long.read_rows(pd.DataFrame(rows, None, [*RUN_COLUMNS, "score"]), request, None)
        if found.labels("algorithm") == [request.label]:
            return found
        algorithms, tasks = (some(found.labels(role), 2) for role in ("algorithm", "task"))
        note = f"The keys in {source} are read as algorithms ({algorithms}), on tasks ({tasks})."
        return dataclasses.replace(found, notes=(note,))
    if not isinstance(document, list) or not all(isinstance(r, Mapping) for r in document):
        raise InputError(f"{source} must map tasks to their scores, or be a list of records.")
    records = [{str(k): list(x) if _is_list(x) else x for k, x in r.items()} for r in document]
    return long.read_rows(pd.DataFrame(records, range(1, len(records) + 1)), request, "record")


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _is_table(document: Mapping[Any, Any], score: str | None) -> bool:
    """Whether the keys are the names of columns, not of tasks."""
    # pandas writes a column as a mapping from the rows' numbers.
    rows = [row for column in document.values() if isinstance(column, Mapping) for row in column]
    scores = any(names.is_score(str(key), score) for key in document)
    return scores and all(str(row).isdigit() for row in rows)


def _runs(document: Mapping[Any, Any], source: str, label: str) -> Iterator[tuple[Any, ...]]:
    """From task → scores, or from algorithm → the same or an array [runs, tasks]."""
    for name, given in document.items():
        entry: Any = given.to_dict("list") if isinstance(given, pd.DataFrame) else given
        seeded = isinstance(entry, Mapping) and all(
            names.RUN_NAME.fullmatch(str(key)) and not _is_list(x) for key, x in entry.items()
        )
        if isinstance(entry, Mapping) and not seeded:
            algorithm, tasks = name, entry
        elif _is_list(entry) and len(entry) and all(map(_is_list, entry)):
            if len(set(map(len, entry))) > 1:
                raise InputError(
                    f"In {source}, the runs of {name} differ in their number of tasks."
                )
            algorithm, tasks = name, dict(enumerate(np.array(entry, object).swapaxes(0, 1)))
        else:
            algorithm, tasks = label, {name: entry}
        for task, runs in tasks.items():
            if isinstance(runs, Mapping):
                fix = "Write them as seed_1000, or use records with a step"
                names.refuse_steps_as_runs(list(map(str, runs)), source, fix)
            else:
                runs = dict(enumerate(runs if _is_list(runs) else [runs]))
            if not runs:
                raise InputError(f"In {source}, {algorithm} has no scores for {task}.")
            for seed, value in runs.items():
                yield algorithm, task, seed, _number(value, f"{source}, {task}, run {seed}")


def _number(value: Any, place: str) -> float:
    try:
        if isinstance(value, bool) or _is_list(value):
            raise TypeError
        return np.nan if value is None or value == "" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{place}: {str(value)[:40]} is not a number.") from None


def _is_marl_eval(document: Mapping[Any, Any], depth: int = 4) -> bool:
    """Environment, task, algorithm and run, and then evaluations."""
    if not depth:
        return any(_EVALUATION.fullmatch(str(key)) for key in document)
    return any(isinstance(x, Mapping) and _is_marl_eval(x, depth - 1) for x in document.values())


def _entries(node: Any, depth: int, source: str, path: tuple[str, ...] = ()) -> Iterator[Any]:
    """The keys down to each mapping at `depth`, and that mapping."""
    if not isinstance(node, Mapping) or not node:
        raise InputError(f"{source} has nothing in marl-eval's form at {' > '.join(path)}.")
    if not depth:
        yield (*path, node)
        return
    for key, child in node.items():
        yield from _entries(child, depth - 1, source, (*path, str(key)))


def _read_marl_eval(document: Mapping[Any, Any], source: str, score: str | None) -> Source:
    entries = list(_entries(document, 5, source))
    known = sorted({name for *_, metrics in entries for name in metrics}.difference(_BOOKKEEPING))
    metric = names.find_score(known, source, score) or (known[0] if len(known) == 1 else None)
    if metric is None:
        raise InputError(
            f"In {source}, the score may be any of {some(known)}. Choose with --score."
        )
    homes = Counter(task for _, task in {entry[:2] for entry in entries})
    rows, tasks = [], {}
    for env, task, algorithm, run, evaluation, metrics in entries:
        place = f"{source}, {task}, {algorithm}, {run}, {evaluation}"
        final = evaluation.lower() == "absolute_metrics"
        if final and metric not in metrics:
            continue
        step = np.nan if final else _number(metrics.get("step_count"), place)
        if not (final or step >= 0):
            raise InputError(f"{place} has no step_count.")
        values = metrics.get(metric)
        episodes = [_number(x, place) for x in (values if _is_list(values) else [values])]
        mean = np.mean(episodes or [np.nan])
        name = f"{env}/{task}" if homes[task] > 1 else task
        tasks[name] = TaskFacts({"environment": env})
        rows.append((algorithm, name, run, step, mean))
    scores = pd.DataFrame(rows, columns=SCORE_COLUMNS)
    return Source(source, scores, column=metric, tasks=tasks)
