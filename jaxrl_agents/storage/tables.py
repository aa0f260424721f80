"""CSV files, as we write them and as people save them. Labels stay text, also in a spreadsheet."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from jaxrl_agents.storage.files import write_whole
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.files import read_text

SCORE_COLUMNS = [*RUN_COLUMNS, "step", "score"]
_LABELS = ("algorithm", "task")
# A spreadsheet would run such a label as a formula, unless an apostrophe leads it.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_HEADER_ROWS = 20
_MARKED = re.compile(r"-?\d*([.,]\d+)+")
# The marks between thousands and before the decimals.
_NUMBER_STYLES = ((",", "."), (".", ","))


def write_table(table: pd.DataFrame, path: Path) -> None:
    texts = table.select_dtypes(exclude="number")
    escaped = table.assign(**{str(name): texts[name].map(_escape) for name in texts})
    with write_whole(path) as file:
        escaped.rename(columns=_escape).to_csv(file, index=False, lineterminator="\n")


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """One of a run folder's tables. All but the labels are numbers, and NaN where empty."""
    table = read_cells(path, lambda name: name in required)
    if not set(required) <= set(table):
        raise InputError(f"{path} needs a header with the columns {', '.join(required)}.")
    numbers = to_numbers(table.drop(columns=list(_LABELS), errors="ignore"), f"{path}, line")
    for name in {"seed", "step"}.intersection(required):
        if (broken := numbers[name] % 1 != 0).any():
            raise InputError(f"{path}, line {broken.idxmax()}: {name} must be a whole number.")
        numbers[name] = numbers[name].astype("int64")
    return table.assign(**{str(name): numbers[name] for name in numbers}).reset_index(drop=True)


def read_cells(path: Path, expected: Callable[[str], bool]) -> pd.DataFrame:
    """The rows under the header as text, indexed by their line numbers.

    Commas, semicolons or tabs separate the cells, and a title may stand above the header.
    """
    text = read_text(path)
    try:
        found = [row for mark in "\t;," for row in _possible_headers(text, mark, expected)]
        if not found:
            raise InputError(f"{path} is empty.")
        merit, separator, start, header = max(found, key=lambda row: row[0])
        rows = dict(_rows(text, separator, start))
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    if not any(merit[:3]):
        raise InputError(f"{path} needs a header that names its columns.")
    width = len(header)
    if width == 1 and any(re.search(r"[^\d\s]\s+-?\d|\|", cells[0]) for cells in rows.values()):
        raise InputError(f"The cells of {path} must be separated by commas, semicolons or tabs.")
    if separator == ";":
        _check_points(path, rows)
    for line, cells in rows.items():
        if any(cells[width:]):
            raise InputError(f"{path}, line {line}: more cells than the header has columns.")
    body = {
        line: cells[:width] + [""] * (width - len(cells))
        for line, cells in rows.items()
        if cells != header  # Files that were joined repeat it.
    }
    table = pd.DataFrame(list(body.values()), list(body), header, dtype=str)
    table = table.loc[:, (table.columns != "") | (table != "").any().to_numpy()]
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise InputError(f"{path} has two columns named {repeated[0]!r}.")
    return table


def to_numbers(table: pd.DataFrame, place: str) -> pd.DataFrame:
    """Cells as floats, with NaN where empty. 1.5 and 1,5 both do, if the whole table agrees.

    Args:
        place: what an error puts before a row's index, such as "a.csv, line".
    """
    texts = table.select_dtypes(exclude="number").fillna("").astype(str).replace("", "nan")
    try:
        return table.assign(**{str(name): texts[name].astype(float) for name in texts}).astype(
            float
        )
    except ValueError:
        readings = [texts.map(_number_reader(*style)) for style in _NUMBER_STYLES]
    # A cell is unread where it has no value though it does not say NaN.
    written = texts.map(str.lower) != "nan"
    unread = [reading.isna() & written for reading in readings]
    complete = [r for r, cells in zip(readings, unread, strict=True) if not cells.any(axis=None)]
    if not complete:
        wrong, problem = min(unread, key=lambda cells: cells.sum().sum()), "is not a number"
    elif complete[0].equals(complete[-1]):
        return table.assign(**{str(name): complete[0][name] for name in texts}).astype(float)
    else:
        wrong = (readings[0] != readings[1]) & written
        problem = "may have decimals or thousands. Write it without separators, or with a point"
    row, column = next(zip(*wrong.to_numpy().nonzero(), strict=True))
    cell = f"{texts.columns[column]} {texts.iat[row, column]!r}"
    raise InputError(f"{place} {texts.index[row]}: {cell} {problem}.")


def _number_reader(thousands: str, point: str) -> Callable[[str], float]:
    between, before = f"[{thousands}'’ \u00a0\u202f]", re.escape(point)
    whole = rf"(\d*|[1-9]\d{{0,2}}({between}\d{{3}})+)"
    form = re.compile(rf"[-+−]?{whole}({before}\d*)?([eE][-+]?\d+)?")

    def read(text: str) -> float:
        plain = re.sub(between, "", text).replace(point, ".").replace("−", "-")
        return float(plain) if form.fullmatch(text) and _is_number(plain) else float("nan")

    return read


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _possible_headers(
    text: str, separator: str, expected: Callable[[str], bool]
) -> Iterator[tuple[tuple[int, ...], str, int, list[str]]]:
    """Rows near the top, with their merit: expected names, then words above numbers, then width."""
    rows = list(itertools.islice(_rows(text, separator), _HEADER_ROWS))
    numeric = [any(map(_is_number, cells)) for _, cells in rows] + [False]
    widest = widest_with_numbers = 0
    for i, (line, cells) in enumerate(rows):
        names = [cell for cell in cells if cell]
        known = sum(map(expected, names)) if len(names) > 1 else 0
        # pandas leaves the name of its index out.
        known += not cells[0] and len(names) == len(cells) - 1 > widest
        words = sum(any(map(str.isalpha, name)) and not _is_number(name) for name in names)
        if known > 1 or len(names) > widest_with_numbers:  # Or else the data began above it.
            yield (known, words * numeric[i + 1], words, len(names)), separator, line, cells
        widest = max(widest, len(names))
        widest_with_numbers = max(widest_with_numbers, len(names) * numeric[i])


def _rows(text: str, separator: str, header: int | None = None) -> Iterator[tuple[int, list[str]]]:
    """Rows that hold anything, with their line numbers. Given the `header`'s, those below it."""
    lines = itertools.islice(io.StringIO(text, newline=None), header, None)
    # Unless strict, a quote that is never closed swallows the rest of the file.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(header))
    line = header or 0
    try:
        for row in reader:
            line, cells = (header or 0) + reader.line_num, [cell.strip() for cell in row]
            if any(cells):
                yield line, [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
    except csv.Error as error:
        raise csv.Error(f"see the quotes from line {line + 1} on ({error})") from None


def _check_points(path: Path, rows: dict[int, list[str]]) -> None:
    """Where semicolons separate cells, 1.500 often means 1500."""
    marked = {c: line for line, cells in rows.items() for c in cells if _MARKED.fullmatch(c)}
    if marked and all(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell) for cell in marked):
        cell, line = next(iter(marked.items()))
        raise InputError(
            f"{path}, line {line}: {cell} may have decimals or thousands. "
            f"Write thousands without a mark, or separate the cells by commas."
        )


def _escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
