"""A text file as numbered lines, so that every message can name one."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.files import read_text

_SEPARATORS = str.maketrans(",;\"'", "    ")
_NUMERIC = re.compile(r"[-+]?\.?\d")


@dataclass(frozen=True)
class Line:
    path: Path
    number: int
    text: str

    @property
    def fields(self) -> list[str]:
        """Between spaces, tabs, commas or semicolons, and before any # comment."""
        return self.text.partition("#")[0].translate(_SEPARATORS).split()

    @property
    def is_numeric(self) -> bool:
        return bool(_NUMERIC.match(self.text[:200].translate(_SEPARATORS).lstrip() or "0"))

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.number}: {message}.")

    def numbers(self, fields: list[str] | None = None) -> np.ndarray:
        """Its fields, or the given ones, as float64."""
        try:
            values = np.array(self.fields if fields is None else fields, float)
        except ValueError as error:
            raise self.error(f"{str(error).partition(': ')[2][:40]} is not a number") from None
        if not (abs(values) < 1e15).all():
            raise self.error("a number is not finite, or is 10¹⁵ or more")
        return values

    def integers(self, what: str, fields: list[str] | None = None) -> np.ndarray:
        values = self.numbers(fields)
        if len(wrong := values[(values % 1 != 0) | (values < 0)]):
            raise self.error(f"{what} must be a whole number from 0 up, not {wrong[0]:g}")
        return values.astype(np.int64)


def read_lines(path: Path) -> list[Line]:
    lines = [Line(path, i, text) for i, text in enumerate(read_text(path).splitlines(), 1)]
    if not any(line.text.strip() for line in lines):
        raise InputError(f"{path} is empty.")
    return lines
