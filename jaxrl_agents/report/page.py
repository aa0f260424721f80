"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path

import jinja2

from jaxrl_agents.report import figures, summary
from jaxrl_agents.report.comparison import RESAMPLES, Comparison
from jaxrl_agents.storage.files import write_whole


def write_page(comparison: Comparison, path: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    environment.filters["data_uri"] = _data_uri
    logged = set(comparison.metrics.get("task", ()))
    page = environment.get_template("page.html").render(
        comparison=comparison,
        resamples=RESAMPLES,
        aggregate_rows=summary.aggregate_rows(comparison),
        task_rows=summary.task_rows(comparison),
        aggregates=figures.aggregates_figure(comparison),
        curves=figures.curves_figure(comparison),
        diagnostics={
            task: figures.diagnostics_figure(comparison, task)
            for task in comparison.tasks
            if task in logged
        },
    )
    with write_whole(path) as file:
        file.write(page.encode())


def _data_uri(svg: str) -> str:
    # As images, figures cannot clash over their element ids, and readers can save each one.
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
