"""Tables of scores: long, with one score in each row, or wide."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report.readers.source import Source, TaskFacts
from jaxrl_agents.storage.tables import SCORE_COLUMNS, to_numbers
from jaxrl_envs.core.errors import InputError, some, unknown

# What each column may be called, apart from letter case and punctuation. The first name wins.
NAMES = {
    "algorithm": ["algorithm", "algo", "alg", "method", "agent"],
    "task": ["task", "env", "env_id", "env_name", "environment", "game", "scenario"],
    "seed": ["seed", "run", "run_id", "trial"],
    "step": ["step", "steps", "env_steps", "global_step", "timestep", "timesteps", "frames", "xs"],
    "version": ["env_version", "environment_version", "task_version"],
    "score": [
        *("score", "scores", "final_score", "return", "returns", "episode_return", "eval_return"),
        *("mean_episode_return", "reward", "value", "ys", "hns", "normalized_score"),
    ],
}
RUN_NAME = re.compile(r"(seed|run|trial|s|r)?[\s_=#-]*\d+", re.IGNORECASE)
_SUMMARIES = {"mean", "average", "avg", "median", "iqm", "std", "stdev", "sem", "min", "max"}
_NORMALIZED = re.compile(r"(?<![a-z])(hns|normali[sz]ed)(?![a-z])", re.IGNORECASE)


def is_known(name: str, score: str | None) -> bool:
    known = [alias for aliases in NAMES.values() for alias in aliases] + [score] * bool(score)
    return _key(name) in {_key(str(alias)) for alias in known}


def find_column(role: str, names: Sequence[str], source: str) -> str | None:
    found = [name for name in names if _key(name) in map(_key, NAMES[role])]
    found = [name for name in found if _key(name) == _key(NAMES[role][0])] or found
    if len(found) > 1:
        fix = "Choose with --score" if role == "score" else f"Name one of them {NAMES[role][0]}"
        raise InputError(f"In {source}, the {role} may be any of {some(found)}. {fix}.")
    return found[0] if found else None


def find_score(names: Sequence[str], source: str, wanted: str | None) -> str | None:
    """The column that holds the scores. A minus before `wanted` is not part of its name."""
    if wanted is None:
        return find_column("score", names, source)
    wanted = wanted.removeprefix("-")
    found = [name for name in names if name == wanted] or [
        name for name in names if _key(name) == _key(wanted)
    ]
    if not found:
        raise unknown(f"score in {source}:", wanted, names)
    return found[0]


def read_frame(frame: pd.DataFrame, score: str | None) -> Source:
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names])
    table = frame.reset_index(drop=True).rename(columns=str)
    return read_rows(table, "the table", "scores", score, row="row")


def read_rows(
    table: pd.DataFrame, source: str, label: str, score: str | None, row: str | None
) -> Source:
    """A table as a source. `label` names the algorithm where the table does not."""
    if table.empty:
        raise InputError(f"There are no scores in {source}.")
    names, place = list(table.columns), f"{source}, {row or 'entry'}"
    roles = {role: find_column(role, names, source) for role in NAMES if role != "score"}
    keys = pd.DataFrame({role: table[name] for role, name in roles.items() if name}, table.index)
    others = [name for name in names if name and name not in roles.values()]
    column = find_score(others, source, score)
    if column is None and len(others) == 1 and "task" in keys:
        column = others[0]
    if "" in table and not all(map(RUN_NAME.fullmatch, labels(table[""]))):
        keys = _with_unnamed(keys, table[""], others, source)

    notes, warnings = [], []
    if column is not None:
        long = _spread_lists(keys.assign(score=table[column]), place)
    else:
        role = _wide_role(keys, others, source)
        long, gaps = _lengthen(keys, table[others], role, place)
        kind = {"seed": "run"}.get(role, role)
        notes.append(f"{source} is read as a wide table, with a column for each {kind}.")
        if gaps:
            warnings.append(f"Empty cells in {source} count as no run: {row} {some(gaps)}.")
    task = label if "algorithm" in long else "task"
    long = long.assign(
        **{k: v for k, v in {"algorithm": label, "task": task}.items() if k not in long}
    )
    scores = _tidy(long, place)
    if score is not None and score.startswith("-"):
        scores["score"], column = -scores["score"], f"-{column}"
    return Source(
        source,
        scores,
        row,
        column or "score",
        normalized=bool(_NORMALIZED.search(column or "")),
        notes=tuple(notes),
        warnings=tuple(warnings),
        tasks=_versions(scores["task"], labels(long["version"]), source)
        if "version" in long
        else {},
    )


def labels(cells: pd.Series) -> pd.Series:
    """As text, with one spelling for what looks the same."""
    codes, values = pd.factorize(cells.fillna("").astype(str))
    texts = np.array([unicodedata.normalize("NFC", value.strip()) for value in values], object)
    return pd.Series(texts[codes], cells.index, str)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _with_unnamed(
    keys: pd.DataFrame, unnamed: pd.Series, others: list[str], source: str
) -> pd.DataFrame:
    """A column of labels without a name holds the tasks, if the other columns are runs."""
    if "task" in keys or not all(map(RUN_NAME.fullmatch, others)):
        raise InputError(f"A column of {source} has no name. Call it algorithm, task or seed.")
    return keys.assign(task=unnamed)


def _wide_role(keys: pd.DataFrame, others: list[str], source: str) -> str:
    """What the columns of a table without a score column stand for."""
    if not others:
        raise InputError(f"{source} has no column of scores.")
    if summaries := [name for name in others if _key(name) in _SUMMARIES]:
        raise InputError(
            f"{source} has summaries ({some(summaries)}), but intervals need each run's score. "
            f"Remove them, or choose the column of scores with --score."
        )
    numbered = [name for name in others if RUN_NAME.fullmatch(name)]
    if numbered == others and "seed" not in keys:
        return "seed"
    if numbered == others and "task" in keys and "step" not in keys:
        return "step"
    if "task" not in keys:
        return "task"
    if "algorithm" not in keys and not numbered:
        return "algorithm"
    raise InputError(f"In {source}, the score may be any of {some(others)}. Choose with --score.")


def _lengthen(
    keys: pd.DataFrame, values: pd.DataFrame, role: str, place: str
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each cell, and where cells were empty. That is how run counts differ."""
    empty: Any = (values.isna() | (values == "")).to_numpy()
    if (unused := empty.all(axis=0) & (role != "seed")).any():
        lines = f"{values.index[0]} to {values.index[-1]}"
        raise InputError(f"{place}s {lines}: no score for {some(values.columns[unused])}.")
    if (unused := empty.all(axis=1)).any():
        raise InputError(f"{place} {some(values.index[unused])}: no scores.")
    rows, columns = np.nonzero(~empty)
    numbers = to_numbers(values, place).to_numpy()[rows, columns]
    long = keys.iloc[rows].assign(**{role: values.columns[columns].to_numpy(), "score": numbers})
    return long, [f"{values.index[i]}, {values.columns[j]}" for i, j in np.argwhere(empty)]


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
