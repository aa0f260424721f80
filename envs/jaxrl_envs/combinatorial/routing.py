"""What the routing problems share: distances, files, symmetries and the picture."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.formats.graph import Graph
from jaxrl_envs.combinatorial.formats.tsplib import MAX_MATRIX, read_graph
from jaxrl_envs.combinatorial.problem import FileProblem
from jaxrl_envs.core.canvas import INK, ORANGE, PALETTE, Canvas
from jaxrl_envs.core.env import State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.settings import loaded
from jaxrl_envs.spaces import Box, Nodes, Space

MEAN_DISTANCE = 0.5214  # between two uniform points of the unit square


class Matrix(struct.PyTreeNode):
    """A file's distances. Float32 could not round them as the file's metric does.

    Attributes:
        distances: [nodes, nodes]; int32 if they are whole and no solution can overflow that.
        planar: whether they follow from the coordinates, which otherwise are only for drawing.
    """

    distances: Any
    longest: Any
    planar: bool = struct.field(pytree_node=False)

    @classmethod
    def of(cls, graph: Graph) -> "Matrix":
        nodes = np.arange(len(graph))
        blocks = np.array_split(nodes[:, None], -(-len(nodes) // 64))
        distances = np.concatenate([_narrow(graph.distance(rows, nodes)) for rows in blocks])
        if distances.dtype != np.int32:
            distances = distances.astype(np.float32)
        return cls(distances, distances.max(), graph.planar)


def _narrow(rows: np.ndarray) -> np.ndarray:
    fits = rows.max() * 2 * rows.shape[1] < 2**31 and (rows == np.floor(rows)).all()
    return rows.astype(np.int32 if fits else np.float32)


def distance(matrix: Matrix | None, coordinates: Array, a: Any, b: Any) -> Array:
    """Between arrays of nodes, which broadcast."""
    if matrix is not None:
        return jnp.asarray(matrix.distances)[a, b]
    offset = coordinates[a] - coordinates[b]
    x, y = offset[..., 0], offset[..., 1]
    apart = (x != 0) | (y != 0)  # The root has no gradient at 0.
    return jnp.where(apart, jnp.sqrt(jnp.where(apart, x * x + y * y, 1.0)), 0.0)


class Routing(FileProblem):
    """Its states have `coordinates`, [nodes, 2] in the unit square, and the `current` node.

    With a file, costs are in the file's metric and the coordinates are its own, rescaled.
    """

    matrix: Matrix | None = loaded()
    symmetries: ClassVar[int] = 8

    def from_graph(self, graph: Graph) -> dict[str, Any]:
        """As `read`, without the matrix."""
        raise NotImplementedError

    def cycles(self, state: State) -> list[np.ndarray]:
        """The solution so far, on the host. One that is finished ends where it began."""
        raise NotImplementedError

    def read(self, path: Path) -> dict[str, Any]:
        graph = read_graph(path)
        if len(graph) > MAX_MATRIX:
            raise InputError(
                f"{path} has DIMENSION {len(graph):,}, and an environment holds the distances of "
                f"at most {MAX_MATRIX:,} nodes. `jaxrl solve` takes more."
            )
        return {**self.from_graph(graph), "matrix": Matrix.of(graph)}

    def symmetric(self, state: State, number: Array) -> State:
        points = jnp.where(number & 4, state.coordinates[:, ::-1], state.coordinates)
        return state.replace(coordinates=jnp.where(number & jnp.array([1, 2]), 1 - points, points))

    def render(self, state: State) -> np.ndarray:
        return draw_routes(np.asarray(state.coordinates), self.cycles(state))

    @property
    def _longest(self) -> Array:
        """No edge is longer."""
        return (
            jnp.float32(math.sqrt(2)) if self.matrix is None else jnp.asarray(self.matrix.longest)
        )

    def _geometry_space(self, nodes: int) -> dict[str, Space]:
        if self.matrix is None or self.matrix.planar:
            return {"coordinates": Nodes(0.0, 1.0, (nodes, 2))}
        return {"distances": Box(0.0, 1.0, (nodes,))}

    def _geometry(self, state: State) -> dict[str, Array]:
        if self.matrix is None or self.matrix.planar:
            return {"coordinates": state.coordinates}
        row = jnp.asarray(self.matrix.distances)[jnp.maximum(state.current, 0)]
        return {"distances": jnp.minimum(row / jnp.maximum(self._longest, 1e-30), 1)}


def draw_routes(points: np.ndarray, paths: Sequence[np.ndarray], width: int = 320) -> np.ndarray:
    """Each path in its own colour, with the first one's start marked."""
    canvas = Canvas((-0.05, 1.05), (-0.05, 1.05), width)
    radius = min(0.014, 0.09 / math.sqrt(len(points)))
    for i, path in enumerate(paths):
        if len(path) > 1:
            canvas.line(points[path], 0.55 * radius, PALETTE[i % len(PALETTE)])
    for point in points:
        canvas.disc(point, radius, INK)
    if len(paths[0]):
        canvas.shape(points[paths[0][0]], 0.022, 1, INK)
        canvas.shape(points[paths[0][0]], 0.016, 1, ORANGE)
    return canvas.pixels()
