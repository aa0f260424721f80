"""`jaxrl report`, which also ends `train` and `sweep`."""

import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxrl_agents.report.report import check_page_name, compare
from jaxrl_agents.storage.folder import RunFolder


def report(
    paths: Sequence[str],
    as_json: bool,
    out: Path | None = None,
    export: Path | None = None,
    **options: Any,
) -> None:
    """`options` are those of `compare`, or None where the user gave none."""
    options = {name: value for name, value in options.items() if value is not None}
    if out is not None:
        check_page_name(out)
    elif len(paths) == 1 and Path(paths[0]).is_dir() and not options:
        out = RunFolder(Path(paths[0])).report
    found = compare(*paths, **options)
    if out is not None:
        found.save(out)
    if export is not None:
        found.export(export)

    if as_json:
        names = ("verdicts", "seeds_needed", "normalization", "notes", "warnings")
        document = {"algorithms": found.aggregates} | {name: getattr(found, name) for name in names}
        print(json.dumps(document, default=dataclasses.asdict))
        lines = [*found.notes, *(f"Warning: {warning}" for warning in found.warnings)]
    else:
        lines = ["", str(found)]
    lines += [f"Report: {out}" if out else "For all tables and figures, add --out report.html."]
    lines += [f"Figures and tables: {export}"] if export else []
    print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout)
