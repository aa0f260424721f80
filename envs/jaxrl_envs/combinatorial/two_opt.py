"""2-opt (Croes, 1958), on the host and in a file's exact metric."""

import numpy as np

from jaxrl_envs.combinatorial.formats.graph import Graph

# Past this many nodes, a new edge must lead to one of a node's nearest, so that a pass is linear.
_ALL_PAIRS, _NEIGHBORS = 1000, 16


def two_opt(graph: Graph, cycle: np.ndarray) -> np.ndarray:
    """`cycle` with stretches reversed until none shortens it. It starts at the same node."""
    n = len(cycle)
    near = _neighbors(graph, cycle)
    order, place = np.arange(n), np.arange(n)
    sides = np.array([[1], [-1]])

    def between(a: np.ndarray | int, b: np.ndarray) -> np.ndarray:
        return graph.distance(cycle[a], cycle[b])

    def improve(a: int) -> list[int]:
        """Makes the best move that gives `a` a new edge, and returns the nodes that it touched."""
        others = near[a]
        ours, theirs = order[(place[a] + sides) % n], order[(place[others] + sides) % n]
        old = between(a, ours) + between(others, theirs)
        gain = np.where(others == a, 0, old - between(a, others) - between(ours, theirs))
        side, best = np.unravel_index(gain.argmax(), gain.shape)
        if gain[side, best] <= 1e-12 * old[side, best]:
            return []
        i, j = sorted((place[node] + 1 - side) % n for node in (a, others[best]))
        stretch = np.arange(i, j) if 2 * (j - i) <= n else np.arange(j - n, i) % n
        order[stretch] = order[stretch[::-1]]
        place[order[stretch]] = stretch
        return [a, ours[side, 0], others[best], theirs[side, best]]

    improved = n > 3
    while improved:
        improved, waiting = False, order.tolist()
        while waiting:
            touched = improve(waiting.pop())
            waiting += touched
            improved |= bool(touched)
    return cycle[np.roll(order, -place[0])]


def _neighbors(graph: Graph, cycle: np.ndarray) -> np.ndarray:
    """[nodes, some], as places in `cycle`."""
    n = len(cycle)
    if n <= _ALL_PAIRS:
        return np.broadcast_to(np.arange(n), (n, n))
    if graph.weights is not None:
        rows = (graph.weights[node, cycle].argpartition(_NEIGHBORS) for node in cycle)
        return np.array([row[: _NEIGHBORS + 1].copy() for row in rows])
    from scipy.spatial import KDTree  # Slow to load, and only large files need it.

    points = graph.points[cycle]
    return KDTree(points).query(points, _NEIGHBORS + 1)[1]
