"""TSPLIB's distances (Reinelt, 1991), in float64. Every edge is rounded before any sum.

Each takes two arrays of points, [..., axes], that broadcast.
"""

from collections.abc import Callable

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]

_PI, _EARTH_RADIUS = 3.141592, 6378.388  # As the specification has them.


def _nearest(x: np.ndarray) -> np.ndarray:
    return np.floor(x + 0.5)


def _squared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.square(a - b).sum(-1)


def _euclidean(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _nearest(np.sqrt(_squared(a, b)))


def _manhattan(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _nearest(abs(a - b).sum(-1))


def _maximum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _nearest(abs(a - b).max(-1))


def radians(points: np.ndarray) -> np.ndarray:
    """From degrees.minutes."""
    degrees = np.trunc(points)
    return _PI * (degrees + 5 * (points - degrees) / 3) / 180


def _geographic(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = radians(a), radians(b)
    across, apart = np.cos(a[..., 1] - b[..., 1]), np.cos(a[..., 0] - b[..., 0])
    cosine = 0.5 * ((1 + across) * apart - (1 - across) * np.cos(a[..., 0] + b[..., 0]))
    return np.floor(_EARTH_RADIUS * np.arccos(np.clip(cosine, -1, 1)) + 1)


def _diffractometer(*speeds: float) -> Metric:
    """The time of the slowest of three motors. The first turns full circle."""

    def distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        turns = abs(a - b)
        turns[..., 0] = np.minimum(turns[..., 0], abs(turns[..., 0] - 360))
        return _nearest(100 * (turns / speeds).max(-1))

    return distance


METRICS: dict[str, tuple[int, Metric]] = {
    "EUC_2D": (2, _euclidean),
    "EUC_3D": (3, _euclidean),
    "CEIL_2D": (2, lambda a, b: np.ceil(np.sqrt(_squared(a, b)))),
    "MAN_2D": (2, _manhattan),
    "MAN_3D": (3, _manhattan),
    "MAX_2D": (2, _maximum),
    "MAX_3D": (3, _maximum),
    "ATT": (2, lambda a, b: np.ceil(np.sqrt(_squared(a, b) / 10))),
    "GEO": (2, _geographic),
    "XRAY1": (3, _diffractometer(1, 1, 1)),
    "XRAY2": (3, _diffractometer(1.25, 1.5, 1.15)),
}
"""By EDGE_WEIGHT_TYPE: a point's axes, and the distance."""
