"""The report as one HTML file that needs nothing else, and as files for a paper."""

import base64
import dataclasses
import itertools
import warnings
from pathlib import Path
from typing import Any

import jinja2

from jaxrl_agents.report import canvas, figures, guidance, markup
from jaxrl_agents.report.canvas import Plot
from jaxrl_agents.report.comparison import Comparison
from jaxrl_agents.report.tables import CURVE_TABLES, TABLES
from jaxrl_agents.storage.files import write_text, write_whole
from jaxrl_agents.storage.tables import write_table
from jaxrl_envs.core.errors import some

_MOST_DIAGNOSTICS = 12


def page(comparison: Comparison) -> str:
    logged = list(comparison.metrics)
    plots = {name: build(comparison) for name, build in figures.FIGURES.items()}
    if len(comparison.tasks) == 1:  # The task's own curves show the same.
        del plots["sample_efficiency"]
    return _template("page.html").render(
        **_context(comparison),
        figures={name: _image(plot) for name, plot in plots.items() if plot.panels},
        curve_tasks=len(plots["curves"].panels),
        most_panels=figures.MOST_PANELS,
        logged_tasks=len(logged),
        diagnostics={
            task: _image(figures.diagnostics(comparison, task))
            for task in logged[:_MOST_DIAGNOSTICS]
        },
    )


def summary(comparison: Comparison) -> str:
    """The heart of the page, for a notebook."""
    image = _image(figures.aggregates(comparison))
    return _template("summary.html").render(**_context(comparison), figures={"aggregates": image})


def export(comparison: Comparison, folder: Path) -> None:
    absent = set(TABLES | CURVE_TABLES | figures.FIGURES)
    for name, build in (TABLES | CURVE_TABLES).items():
        if (table := build(comparison)).rows:
            absent.discard(name)
            write_table(table.frame(), folder / f"{name}.csv")
            if name in TABLES:
                write_text(markup.markdown(table), folder / f"{name}.md")
                write_text(markup.latex(table), folder / f"{name}.tex")
    for name, plot in ((name, build(comparison)) for name, build in figures.FIGURES.items()):
        if plot.panels:
            absent.discard(name)
            figure = canvas.compose(_capped(plot))
            for kind in canvas.FORMATS:
                with write_whole(folder / f"{name}.{kind}") as file:
                    file.write(canvas.render(figure, kind))
    if stale := sorted(file.name for file in folder.iterdir() if file.stem in absent):
        warnings.warn(
            f"These files in {folder} are not of this comparison: {some(stale)}.", stacklevel=3
        )


def _template(name: str) -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__, "templates")
    options: dict[str, Any] = {"trim_blocks": True, "undefined": jinja2.StrictUndefined}
    return jinja2.Environment(loader=loader, autoescape=True, **options).get_template(name)


def _context(comparison: Comparison) -> dict[str, Any]:
    return {
        "comparison": comparison,
        "level": f"{100 * comparison.confidence:g}%",
        "notes": guidance.notes(comparison),
        "warnings": guidance.warnings(comparison),
        "table": lambda name: TABLES[name](comparison),
    }


def _capped(plot: Plot) -> Plot:
    panels = dict(itertools.islice(plot.panels.items(), figures.MOST_PANELS))
    return dataclasses.replace(plot, panels=panels)


def _image(plot: Plot) -> dict[str, Any]:
    # As images, figures cannot clash over their element ids, and readers can save each one.
    figure = canvas.compose(_capped(plot))
    svg = base64.b64encode(canvas.render(figure, "svg", for_browser=True)).decode()
    share = figure.get_figwidth() / canvas.WIDTH
    return {"source": f"data:image/svg+xml;base64,{svg}", "rem": round(62 * share, 1)}
