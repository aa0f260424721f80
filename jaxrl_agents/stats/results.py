"""What the statistics return. Each displays itself, as text and in a notebook."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Estimate:
    """A statistic and its interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "{} [{}, {}]".format(*format_numbers(self.value, self.low, self.high))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True, eq=False)
class Curve:
    """A statistic along `x`, with an interval at each point. All four are [points]."""

    x: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def estimates(self) -> list[Estimate]:
        points = zip(self.value.tolist(), self.low.tolist(), self.high.tolist(), strict=True)
        return [Estimate(*point) for point in points]

    def _repr_html_(self) -> str:
        import pandas as pd

        return pd.DataFrame(vars(self)).to_html(index=False, max_rows=20)


@dataclass(frozen=True)
class Ratings:
    """Each player's rating on the Elo scale, best first, and the first one's score in each pair."""

    players: dict[str, Estimate]
    pairs: dict[tuple[str, str], Estimate]


@dataclass(frozen=True)
class Verdict:
    """Whether one of two algorithms is better.

    Attributes:
        probability: that a run of `first` beats a run of `second`, on a task drawn at random.
        p_value: of the claim that this differs from ½, corrected for the number of pairs.
        winner: the better one, or None where the runs do not show one.
        decidable: False if there are so few runs that no scores could have shown a winner.
    """

    first: str
    second: str
    probability: Estimate
    p_value: float
    winner: str | None
    decidable: bool

    @property
    def outcome(self) -> str:
        if self.winner is not None:
            return f"{self.winner} is better"
        return "no clear difference" if self.decidable else "too few runs to tell"

    def __str__(self) -> str:
        odds = f"P({self.first} > {self.second}) = {self.probability}"
        return f"{self.outcome}: {odds}, p = {self.p_value:.2g}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def format_numbers(*values: float) -> list[str]:
    """With the same decimals for all: four digits of the largest, or three decimals near 1."""
    magnitude = math.floor(math.log10(max(map(abs, values)) or 1))
    if not -7 <= magnitude < 12:
        return [f"{value:z.3e}" for value in values]
    decimals = max(0, 3 - magnitude) if magnitude >= 0 else max(3, 1 - magnitude)
    # More, until the ends of a narrow interval differ.
    while decimals < 9 - magnitude and 0 < max(values) - min(values) < 2 * 10**-decimals:
        decimals += 1
    return [f"{value:z.{decimals}f}" for value in values]
