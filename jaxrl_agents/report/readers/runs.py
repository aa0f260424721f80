"""Our own runs, which also say how they were trained."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pandas as pd

from jaxrl_agents.report.readers.source import CellFacts, Source, TaskFacts
from jaxrl_agents.storage.folder import EVAL_PREFIX, RUN_COLUMNS, RunFolder
from jaxrl_agents.storage.tables import SCORE_COLUMNS, read_table
from jaxrl_envs.core.errors import InputError, unknown


def read_folder(folder: RunFolder) -> Source:
    document = folder.read_experiment()
    if not folder.scores.exists():
        raise InputError(f"{folder.path} has no scores yet. Run its command again to resume.")
    metrics, random_play = pd.DataFrame(), {}
    if folder.metrics.exists():
        metrics = read_table(folder.metrics, [*RUN_COLUMNS, "step"])
    if folder.random_play.exists():
        random_play = dict(read_table(folder.random_play, ["task", "score"]).to_numpy())
    scores = read_table(folder.scores, SCORE_COLUMNS)
    return read_runs(str(folder.path), document, scores, metrics, random_play)


def read_runs(
    name: str,
    document: Mapping[str, Any],
    scores: pd.DataFrame,
    metrics: pd.DataFrame,
    random_play: Mapping[str, float],
) -> Source:
    """The runs that `document`, the content of an `experiment.yaml`, describes."""
    record, tasks, cells = document["record"], {}, {}
    untuned = set(map(tuple, record["untuned"]))
    for task, entry in document["envs"].items():
        definition = {key: entry[key] for key in ("env", "settings", "wrappers", "score")}
        definition["version"] = str(record["env_versions"][task])
        stated = record["score_ranges"][task]
        tasks[task] = TaskFacts(definition, stated and tuple(stated), random_play.get(task))
        for algorithm, settings in entry["algorithms"].items():
            tuning = record.get("tuning", {}).get(task, {}).get(algorithm)
            tuned = (algorithm, task) not in untuned
            cells[algorithm, task] = CellFacts(settings, entry["steps"], tuned, tuning)
    return Source(name, _scores(scores), tasks=tasks, cells=cells, metrics=metrics)


def with_score(source: Source, score: str | None) -> Source:
    """The runs by another of the metrics of their evaluation episodes."""
    if score in (None, "score") or {f.definition["score"] for f in source.tasks.values()} == {
        score
    }:
        return source
    names = source.metrics.columns
    logged = [name.removeprefix(EVAL_PREFIX) for name in names if name.startswith(EVAL_PREFIX)]
    if score not in logged:
        raise unknown(f"score in {source.name}:", score, ["score", *logged])
    table = source.metrics.assign(score=source.metrics[EVAL_PREFIX + score])
    tasks = {task: TaskFacts({**f.definition, "score": score}) for task, f in source.tasks.items()}
    return dataclasses.replace(source, scores=_scores(table), column=score, tasks=tasks)


def _scores(table: pd.DataFrame) -> pd.DataFrame:
    return table[SCORE_COLUMNS].astype({"seed": str, "step": float})
