"""Any table, as one with a score in each row."""

import re
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report.readers import names, wide
from jaxrl_agents.report.readers.names import RUN_NAME, labels
from jaxrl_agents.report.readers.source import Request, Source, TaskFacts
from jaxrl_agents.storage.tables import SCORE_COLUMNS, to_numbers
from jaxrl_envs.core.errors import InputError, some

_INDEX = re.compile(r"|index|unnamed: \d+", re.IGNORECASE)
# A chart exported from Weights & Biases has these two beside every line.
_BAND = re.compile(r".*__(MIN|MAX)")


def read_frame(frame: pd.DataFrame, request: Request) -> Source:
    def text(name: Any) -> str:
        return "/".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)

    table = frame.set_axis(list(map(text, frame.columns)), axis=1).reset_index(drop=True)
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise InputError(f"The table has two columns named {repeated[0]!r}.")
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name not in table and (name or not pd.api.types.is_numeric_dtype(values)):
            table[text(name or "")] = values
    return read_rows(table, request, row="row")


def read_rows(table: pd.DataFrame, request: Request, row: str | None) -> Source:
    source = request.name
    if table.empty:
        raise InputError(f"There are no scores in {source}.")
    place, indices = f"{source}, {row or 'entry'}", list(filter(_INDEX.fullmatch, table.columns))
    named = [name for name in table.columns if name not in indices and not _BAND.fullmatch(name)]
    roles = {r: names.find_column(r, named, source) for r in names.NAMES if r != "score"}
    others = [name for name in named if name not in roles.values()]
    column = None if request.columns else names.find_score(others, source, request.score)
    if column is None and len(others) == 1 and roles["task"] and not request.columns:
        column = others[0]
    if column is None and not roles["task"] and _is_task(table, roles, source):
        others, roles["seed"] = [n for n in named if n in others or n == roles["seed"]], None
    keys = pd.DataFrame({role: table[name] for role, name in roles.items() if name}, table.index)
    numbered = [name for name in indices if all(map(RUN_NAME.fullmatch, labels(table[name])))]
    for name in (name for name in indices if name not in numbered):
        keys = _with_unnamed(keys, table[name], others, source)

    notes, warnings = [], []
    if column is not None:
        unused = [name for name in others if name != column]
        if unused and "seed" not in keys:
            warnings += _check_pooling(keys, table[unused], source)
        notes += [f"Not used from {source}: {some(unused)}."] if unused else []
        long = _spread_lists(keys.assign(score=table[column]), place)
    else:
        for name in numbered if "seed" not in keys else ():
            fix = "Name their column seed or step"
            names.refuse_steps_as_runs(list(labels(table[name]).unique()), source, fix)
        # Numbers down the side and along the top are an array [runs, tasks].
        array = numbered and keys.columns.empty and all(map(str.isdigit, others))
        role = request.columns or ("task" if array else wide.column_role(keys, others, source))
        if role in keys:
            raise InputError(f"{source} has a column of {role}s, so the others cannot be {role}s.")
        long, gaps = wide.lengthen(keys, table[others], role, place)
        notes.append(f"{source} is read with a column for each {role}: {some(others, 3)}.")
        if gaps:
            warnings.append(f"Empty cells in {source} count as no run: {row} {some(gaps)}.")
    defaults = {
        "algorithm": request.label,
        "task": request.label if "algorithm" in long else "task",
    }
    scores = _tidy(long.assign(**{k: v for k, v in defaults.items() if k not in long}), place)
    names.refuse_summaries([*scores["task"].unique(), *scores["seed"].unique()], source)
    versions = (
        _versions(scores["task"], labels(long["version"]), source) if "version" in long else {}
    )
    return Source(
        source,
        scores,
        row,
        column or "score",
        normalized=names.is_normalized(column or ""),
        notes=tuple(notes),
        warnings=tuple(warnings),
        tasks=versions,
    )


def _is_task(table: pd.DataFrame, roles: dict[str, str | None], source: str) -> bool:
    """Whether a wide table's `run` is a task, as in DeepMind Control, and not the seed."""
    if (name := roles["seed"]) is None or name.casefold() != "run":
        return False
    values = pd.to_numeric(table[name], errors="coerce").dropna().unique()
    if not len(values) or set(values - min(values)) == set(range(len(values))):
        return False
    if (values % 1 == 0).all():
        raise InputError(
            f"In {source}, the column {name} may hold seeds or a task's scores. "
            f"Name it seed, or add a column of seeds."
        )
    return True


