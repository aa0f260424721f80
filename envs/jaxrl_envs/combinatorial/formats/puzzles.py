"""Boxoban's levels, and Sudoku puzzles by the line."""

import itertools
import math
import re
from pathlib import Path

import numpy as np

from jaxrl_envs.combinatorial.formats.lines import Line, read_lines
from jaxrl_envs.core.errors import InputError

MAX_LEVEL = 64
"""The most rows and columns of a Sokoban level."""

_ROW = re.compile(r"[-_ #@+$*.]*")
# Also a damaged one, such as a spreadsheet's 4.3E+78, which must not pass for a title.
_PUZZLE = re.compile(r"[\d.]{9}|\dE\+\d")


def read_levels(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The walls, targets and boxes, [levels, rows, columns], and the players, [levels, 2].

    A level is a run of rows that begin with a wall. Smaller levels are filled up with walls.
    """
    lines = [line for line in read_lines(path) if line.text.strip()]
    levels = [list(rows) for is_row, rows in itertools.groupby(lines, _is_row) if is_row]
    levels = [part for rows in levels for part in _apart(rows)]
    if not levels:
        raise InputError(f"{path} has no level. One is made of rows such as `#@ $ .#`.")
    texts = [[_checked(line) for line in rows] for rows in levels]
    height, width = max(map(len, texts)), max(len(row) for rows in texts for row in rows)
    if height > MAX_LEVEL:
        raise max(levels, key=len)[0].error(f"a level may have {MAX_LEVEL} rows, not {height}")
    filled = (
        "".join(row.ljust(width, "!") for row in rows).ljust(height * width, "!") for rows in texts
    )
    cells = np.frombuffer("".join(filled).encode(), "S1").reshape(-1, height, width)
    walls, beyond, targets, boxes, players = (
        np.isin(cells, [sign.encode() for sign in signs]) for signs in ("#", "!", ".+*", "$*", "@+")
    )
    for wrong, message in (
        (players.sum((1, 2)) != 1, "needs exactly one player"),
        (boxes.sum((1, 2)) != targets.sum((1, 2)), "needs as many boxes as targets"),
        (_escapes(players, walls, beyond), "is not closed by walls. Is it cut short"),
        (~(boxes & ~targets).any((1, 2)), "has no box to move"),
    ):
        if wrong.any():
            raise levels[wrong.argmax()][0].error(f"the level that starts here {message}")
    return walls | beyond, targets, boxes, np.argwhere(players)[:, 1:].astype(np.int32)


def _is_row(line: Line) -> bool:
    """Unlike a title, or a comment such as `# hard ones`."""
    return line.text.lstrip(" -_").startswith(("#", "*")) and not re.search(
        r"[^\W\d_]{2}", line.text
    )


def _apart(rows: list[Line]) -> list[list[Line]]:
    """Levels that only empty lines separate. With one player, such lines are stray."""
    if sum(row.text.count("@") + row.text.count("+") for row in rows) < 2:
        return [rows]
    runs = itertools.groupby(enumerate(rows), lambda pair: pair[1].number - pair[0])
    return [[row for _, row in run] for _, run in runs]


def _checked(line: Line) -> str:
    row = line.text.rstrip()
    if not _ROW.fullmatch(row):
        raise line.error(f"{_ROW.sub('', row)[0]!r} is none of the signs # @ + $ * . and space")
    if len(row) > MAX_LEVEL:
        raise line.error(f"a level may have {MAX_LEVEL} columns, not {len(row)}")
    return row


def _escapes(players: np.ndarray, walls: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """For each level, whether its player could walk off it."""
    margin = ((0, 0), (1, 1), (1, 1))
    reached, floor = np.pad(players, margin), ~np.pad(walls, margin)
    while True:
        around = [np.roll(reached, step, axis) for step in (-1, 1) for axis in (1, 2)]
        if not (new := np.logical_or.reduce(around) & floor & ~reached).any():
            return (reached & np.pad(beyond, margin, constant_values=True)).any((1, 2))
        reached |= new


def read_sudokus(path: Path) -> np.ndarray:
    """[puzzles, size, size], with 0 for a blank.

    A line has a puzzle's 81 or 16 cells, and after a separator anything else, such as a solution.
    """
    lines = [line for line in read_lines(path) if line.fields]
    cells = [line.fields[0].partition(":")[0] for line in lines]
    start = next((i for i, line in enumerate(lines) if _PUZZLE.search(line.text)), None)
    if start is None:
        raise InputError(
            f"{path} has no puzzle. One is a line of 81 digits, with . or 0 for blanks."
        )
    lines, cells = lines[start:], cells[start:]
    size = 4 if len(cells[0]) == 16 else 9
    for line, text in zip(lines, cells, strict=True):
        if strange := re.search(f"[^.0-{size}]", text):
            raise line.error(f"{strange[0]!r} is neither a digit up to {size} nor a blank")
        if len(text) != size * size:
            raise line.error(f"a puzzle needs {size * size} cells, not {len(text)}")
    digits = np.frombuffer("".join(cells).replace(".", "0").encode(), np.int8) - ord("0")
    grids = digits.reshape(-1, size, size)
    b = math.isqrt(size)
    flags = (np.int16(1) << grids >> 1).reshape(-1, b, b, b, b)
    units = [(3, 4), (1, 2), (2, 4)]
    repeats = [
        (flags.sum(u, np.int16) != np.bitwise_or.reduce(flags, u)).any((1, 2)) for u in units
    ]
    taken = [np.bitwise_or.reduce(flags, u, keepdims=True) for u in units]
    playable = ((flags == 0) & (taken[0] | taken[1] | taken[2] != 2**size - 1)).any((1, 2, 3, 4))
    for wrong, message in (
        (np.any(repeats, 0), "a digit is repeated in a row, column or box"),
        (~playable, "the puzzle has no blank that a digit may fill"),
    ):
        if wrong.any():
            raise lines[wrong.argmax()].error(message)
    return grids
