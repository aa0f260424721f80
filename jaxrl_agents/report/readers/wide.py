"""Tables with a column for each task, run, algorithm or step."""

from typing import Any

import numpy as np
import pandas as pd

from jaxrl_agents.report.readers.names import RUN_NAME, refuse_steps_as_runs, refuse_summaries
from jaxrl_agents.storage.tables import to_numbers
from jaxrl_envs.core.errors import InputError, some

ROLES = ("algorithm", "task", "seed", "step")


def column_role(keys: pd.DataFrame, others: list[str], source: str) -> str:
    """What the columns of a table without a score column stand for."""
    if not others:
        raise InputError(f"{source} has no column of scores.")
    refuse_summaries(others, source)
    numbered = [name for name in others if RUN_NAME.fullmatch(name)]
    if numbered == others and "seed" not in keys:
        refuse_steps_as_runs(others, source, f"Write {source}:columns=seed or :columns=step")
        return "seed"
    if numbered == others and "task" in keys and "step" not in keys:
        return "step"
    if "task" not in keys:
        return "task"
    if "algorithm" not in keys and not numbered:
        return "algorithm"
    raise InputError(f"In {source}, the score may be any of {some(others)}. Choose with --score.")


def lengthen(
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
