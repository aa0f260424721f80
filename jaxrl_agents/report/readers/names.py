"""What people call the columns of a table of scores."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from jaxrl_envs.core.errors import InputError, some, unknown

# What each column may be called, apart from letter case and punctuation. The first name wins.
NAMES = {
    "algorithm": ["algorithm", "algo", "alg", "method", "agent", "model"],
    "task": ["task", "env", "env_id", "env_name", "environment", "game", "scenario", "dataset"],
    "seed": ["seed", "run", "run_id", "trial"],
    "step": ["step", "steps", "env_steps", "global_step", "timestep", "timesteps", "frames", "xs"],
    "version": ["env_version", "environment_version", "task_version", "version"],
    "score": [
        *("score", "scores", "final_score", "return", "returns", "episode_return", "eval_return"),
        *("mean_episode_return", "reward", "value", "ys", "hns", "normalized_score"),
    ],
}
_ALL = {alias.replace("_", "") for aliases in NAMES.values() for alias in aliases}
RUN_NAME = re.compile(r"(seed|run|trial|s|r)?[\s_=#-]*\d+", re.IGNORECASE)
_SUMMARIES = {
    "mean",
    "average",
    "avg",
    "median",
    "iqm",
    "std",
    "stdev",
    "sem",
    "min",
    "max",
    "total",
}


def is_known(name: str, score: str | None) -> bool:
    return _key(name) in _ALL or is_score(name, score)


def is_score(name: str, score: str | None) -> bool:
    return _key(name) in map(_key, [score] if score else NAMES["score"])


def find_column(role: str, names: Sequence[str], source: str) -> str | None:
    found = [name for name in names if _key(name) in map(_key, NAMES[role])]
    found = [name for name in found if _key(name) == _key(NAMES[role][0])] or found
    if len(found) > 1:
        fix = "Choose with --score" if role == "score" else f"Name one of them {NAMES[role][0]}"
        raise InputError(f"In {source}, the {role} may be any of {some(found)}. {fix}.")
    return found[0] if found else None


def find_score(names: Sequence[str], source: str, wanted: str | None) -> str | None:
    """The column that holds the scores."""
    if wanted is None:
        return find_column("score", names, source)
    found = [name for name in names if name == wanted] or [
        name for name in names if _key(name) == _key(wanted)
    ]
    if not found:
        raise unknown(f"score in {source}:", wanted, names)
    return found[0]


def is_normalized(column: str) -> bool:
    words = set(re.split(r"[\W_]+", column.casefold()))
    return bool(words & {"hns", "normalized", "normalised"}) and not words & {"non", "not", "un"}


def refuse_summaries(names: Iterable[str], source: str) -> None:
    if summaries := [name for name in names if _key(name) in _SUMMARIES]:
        raise InputError(
            f"{source} has summaries ({some(summaries)}), but intervals need each run's score. "
            f"Remove them, or choose the column of scores with --score."
        )


def refuse_steps_as_runs(names: Sequence[str], source: str, fix: str) -> None:
    if len(names) > 1 and all(re.fullmatch(r"0|\d+000", name) for name in names):
        raise InputError(f"In {source}, {some(names, 3)} may be seeds or steps. {fix}.")


def labels(cells: pd.Series) -> pd.Series:
    """As text, with one spelling for what looks the same."""
    codes, values = pd.factorize(cells.fillna("").astype(str))
    texts = np.array([unicodedata.normalize("NFC", value.strip()) for value in values], object)
    return pd.Series(texts[codes], cells.index, str)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
