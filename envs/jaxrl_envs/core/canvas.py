"""Flat shapes in world coordinates, drawn without a screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

INK, GREY, BLUE, ORANGE = "#222222", "#b8b8b8", "#0072b2", "#e69f00"

# Drawing large and shrinking smooths the edges.
_OVERSAMPLE = 3


class Canvas:
    """A white picture of the rectangle `x` × `y`, with y pointing up."""

    def __init__(self, x: tuple[float, float], y: tuple[float, float], width: int = 320) -> None:
        self._corner = np.array([x[0], y[1]], float)
        self._scale = width * _OVERSAMPLE / float(x[1] - x[0])
        height = round(width * float(y[1] - y[0]) / float(x[1] - x[0]))
        self._image = Image.new("RGB", (width * _OVERSAMPLE, height * _OVERSAMPLE), "white")
        self._draw = ImageDraw.Draw(self._image)

    def line(self, points: Sequence[Any] | np.ndarray, width: float, color: str) -> None:
        pixels = self._pixels(points)
        self._draw.line(pixels, color, max(1, round(width * self._scale)), joint="curve")

    def disc(self, center: Any, radius: float, color: str) -> None:
        (x, y), r = self._pixels([center])[0], radius * self._scale
        self._draw.ellipse((x - r, y - r, x + r, y + r), color)

    def pixels(self) -> np.ndarray:
        return np.asarray(self._image.reduce(_OVERSAMPLE))

    def _pixels(self, points: Sequence[Any] | np.ndarray) -> list[tuple[float, float]]:
        scaled = (np.asarray(points, float) - self._corner) * (self._scale, -self._scale)
        return [(x, y) for x, y in scaled]
