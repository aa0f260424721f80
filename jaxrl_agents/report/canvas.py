"""Lays a figure's panels out, on a figure of its own or on the caller's axes."""

import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jaxrl_agents.report.markup import printable
from jaxrl_envs.core.errors import InputError

WIDTH = 10.0
_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "pdf.fonttype": 42,  # Many venues refuse Type 3 fonts.
    "svg.hashsalt": "jaxrl",
}
# Labels stay text, whatever the caller's own settings.
_AS_TEXT: Any = {"text.parse_math": False, "text.usetex": False}
_UNDATED: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": None,
}
FORMATS = tuple(_UNDATED)


@dataclass(frozen=True)
class Plot:
    """Panels by name, each a function that draws on one `Axes`.

    Attributes:
        height: of a row of panels, in inches.
        legend: each label with the style of its line.
        shared_rows: whether the panels have the same labels down their side.
    """

    panels: Mapping[str, Callable[[Axes], None]]
    height: float
    columns: int = 1
    width: float = WIDTH
    legend: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    shared_rows: bool = False

    @property
    def grid(self) -> tuple[int, int]:
        columns = min(self.columns, len(self.panels))
        return math.ceil(len(self.panels) / columns), columns


def draw(plot: Plot, axes: Sequence[Axes]) -> None:
    """On one `Axes` for each panel, with the legend in the first."""
    with matplotlib.rc_context(_AS_TEXT):
        _draw_panels(plot, axes)
        if plot.legend:
            axes[0].legend(*_legend(plot), frameon=False)


def divide(plot: Plot, ax: Any) -> list[Axes]:
    """An `Axes` for each panel: those given, or new ones in the place of a single one."""
    axes, count = list(np.ravel(ax)), len(plot.panels)
    if len(axes) >= count:
        return axes[:count]
    if len(axes) > 1 or (place := axes[0].get_subplotspec()) is None:
        raise InputError(f"This figure needs {count} axes, or one subplot to divide, or a `panel`.")
    cells = place.subgridspec(*plot.grid)
    axes[0].set_visible(False)
    return [axes[0].figure.add_subplot(cells[i]) for i in range(count)]


def compose(plot: Plot, new_figure: Callable[..., Figure] = Figure) -> Figure:
    """On a figure of its own, with the legend above."""
    rows, columns = plot.grid
    width = min(plot.width, plot.width * columns / plot.columns * 1.7)
    longest = max(map(len, plot.legend), default=0)
    across = max(1, int(width * 12) // (longest + 9))
    height = plot.height * rows + 0.25 * math.ceil(len(plot.legend) / across)
    with matplotlib.rc_context(_STYLE | _AS_TEXT):
        figure = new_figure(figsize=(width, height), layout="constrained")
        _draw_panels(
            plot, [figure.add_subplot(rows, columns, i + 1) for i in range(len(plot.panels))]
        )
        if plot.legend:
            figure.legend(*_legend(plot), loc="outside upper left", ncols=across, frameon=False)
    return figure


def render(figure: Figure, kind: str, *, for_browser: bool = False) -> bytes:
    """The file. A browser is left to draw the text, for it has fonts for every script."""
    buffer, fonts = io.BytesIO(), {"svg.fonttype": "none" if for_browser else "path"}
    with matplotlib.rc_context(_STYLE | _AS_TEXT | fonts), warnings.catch_warnings():
        if for_browser:
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(buffer, format=kind, metadata=_UNDATED[kind], dpi=200)
    return buffer.getvalue()


def short(label: str, most: int = 48) -> str:
    """A label that leaves room for the plot. The end is what tells a grid's points apart."""
    text = printable(label)
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 - most + 1 :]}"


def _draw_panels(plot: Plot, axes: Sequence[Axes]) -> None:
    for i, (panel, ax) in enumerate(zip(plot.panels.values(), axes, strict=True)):
        panel(ax)
        if plot.shared_rows and i:
            ax.tick_params(labelleft=False)


def _legend(plot: Plot) -> tuple[list[Line2D], list[str]]:
    handles = [Line2D([], [], **style) for style in plot.legend.values()]
    return handles, [short(label) for label in plot.legend]
