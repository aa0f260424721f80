"""How runs lie on devices: `runs` needs no communication, and `envs` averages gradients."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import numpy as np
from jax.sharding import Mesh

RUNS, ENVS = "runs", "envs"

# Splitting a run's environments costs about this share of the run's time on one device.
_SPLIT_COST = 0.2


@dataclass(frozen=True)
class Layout:
    """The lengths of the two mesh axes."""

    runs: int
    envs: int

    @property
    def devices(self) -> int:
        return self.runs * self.envs

    def mesh(self) -> Mesh:
        devices = np.array(jax.devices()[: self.devices]).reshape(self.runs, self.envs)
        return Mesh(devices, (RUNS, ENVS))

    def padded(self, runs: int) -> int:
        """The number of runs, with the spare copies that fill the last devices."""
        return math.ceil(runs / self.runs) * self.runs


def choose_layout(runs: int, devices: int, can_shard: Callable[[int], bool]) -> Layout:
    """The layout in which `runs` runs should finish soonest."""

    def cost(envs: int) -> float:
        return math.ceil(runs / (devices // envs)) * (1 / envs + _SPLIT_COST * (envs > 1))

    envs = min(filter(can_shard, range(1, devices + 1)), key=cost)
    rounds = math.ceil(runs / (devices // envs))
    return Layout(math.ceil(runs / rounds), envs)
