"""Flat shapes in world coordinates, drawn without a screen."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

INK, GREY, BLUE, ORANGE = "#222222", "#b8b8b8", "#0072b2", "#e69f00"
GREEN = "#009e73"
# Okabe and Ito's colours, which stay distinct to colour-blind readers, and then three more.
PALETTE = (
    BLUE,
    ORANGE,
    GREEN,
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#f0e442",
    "#777777",
    "#882255",
    "#332288",
)

# After the disc, each shape's corners and its first corner's angle: a square, a triangle, a
# diamond, a hexagon and a triangle on its tip.
_POLYGONS = ((4, 45), (3, 90), (4, 0), (6, 0), (3, 270))

# Drawing large and shrinking smooths the edges.
_OVERSAMPLE = 3


class Canvas:
    """A picture of the rectangle `x` × `y`, with y pointing up."""

    def __init__(
        self,
        x: tuple[float, float],
        y: tuple[float, float],
        width: int = 320,
        background: str = "white",
    ) -> None:
        self._corner = np.array([x[0], y[1]], float)
        self._scale = width * _OVERSAMPLE / float(x[1] - x[0])
        height = round(width * float(y[1] - y[0]) / float(x[1] - x[0]))
        self._image = Image.new("RGB", (width * _OVERSAMPLE, height * _OVERSAMPLE), background)
        self._draw = ImageDraw.Draw(self._image)

    def line(self, points: Sequence[Any] | np.ndarray, width: float, color: str) -> None:
        pixels = self._pixels(points)
        self._draw.line(pixels, color, max(1, round(width * self._scale)), joint="curve")

    def disc(self, center: Any, radius: float, color: str) -> None:
        (x, y), r = self._pixels([center])[0], radius * self._scale
        self._draw.ellipse((x - r, y - r, x + r, y + r), color)

    def shape(self, center: Any, radius: float, kind: int, color: str) -> None:
        """One of six, from 0 for a disc."""
        if kind == 0:
            return self.disc(center, radius, color)
        self.polygon(center, 1.2 * radius, *_POLYGONS[kind - 1], color)

    def polygon(self, center: Any, radius: float, corners: int, first: float, color: str) -> None:
        """A regular one, with a corner at `first` degrees."""
        angles = np.radians(first + 360 * np.arange(corners) / corners)
        outline = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        self._draw.polygon(self._pixels(np.asarray(center, float) + outline), color)

    def fill(self, points: np.ndarray, color: str, brightness: float = 1.0) -> None:
        shaded = tuple(round(brightness * channel) for channel in ImageColor.getrgb(color))
        self._draw.polygon(self._pixels(points), shaded)

    def rectangle(self, center: Any, size: tuple[float, float], color: str) -> None:
        half = np.array([size[0], -size[1]]) / 2
        self._draw.rectangle(self._pixels([center - half, center + half]), color)

    def text(self, center: Any, text: str, size: float, color: str) -> None:
        font = _font(round(size * self._scale))
        self._draw.text(self._pixels([center])[0], text, color, font, anchor="mm")

    def pixels(self) -> np.ndarray:
        return np.asarray(self._image.reduce(_OVERSAMPLE))

    def _pixels(self, points: Sequence[Any] | np.ndarray) -> list[tuple[float, float]]:
        scaled = (np.asarray(points, float) - self._corner) * (self._scale, -self._scale)
        return [(x, y) for x, y in scaled]


class Board(Canvas):
    """A square grid, with row 0 at the top."""

    def __init__(self, size: int, background: str = "white") -> None:
        super().__init__((-0.6, size - 0.4), (0.4 - size, 0.6), background=background)
        for edge in np.arange(size + 1) - 0.5:
            self.line([(edge, 0.5), (edge, 0.5 - size)], 0.03, GREY)
            self.line([(-0.5, -edge), (size - 0.5, -edge)], 0.03, GREY)

    def piece(self, cell: Any, kind: int, color: str, radius: float = 0.36) -> None:
        """`cell` is its row and column."""
        self.shape((cell[1], -cell[0]), radius, kind, color)


class Tiles(Canvas):
    """A grid without lines, with row 0 at the top."""

    def __init__(self, rows: int, columns: int) -> None:
        width = round(max(320, 4 * max(rows, columns)) * min(1, (columns + 0.4) / (rows + 0.4)))
        super().__init__((-0.7, columns - 0.3), (0.3 - rows, 0.7), width, "#777777")
        self.rectangle(np.array([columns - 1, 1 - rows]) / 2, (columns, rows), "white")

    def squares(self, flags: Any, color: str, side: float = 1.0) -> None:
        for row, column in np.argwhere(np.asarray(flags)):
            self.rectangle(np.array([column, -row]), (side, side), color)

    def piece(self, cell: Any, kind: int, color: str, radius: float = 0.34) -> None:
        self.shape((cell[1], -cell[0]), radius, kind, color)


@functools.cache
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    import matplotlib  # Its font has the chess pieces, which Pillow's own lacks.

    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", pixels)
