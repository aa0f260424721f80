"""A routing file's nodes and their exact distances, on the host."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxrl_envs.combinatorial.formats.metrics import METRICS, radians

_LANDMARKS = 100


@dataclass(frozen=True)
class Graph:
    """Nodes count from 0 in the order of their ids, except that a depot comes first.

    Attributes:
        ids: [nodes]; what the file calls them.
        metric: the EDGE_WEIGHT_TYPE.
        points: [nodes, axes], or None. With `weights` they are only for drawing.
        weights: [nodes, nodes], if the metric is EXPLICIT.
        demands, capacity: of a vehicle routing problem.
    """

    name: str
    ids: np.ndarray
    metric: str
    points: Any
    weights: Any = None
    demands: Any = None
    capacity: int = 0

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def planar(self) -> bool:
        """Whether the distances follow from two coordinates."""
        return self.weights is None and self.points.shape[1] == 2

    def distance(self, a: Any, b: Any) -> np.ndarray:
        """Between arrays of nodes, which broadcast."""
        if self.weights is not None:
            return self.weights[a, b]
        return METRICS[self.metric][1](self.points[a], self.points[b]) * np.not_equal(a, b)

    def length(self, cycle: np.ndarray) -> int | float:
        total = float(self.distance(cycle, np.roll(cycle, 1)).sum())
        return int(total) if total.is_integer() else total

    def layout(self) -> np.ndarray:
        """[nodes, 2] in the unit square, with the same scale on both axes."""
        points = self._embed() if self.points is None else self.points[:, :2]
        if self.metric == "GEO":
            latitude, longitude = radians(points).T
            points = np.column_stack([longitude * np.cos(latitude.mean()), latitude])
        extent = np.ptp(points, axis=0)
        return np.clip((points - points.min(0) - extent / 2) / (extent.max() or 1) + 0.5, 0, 1)

    def _embed(self) -> np.ndarray:
        """Multidimensional scaling from a few landmarks (de Silva and Tenenbaum, 2004)."""
        landmarks = np.linspace(0, len(self) - 1, min(len(self), _LANDMARKS)).astype(int)
        squared = self.weights[:, landmarks] ** 2
        centered = squared - squared[landmarks].mean(0)
        centered -= centered.mean(1, keepdims=True)
        variances, axes = np.linalg.eigh(-centered[landmarks] / 2)
        return centered @ axes[:, :-3:-1] / np.sqrt(np.maximum(variances[:-3:-1], 1e-9))
