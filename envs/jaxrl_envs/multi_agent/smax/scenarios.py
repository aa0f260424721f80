"""The kinds of unit, the named battles, and where they start."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.random import below, derive, uniform

MAP_SIZE = 32.0

# By kind: marine, marauder, stalker, zealot, zergling and hydralisk. Times are in seconds.
HEALTH, DAMAGE, COOLDOWN, RANGE, SIGHT, SPEED, RADIUS = np.array(
    [
        [45, 125, 160, 150, 35, 80],
        [9, 10, 13, 8, 5, 12],
        [0.61, 1.07, 1.87, 0.86, 0.5, 0.59],
        [5, 6, 6, 2, 2, 5],
        [9, 10, 10, 9, 8, 9],
        [3.15, 2.25, 4.13, 3.15, 4.13, 3.15],
        [0.375, 0.5625, 0.625, 0.5, 0.375, 0.625],
    ],
    np.float32,
)
KINDS = len(HEALTH)
_LETTERS = {"m": 0, "s": 2, "z": 3, "h": 5}

Name = Literal[
    "3m",
    "8m",
    "25m",
    "2s3z",
    "3s5z",
    "5m_vs_6m",
    "10m_vs_11m",
    "27m_vs_30m",
    "3s5z_vs_3s6z",
    "3s_vs_5z",
    "6h_vs_8z",
    "smacv2_5_units",
    "smacv2_10_units",
    "smacv2_20_units",
]


@dataclass(frozen=True)
class Scenario:
    """Units are numbered with the allies first. `kinds` is None where they are drawn."""

    allies: int
    enemies: int
    kinds: tuple[int, ...] | None

    @classmethod
    def named(cls, name: Name) -> "Scenario":
        if name.startswith("smacv2"):
            size = int(name.split("_")[1])
            return cls(size, size, None)
        sides = [
            [
                _LETTERS[letter]
                for n, letter in re.findall(r"(\d+)(\w)", side)
                for _ in range(int(n))
            ]
            for side in name.split("_vs_")
        ]
        return cls(len(sides[0]), len(sides[-1]), (*sides[0], *sides[-1]))

    @property
    def team(self) -> np.ndarray:
        return np.repeat([0, 1], [self.allies, self.enemies])

    def listed_by(self, unit: int) -> tuple[np.ndarray, np.ndarray]:
        """Its teammates and its opponents, as it sees and numbers them. Team 1 counts backwards."""
        units, team = np.arange(len(self.team))[:: -1 if unit >= self.allies else 1], self.team
        friendly = team[units] == team[unit]
        return units[friendly & (units != unit)], units[~friendly]

    def opponents(self) -> np.ndarray:
        """[units, the larger team's size]: whom each attack aims at, or −1."""
        units = range(len(self.team))
        return padded([self.listed_by(unit)[1] for unit in units], max(self.allies, self.enemies))

    def draw(self, key: Array) -> tuple[Any, Array]:
        """The units' kinds, and their positions as [2, units]."""
        team = self.team
        scatter = uniform(derive(key, 0), (2 * len(team),), -2.0, 2.0).reshape(2, -1)
        if self.kinds is not None:
            camps = MAP_SIZE * np.stack([0.25 + team / 2, np.full(len(team), 0.5)])
            return jnp.array(self.kinds), np.float32(camps) + scatter

        kinds = jnp.tile(below(derive(key, 1), (self.allies,), KINDS), 2)
        x, y = uniform(derive(key, 2), (2, self.allies), 0.0, MAP_SIZE)
        mirrored = jnp.stack([jnp.concatenate([x / 2, MAP_SIZE - x / 2]), jnp.tile(y, 2)])
        luck, corner = uniform(derive(key, 3), (6,)), below(derive(key, 4), team.shape, 4)
        outward = luck[corner] * jnp.stack([corner // 2 - 0.5, corner % 2 - 0.5])
        surrounded = MAP_SIZE * (0.5 + outward * (team == (luck[4] < 0.5))) + scatter
        return kinds, jnp.where(luck[5] < 0.5, mirrored, surrounded)


def padded(rows: list[np.ndarray], width: int) -> np.ndarray:
    return np.array([np.pad(row, (0, width - len(row)), constant_values=-1) for row in rows])