def _check_pooling(keys: pd.DataFrame, unused: pd.DataFrame, source: str) -> list[str]:
    """Without seeds each row is a run, which is wrong if another column tells the rows apart."""
    texts = unused.astype(str)
    cells: Any = [labels(keys[role]) for role in ("algorithm", "task") if role in keys]
    groups: Any = texts.groupby(cells or [np.zeros(len(texts))])
    varying = [name for name in texts if groups[name].nunique().max() > 1]
    if repeating := [name for name in varying if 2 * texts[name].nunique() <= len(texts)] + [
        name for name in unused if any(isinstance(cell, list) for cell in unused[name])
    ]:
        raise InputError(
            f"{source} has no seeds, so its scores would be pooled as runs despite {repeating[0]}. "
            f"Call that column algorithm, task, seed or step, or remove it."
        )
    warning = f"{source} has no seeds, so rows that differ in {some(varying)} count as runs."
    return [warning] if varying else []


def _with_unnamed(
    keys: pd.DataFrame, unnamed: pd.Series, others: list[str], source: str
) -> pd.DataFrame:
    """A column of labels without a name holds the tasks, if the other columns are runs."""
    if "task" in keys or not all(map(RUN_NAME.fullmatch, others)):
        raise InputError(f"A column of {source} has no name. Call it algorithm, task or seed.")
    return keys.assign(task=unnamed)


def _spread_lists(long: pd.DataFrame, place: str) -> pd.DataFrame:
    """A record may hold a whole curve, or the scores of several runs."""

    def lengths(role: str) -> Any:
        return long[role].map(lambda cell: len(cell) if isinstance(cell, list) else -1)

    if long["score"].dtype != object or (sizes := lengths("score")).max() < 0:
        return long
    if "step" not in long or lengths("step").max() < 0:
        if "seed" in long and sizes.max() > 1:
            raise InputError(f"{place} {sizes.idxmax()}: a run with several scores needs steps.")
        return long.explode("score")
    if (uneven := sizes != lengths("step")).any():
        raise InputError(f"{place} {uneven.idxmax()}: the steps and scores differ in number.")
    return (long if "seed" in long else long.assign(seed=long.index)).explode(["step", "score"])


def _tidy(long: pd.DataFrame, place: str) -> pd.DataFrame:
    """The columns of `Source.scores`. Runs without seeds are numbered in their order."""
    numbers = to_numbers(long[[name for name in ("step", "score") if name in long]], place)
    scores = numbers.reindex(columns=["step", "score"])
    for role in ("algorithm", "task", "seed"):
        if role in long:
            scores[role] = labels(long[role]).to_numpy()
            if (empty := scores[role] == "").any():
                raise InputError(f"{place} {some(scores.index[empty].unique())}: no {role}.")
    if "seed" in long:
        scores["seed"] = scores["seed"].str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    else:
        runs = scores.groupby(["algorithm", "task", "step"], dropna=False).cumcount()
        scores["seed"] = runs.astype(str).to_numpy()
    if (broken := (scores["step"] < 0) | np.isinf(scores["step"])).any():
        raise InputError(
            f"{place} {some(scores.index[broken].unique())}: a step below 0, or infinite."
        )
    timed = scores.groupby(["algorithm", "task", "seed"])["step"].transform("count") > 0
    if (broken := timed & scores["step"].isna()).any():
        raise InputError(f"{place} {some(scores.index[broken].unique())}: no step.")
    return scores[SCORE_COLUMNS]


def _versions(tasks: pd.Series, versions: pd.Series, source: str) -> dict[str, TaskFacts]:
    facts: dict[str, TaskFacts] = {}
    for task, version in dict.fromkeys(zip(tasks, versions, strict=True)):
        first = facts.setdefault(task, TaskFacts({"version": version})).definition["version"]
        if first != version:
            raise InputError(f"{source} mixes the versions {first!r} and {version!r} of {task}.")
    return facts
