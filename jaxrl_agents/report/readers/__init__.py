"""Whatever people keep their scores in, as a `Source`."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from jaxrl_agents.report.readers import nested, runs, tabular
from jaxrl_agents.report.readers.source import Source
from jaxrl_agents.storage.folder import RunFolder
from jaxrl_agents.storage.syntax import split_settings
from jaxrl_agents.storage.tables import read_cells
from jaxrl_envs.core.errors import InputError, some, unknown

_OPTIONS = ("algorithm", "score", "normalized")


def read_source(item: Any, score: str | None = None) -> Source:
    """Reads a path with any `:key=value` options, a table, a mapping or a training result.

    Args:
        score: the column or metric to take where an input names several.
    """
    if isinstance(item, str | os.PathLike):
        return _with_options(os.fspath(item), score)
    if isinstance(item, pd.DataFrame):
        return tabular.read_frame(item, score)
    if isinstance(item, Mapping | list):
        return nested.read_document(item, "the scores", "scores", score)
    if hasattr(item, "_source"):
        return item._source()
    raise InputError(
        f"Cannot read scores from a {type(item).__name__}. Pass a path, a result, a DataFrame, "
        f"or a mapping from each algorithm to its scores."
    )


def _with_options(text: str, score: str | None) -> Source:
    name, assignments = (text, []) if os.path.exists(text) else split_settings(text)  # noqa: PTH110
    options = {k.strip(): v.strip() for k, _, v in (a.partition("=") for a in assignments)}
    for key in options.keys() - set(_OPTIONS):
        raise unknown(f"option of {name}:", key, _OPTIONS)
    source = _read_path(Path(name), options.get("score", score))
    if "normalized" in options:
        if (answer := options["normalized"].lower()) not in ("true", "false"):
            raise InputError(f"normalized must be true or false, not {answer!r}.")
        source = dataclasses.replace(source, normalized=answer == "true")
    if "algorithm" in options:
        if len(labels := source.labels("algorithm")) > 1:
            raise InputError(
                f"{name} holds several algorithms, so one name will not do: {some(labels)}."
            )
        source = source.renamed(algorithms=dict.fromkeys(labels, options["algorithm"]))
    return source


def _read_path(path: Path, score: str | None) -> Source:
    if RunFolder(path).experiment.is_file():
        return runs.read_folder(RunFolder(path))
    if path.is_dir():
        if not (path := RunFolder(path).scores).exists():
            raise InputError(f"{path.parent} is not a run folder. Name the score files in it.")
        score = None
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    if (suffix := plain.suffix.lower()) in (".json", ".jsonl"):
        document = nested.read_json(path, lines=suffix == ".jsonl")
        return nested.read_document(document, str(path), plain.stem, score)
    table = read_cells(path, lambda name: tabular.is_known(name, score))
    return tabular.read_rows(table, str(path), plain.stem, score, row="line")
