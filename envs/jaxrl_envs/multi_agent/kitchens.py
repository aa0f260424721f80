"""Overcooked's layouts: the five of Carroll et al. (2019), and a user's own as text."""

import functools
import re

import numpy as np

from jaxrl_envs.core.errors import InputError, unknown

MAX_SIDE = 64
LAYOUTS = {
    "cramped_room": "##P## O1.2O #...# #D#S#",
    "asymmetric_advantages": "######### O.#S#O#.S #...P...# #.1.P2..# ###D#D###",
    "coordination_ring": "###P# #.1.P D2#.# O...# #OS##",
    "forced_coordination": "###P# O.#2P O1#.# D.#.# ###S#",
    "counter_circuit": "###PP### #.1....# D.####.S #.....2# ###OO###",
}
_STATIONS = {"O": "onions", "D": "plates", "P": "pot", "S": "serving hatch"}
_SIGNS = "# or X a counter, P a pot, O onions, D plates, S serving, 1 and 2 cooks, . or space floor"


@functools.cache
def parse_layout(layout: str) -> np.ndarray:
    """[rows, columns] of the signs # P O D S . 1 and 2.

    Rows end at line ends or slashes. Where there are none, they end at spaces.
    """
    text = LAYOUTS.get(layout.strip().lower(), layout).strip()
    rows = re.split(r"[\r\n/]", text) if re.search(r"[\r\n/]", text) else text.split()
    rows = [row.strip().upper().replace("X", "#").replace(" ", ".") for row in rows if row.strip()]
    if len(rows) < 2:
        raise unknown("layout", layout[:60], LAYOUTS)
    for number, row in enumerate(rows, 1):
        if strange := re.search(r"[^#PODS.12]", row):
            raise InputError(f"Row {number} of the layout has {strange[0]!r}. Use {_SIGNS}.")
        if len(row) != len(rows[0]):
            raise InputError(
                f"The layout is ragged: row {number} has {len(row)} cells, "
                f"and row 1 has {len(rows[0])}."
            )
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise InputError(f"A layout may have {MAX_SIDE} rows and columns.")
    cells = np.array([list(row) for row in rows])
    _check(cells)
    return cells


def _check(cells: np.ndarray) -> None:
    for cook in "12":
        if (count := (cells == cook).sum()) != 1:
            raise InputError(f"The layout needs cook {cook} once, not {count} times.")
    floor = np.isin(cells, list(".12"))
    if floor.sum() > floor[1:-1, 1:-1].sum():
        raise InputError("The layout has floor at its edge. Close it with counters, #.")
    first, second = (_reach(cells == cook, floor) for cook in "12")
    # With a counter between them, the cooks can hand each other anything.
    together = (first & second & (cells == "#")).any() or (first & second & floor).any()
    reaches = [first | second] if together else [first, second]
    lacks = [[name for s, name in _STATIONS.items() if s not in cells[reach]] for reach in reaches]
    # One may also fill a pot that the other empties.
    pairs = ((first, second), (second, first))
    relay = any("O" in cells[a] and {"D", "S"} <= set(cells[b]) for a, b in pairs)
    if all(lacks) and not (relay and "P" in cells[first & second]):
        who = "no cook can reach" if together else "the cooks share no counter, and one lacks"
        fewest = min(lacks, key=len)
        raise InputError(f"The layout is unsolvable: {who} the {' or '.join(fewest)}.")


def _reach(start: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The cells that a cook can walk on or face."""
    reached = start
    while True:
        walked = reached & floor
        around = [np.roll(walked, step, axis) for step in (-1, 1) for axis in (0, 1)]
        if not (new := np.logical_or.reduce(around) & ~reached).any():
            return reached
        reached = reached | new
