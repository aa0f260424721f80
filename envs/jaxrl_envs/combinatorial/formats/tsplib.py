"""TSPLIB and CVRPLIB, which share one syntax: `KEY : value` lines, then sections of numbers."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from jaxrl_envs.combinatorial.formats.graph import Graph
from jaxrl_envs.combinatorial.formats.lines import Line, read_lines
from jaxrl_envs.combinatorial.formats.metrics import METRICS
from jaxrl_envs.core.errors import InputError

MAX_NODES = 100_000
MAX_MATRIX = 10_000
"""The most nodes whose distances are held as a matrix."""

_KEYS = ["NAME", "TYPE", "DIMENSION", "CAPACITY", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"]
_SECTIONS = [
    f"{name}_SECTION" for name in ("NODE_COORD", "DISPLAY_DATA", "EDGE_WEIGHT", "DEMAND", "DEPOT")
]
# To ignore one of these would solve another problem than the file's.
_CONSTRAINT = re.compile(r"DISTANCE|DURATION|SERVICE_TIME|SALESMEN|SCALE|\w*(MAX_\w+|FIXED_COST)")
_ENTRY = re.compile(r"""[\s"']*([A-Za-z_]\w*)[\s:=,;"']*(.*)""")
# Whether the numbers fill the lower triangle row by row, and how far it lies from the diagonal.
_TRIANGLES = {
    f"{half}_{diagonal}{order}": ((half == "LOWER") == (order == "ROW"), 0 if diagonal else 1)
    for half in ("UPPER", "LOWER")
    for diagonal in ("", "DIAG_")
    for order in ("ROW", "COL")
}


def is_tsplib(lines: list[Line]) -> bool:
    entries = (_ENTRY.match(line.text) for line in lines[:200])
    return any(e and e[1].upper() in ("DIMENSION", "EDGE_WEIGHT_TYPE", *_SECTIONS) for e in entries)


def read_graph(path: Path) -> Graph:
    file = _File(path)
    kind = file.choice("TYPE", ["TSP", "CVRP"], "CVRP" if "DEMAND_SECTION" in file.rows else "TSP")
    metric = file.choice("EDGE_WEIGHT_TYPE", [*METRICS, "EXPLICIT"])
    explicit = metric == "EXPLICIT"
    n = file.count("DIMENSION", 2, MAX_MATRIX if explicit else MAX_NODES)
    file.refuse_constraints(kind)

    ids, points, weights = np.arange(1, n + 1), None, None
    if explicit:
        weights = _matrix(file, n)
        if drawn := [name for name in _SECTIONS[:2] if name in file.rows]:
            ids, points, _ = file.table(drawn[0], n, (2, 3))
    else:
        ids, points, _ = file.table("NODE_COORD_SECTION", n, (METRICS[metric][0],))
        _warn_of_rounding(path, metric, points)
    name = file.values.get("NAME") or path.stem
    if kind == "TSP":
        return Graph(name, ids, metric, points, weights)

    capacity = file.count("CAPACITY", 1, 2**30)
    ids, demands, depot = _demands(file, n, None if points is None else ids, capacity)
    order = np.r_[depot, np.delete(np.arange(n), depot)]
    points = None if points is None else points[order]
    weights = None if weights is None else weights[np.ix_(order, order)]
    return Graph(name, ids[order], metric, points, weights, demands[order], capacity)


class _File:
    """Each keyword's line, with its value or its section's rows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[str, Line] = {}
        self.values: dict[str, str] = {}
        self.rows: dict[str, list[Line]] = {}
        section = None
        for line in read_lines(path):
            entry = None if line.is_numeric else _ENTRY.match(line.text)
            key = entry[1].upper() if entry else ""
            if key == "EOF":
                break
            constrains = entry and _CONSTRAINT.fullmatch(key) and entry[2][:1].isdigit()
            if entry and (key in _KEYS or constrains or key.endswith("_SECTION")):
                if key in self.lines and key != "NAME":
                    raise line.error(f"{key} was given on line {self.lines[key].number} already")
                self.lines[key], self.values[key] = line, entry[2].strip(" \t,;\"'")
                section = self.rows.setdefault(key, []) if key.endswith("_SECTION") else None
            elif section is not None and line.fields and key != "COMMENT":
                section.append(line)

    def line(self, key: str) -> Line:
        if key not in self.lines:
            raise InputError(f"{self.path} has no {key}. Is it cut short, or of another format?")
        return self.lines[key]

    def choice(self, key: str, choices: list[str], default: str | None = None) -> str:
        if default and key not in self.lines:
            return default
        line = self.line(key)
        value = [*self.values[key].split(), ""][0]  # A remark may follow.
        if value.upper() not in choices:
            raise line.error(f"{key} {value[:40]!r} is not supported, only {', '.join(choices)}")
        return value.upper()

    def count(self, key: str, least: int, most: int) -> int:
        line = self.line(key)
        first, second = [*self.values[key].split(), "", ""][:2]  # A remark may follow.
        if second.isdigit():
            raise line.error(f"{key} must be one number, without spaces in it")
        (value,) = line.integers(key, [first])
        if not least <= value <= most:
            raise line.error(f"{key} must be from {least} to {most:,}, not {value:,}")
        return int(value)

    def refuse_constraints(self, kind: str) -> None:
        for key, line in self.lines.items():
            if key not in _KEYS and key not in (_SECTIONS if kind == "CVRP" else _SECTIONS[:3]):
                raise line.error(f"{key} is not supported in a {kind}")

    def table(self, key: str, n: int, widths: tuple[int, ...]) -> tuple[Any, Any, list[Line]]:
        """A row for each node, in the order of the ids: the ids, the other numbers, the lines."""
        start = self.line(key)
        found: dict[int, tuple[np.ndarray, Line]] = {}
        for line in self.rows[key]:
            values = line.numbers()
            if len(values) - 1 not in widths:
                raise line.error(
                    f"a row of {key} needs an id and {widths[0]} more, but this has "
                    f"{len(values)} in all" + ". Decimals need a point" * ("," in line.text)
                )
            widths, node = (len(values) - 1,), int(line.integers("an id", line.fields[:1])[0])
            if node in found:
                raise line.error(f"node {node} was given on line {found[node][1].number} already")
            found[node] = values[1:], line
        if len(found) != n:
            raise start.error(f"{key} has {len(found):,} nodes, but DIMENSION is {n:,}")
        rows, lines = zip(*(found[node] for node in sorted(found)), strict=True)
        return np.array(sorted(found)), np.array(rows), list(lines)


def _warn_of_rounding(path: Path, metric: str, points: np.ndarray) -> None:
    """Of coordinates that are legal, but were hardly meant for the metric."""
    if metric == "GEO":
        if (abs(points) % 1 > 0.605).mean() > 0.2:
            warnings.warn(
                f"{path}: GEO means degrees.minutes, and these look decimal.", stacklevel=2
            )
    elif np.ptp(points, axis=0).max() <= 2 and (points % 1).any():
        warnings.warn(
            f"{path}: {metric} rounds every distance to a whole number, which leaves little of "
            "these. Multiply the coordinates by 10,000 or more.",
            stacklevel=2,
        )


def _matrix(file: _File, n: int) -> np.ndarray:
    layout = file.choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    start, rows = file.line("EDGE_WEIGHT_SECTION"), file.rows["EDGE_WEIGHT_SECTION"]
    parts = [line.numbers() for line in rows]
    lower, offset = _TRIANGLES.get(layout, (False, 0))
    needed = n * n if layout == "FULL_MATRIX" else (n - offset) * (n - offset + 1) // 2
    if (count := sum(map(len, parts))) != needed:
        raise start.error(
            f"EDGE_WEIGHT_SECTION has {count:,} numbers, "
            f"but {layout} needs {needed:,} for DIMENSION {n:,}"
        )
    for line, part in zip(rows, parts, strict=True):
        if part.min() < 0:
            raise line.error(f"the distance {part.min():g} is negative")
    if layout == "FULL_MATRIX":
        weights = np.concatenate(parts).reshape(n, n)
        if (uneven := ~np.isclose(weights, weights.T, 1e-12, 0)).any():
            i, j = np.divmod(uneven.argmax(), n)
            raise start.error(
                f"EDGE_WEIGHT_SECTION must be symmetric, but row {i + 1} has {weights[i, j]:.15g} "
                f"in column {j + 1}, and the reverse is {weights[j, i]:.15g}"
            )
    else:
        weights, triangle = np.zeros((n, n)), np.tri(n, k=-offset, dtype=bool)
        weights[triangle if lower else triangle.T] = np.concatenate(parts)
        weights += weights.T
    np.fill_diagonal(weights, 0)
    return weights


def _demands(file: _File, n: int, known: Any, capacity: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The ids, their demands, and the depot's place among them. `known` ids must be the same."""
    ids, _, lines = file.table("DEMAND_SECTION", n, (1,))
    demands = np.array([line.integers("a demand")[1] for line in lines])
    if known is not None and len(strangers := np.flatnonzero(~np.isin(ids, known))):
        raise lines[strangers[0]].error(f"node {ids[strangers[0]]} has no coordinates")
    if demands[largest := demands.argmax()] > capacity:
        raise lines[largest].error(
            f"the demand {demands[largest]} of node {ids[largest]} exceeds CAPACITY {capacity}"
        )
    start = file.line("DEPOT_SECTION")
    depots = [x for line in file.rows["DEPOT_SECTION"] for x in line.numbers() if x != -1]
    if len(depots) != 1 or depots[0] not in ids:
        given = ", ".join(f"{x:g}" for x in depots[:5]) or "none"
        raise start.error(f"DEPOT_SECTION must name one of the nodes, but has {given}")
    if demands[depot := int(np.searchsorted(ids, depots[0]))]:
        raise lines[depot].error(f"the depot's demand must be 0, not {demands[depot]}")
    return ids, demands, depot


def tour_text(name: str, tour: list[int], length: float) -> str:
    """A `.tour` file."""
    head = [f"NAME : {name}.tour", f"COMMENT : Length {length}", "TYPE : TOUR"]
    body = [f"DIMENSION : {len(tour)}", "TOUR_SECTION", *map(str, tour), "-1", "EOF", ""]
    return "\n".join(head + body)


def routes_text(routes: list[list[int]], cost: float) -> str:
    """A `.sol` file."""
    lines = [f"Route #{i}: {' '.join(map(str, route))}" for i, route in enumerate(routes, 1)]
    return "\n".join([*lines, f"Cost {cost}", ""])
