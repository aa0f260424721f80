"""`jaxrl report`, which also ends `train` and `sweep`."""

import dataclasses
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from jaxrl_agents.report import summary
from jaxrl_agents.report.comparison import load_comparison
from jaxrl_agents.storage.folder import RunFolder
from jaxrl_envs.core.errors import InputError


def report(paths: Sequence[Path], out: Path | None, as_json: bool) -> None:
    if out is not None and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is an HTML page, so --out must end in .html, not {out}.")
    comparison = load_comparison(paths)
    if out is None and len(paths) == 1 and paths[0].is_dir():
        out = RunFolder(paths[0]).report
    if out is not None:
        from jaxrl_agents.report.page import write_page  # Matplotlib is slow to import.

        write_page(comparison, out)

    if as_json:
        print(json.dumps({"algorithms": comparison.aggregates}, default=dataclasses.asdict))
    else:
        print(f"\nFinal scores, with 95% intervals\n\n{_table(summary.task_rows(comparison), 2)}")
        print(f"\n{_table(summary.aggregate_rows(comparison), 1)}\n")
    for line in comparison.notes() + ([f"Report: {out}"] if out else []):
        print(line, file=sys.stderr if as_json else sys.stdout)


def _table(rows: list[list[str]], labels: int) -> str:
    """Aligned columns: the first `labels` to the left, and numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(widths[i]) if i < labels else text.rjust(widths[i])
            for i, text in enumerate(row)
        )
        for row in rows
    )
