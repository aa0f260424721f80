"""The CSV files of a run folder. Labels stay text, also in a spreadsheet."""

import csv
import io
import itertools
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from jaxrl_agents.storage.files import write_whole
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_envs.core.errors import InputError

SCORE_COLUMNS = [*RUN_COLUMNS, "step", "score"]
_LABELS = ("algorithm", "task")
# A spreadsheet would run such a label as a formula, unless an apostrophe leads it.
_FORMULA = r"^('*[=+\-@\t\r])"


def write_table(table: pd.DataFrame, path: Path) -> None:
    labels = [name for name in _LABELS if name in table]
    escaped = {
        name: table[name].astype(str).str.replace(_FORMULA, r"'\1", regex=True) for name in labels
    }
    with write_whole(path) as file:
        table.assign(**escaped).to_csv(file, index=False, lineterminator="\n")


def read_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """A table with the `required` columns. All but the labels are numbers, and NaN where empty.

    The header may be in any case, below a title, and separated by commas, semicolons or tabs.
    """
    try:
        table = _cells(path, path.read_text(encoding="utf-8-sig"), required)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    for name in table:
        if name in _LABELS:
            table[name] = table[name].str.replace("^'" + _FORMULA[1:], r"\1", regex=True)
            continue
        try:
            table[name] = table[name].replace("", "nan").astype(float)
        except ValueError:
            if name in required:
                line = pd.to_numeric(table[name].replace("", "0"), errors="coerce").isna().idxmax()
                value = table[name].to_dict()[line]
                raise InputError(
                    f"{path}, line {line}: {name} {value!r} is not a number."
                ) from None
    for name in {"seed", "step"}.intersection(required):
        if (broken := table[name] % 1 != 0).any():
            raise InputError(f"{path}, line {broken.idxmax()}: {name} must be a whole number.")
        table[name] = table[name].astype("int64")
    return table.reset_index(drop=True)


def _cells(path: Path, text: str, required: Sequence[str]) -> pd.DataFrame:
    """The rows under the header as text, indexed by their line numbers."""
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in itertools.islice(reader, 20):
            names = [cell.strip() for cell in row]
            header = [name.lower() if name.lower() in required else name for name in names]
            if not set(required) <= set(header):
                continue
            if repeated := [name for name in required if header.count(name) > 1]:
                raise InputError(f"{path} has two columns named {repeated[0]}.")
            rows = {}
            for cells in reader:
                if "".join(cells[len(header) :]).strip():
                    raise InputError(f"{path}, line {reader.line_num}: more cells than columns.")
                if "".join(cells).strip():
                    padded = [*cells, *[""] * len(header)][: len(header)]
                    rows[reader.line_num] = [cell.strip() for cell in padded]
            table = pd.DataFrame(list(rows.values()), list(rows), header, dtype=str)
            return table.loc[:, ~table.columns.duplicated() & (table.columns != "")]
    raise InputError(f"{path} needs a header with the columns {', '.join(required)}.")
