"""Job-shop files: the OR-Library's standard format, and Taillard's."""

from pathlib import Path

import numpy as np

from jaxrl_envs.combinatorial.formats.lines import Line, read_lines
from jaxrl_envs.core.errors import InputError

MAX_JOBS, MAX_MACHINES, MAX_OPERATIONS = 10_000, 1_000, 100_000


def read_shop(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each operation's machine, counted from 0, and its duration. Both are [jobs, machines]."""
    lines = [line for line in read_lines(path) if line.fields]
    # Captions may come first, and some of those begin with a number.
    start = next((i for i, line in enumerate(lines) if _is_header(line)), None)
    if start is None:
        raise InputError(f"{path} has no line with the numbers of jobs and of machines.")
    header, rows = lines[start], lines[start + 1 :]
    sizes = header.integers("a size").tolist()
    if len(sizes) not in (2, 6):
        raise header.error(
            f"a job shop opens with `jobs machines` or Taillard's 6 numbers, not {len(sizes)}"
        )
    jobs, width = sizes[:2]
    if not (0 < jobs <= MAX_JOBS and 0 < width <= MAX_MACHINES and jobs * width <= MAX_OPERATIONS):
        raise header.error(
            f"there may be 1 to {MAX_JOBS:,} jobs, 1 to {MAX_MACHINES:,} machines and "
            f"{MAX_OPERATIONS:,} operations, not {jobs:,} × {width:,}"
        )
    words = [line.fields[0].lower().rstrip(":") for line in rows]
    if words[:1] == ["times"]:
        if "machines" not in words:
            raise rows[-1].error("the file ends without its table of Machines")
        middle, first = words.index("machines"), 1
        durations = _table(rows[0], rows[1:middle], jobs, width)
        machines = _table(rows[middle], rows := rows[middle + 1 :], jobs, width)
    else:
        pairs, first = _table(header, rows, jobs, 2 * width), 0
        machines, durations = pairs[:, ::2], pairs[:, 1::2]
    if (wrong := (machines < first) | (machines >= first + width)).any():
        raise rows[wrong.any(1).argmax()].error(
            f"machines count from {first} to {first + width - 1}, but this has {machines[wrong][0]}"
        )
    if durations.sum(dtype=float) >= 2**30:
        raise InputError(f"{path}: the durations must add up to less than 2³⁰.")
    return np.int32(machines - first), np.int32(durations)  # type: ignore[return-value]


def _is_header(line: Line) -> bool:
    return all(field.lstrip("+-").replace(".", "", 1).isdigit() for field in line.fields)


def _table(start: Line, rows: list[Line], jobs: int, width: int) -> np.ndarray:
    while rows and not any(map(str.isalnum, rows[-1].text)):  # A closing rule.
        rows = rows[:-1]
    table = []
    for row in rows[:jobs]:
        table.append(row.integers("each entry"))
        if len(table[-1]) != width:
            raise row.error(f"this job has {len(table[-1])} numbers, but the header needs {width}")
    if len(rows) < jobs:
        raise start.error(f"{len(rows)} jobs follow, but the header has {jobs}")
    if len(rows) > jobs:
        raise rows[jobs].error(f"more follows the header's {jobs} jobs. A file holds one instance")
    return np.array(table)
