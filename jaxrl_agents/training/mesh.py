"""How runs lie on devices: `runs` needs no communication, and `envs` averages gradients."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import numpy as np
from jax.sharding import Mesh

RUNS, ENVS = "runs", "envs"

# Each halving of a run's environments costs about this share of the run's time on one device.
# The figure for accelerators is a guess.
_CPU_SPLIT_COST, _SPLIT_COST = 0.2, 0.01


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
    split_cost = _CPU_SPLIT_COST if jax.default_backend() == "cpu" else _SPLIT_COST

    def cost(envs: int) -> float:
        return math.ceil(runs / (devices // envs)) * (1 / envs + split_cost * math.log2(envs))

    envs = min(filter(can_shard, range(1, devices + 1)), key=cost)
    rounds = math.ceil(runs / (devices // envs))
    return Layout(math.ceil(runs / rounds), envs)
