"""Whatever people keep their scores in, as a `Source`."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from jaxrl_agents.report.readers import long, names, nested, runs, wide
from jaxrl_agents.report.readers.source import Request, Source
from jaxrl_agents.storage.folder import RunFolder
from jaxrl_agents.storage.syntax import split_settings
from jaxrl_agents.storage.tables import read_cells
from jaxrl_envs.core.errors import InputError, some, unknown

_OPTIONS = ("algorithm", "score", "columns", "normalized")


def read_source(item: Any, score: str | None = None) -> Source:
    """Reads a path with any `:key=value` options, a table, a mapping or a training result.

    Args:
        score: the column or metric to take, with a minus if less is better.
    """
    options: dict[str, str] = {}
    if isinstance(item, str | os.PathLike):
        item, options = _split_options(os.fspath(item))
    score = options.get("score", score)
    request = Request(
        "the scores", score=score and score.removeprefix("-"), columns=options.get("columns")
    )
    source = _read(item, request)
    if score and score.startswith("-"):
        source = source.negated()
    if "normalized" in options:
        source = dataclasses.replace(source, normalized=options["normalized"] == "true")
    if "algorithm" in options:
        if len(labels := source.labels("algorithm")) > 1:
            raise InputError(f"One name will not do for the algorithms of {item}: {some(labels)}.")
        source = source.renamed(algorithms=dict.fromkeys(labels, options["algorithm"]))
    return source


def _split_options(text: str) -> tuple[Path, dict[str, str]]:
    name, assignments = (text, []) if os.path.exists(text) else split_settings(text)  # noqa: PTH110
    options = {k.strip(): v.strip() for k, _, v in (a.partition("=") for a in assignments)}
    for key in options.keys() - set(_OPTIONS):
        raise unknown(f"option of {name}:", key, _OPTIONS)
    for key, choices in {"normalized": ("true", "false"), "columns": wide.ROLES}.items():
        if key in options:
            options[key] = options[key].lower()
            if options[key] not in choices:
                raise unknown(f"value for {key}:", options[key], choices)
    return Path(name), options


def _read(item: Any, request: Request) -> Source:
    if isinstance(item, Path):
        return _read_path(item, request)
    if isinstance(item, pd.DataFrame):
        return long.read_frame(item, request)
    if isinstance(item, Mapping | list):
        return nested.read_document(item, request)
    if hasattr(item, "_source"):
        return runs.with_score(item._source(), request.score)
    raise InputError(
        f"Cannot read scores from a {type(item).__name__}. Pass a path, a result, a DataFrame, "
        f"or a mapping from each algorithm to its scores."
    )


def _read_path(path: Path, request: Request) -> Source:
    if RunFolder(path).experiment.is_file():
        return runs.with_score(runs.read_folder(RunFolder(path)), request.score)
    if path.is_dir() and not (path := RunFolder(path).scores).exists():
        raise InputError(f"{path.parent} is not a run folder. Name the score files in it.")
    plain = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    request = dataclasses.replace(request, name=str(path), label=plain.stem)
    if (suffix := plain.suffix.lower()) in (".json", ".jsonl"):
        return nested.read_document(nested.read_json(path, lines=suffix == ".jsonl"), request)
    table = read_cells(path, lambda name: names.is_known(name, request.score))
    return long.read_rows(table, request, row="line")
