"""Where everything lies in a run folder. Reading one needs no JAX."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxrl_agents.storage.files import path_name
from jaxrl_agents.storage.syntax import read_yaml
from jaxrl_envs.core.errors import InputError

FORMAT = 1
RUN_COLUMNS = ["algorithm", "task", "seed"]
EVAL_PREFIX = "eval_"
"""In `metrics.csv`, it marks the means over the evaluation episodes."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def experiment(self) -> Path:
        return self.path / "experiment.yaml"

    @property
    def scores(self) -> Path:
        return self.path / "scores.csv"

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def random_play(self) -> Path:
        return self.path / "random_play.csv"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def tuning(self) -> Path:
        """A run folder of its own, for the grid on the tuning seeds."""
        return self.path / "tuning"

    @property
    def wandb(self) -> Path:
        return self.path / "wandb"

    def policy(self, algorithm: str, task: str, seed: int) -> Path:
        return self.path / "policies" / path_name(algorithm) / path_name(task) / f"seed{seed}.npz"

    def checkpoints(self, algorithm: str, task: str) -> Path:
        """Of the program whose first cell this is."""
        return self.path / "checkpoints" / path_name(algorithm) / path_name(task)

    def read_experiment(self) -> dict[str, Any]:
        document = read_yaml(self.experiment)
        if not isinstance(version := document.get("format"), int) or "record" not in document:
            raise InputError(f"{self.experiment} was not written by a run.")
        if version > FORMAT:
            raise InputError(f"{self.path} has format {version}. Upgrade jaxrl-agents to open it.")
        return document

    def runs(self) -> list[tuple[str, str, int]]:
        """The algorithm, task and seed of every planned run."""
        document = self.read_experiment()
        return [
            (algorithm, task, seed)
            for task, entry in document["envs"].items()
            for algorithm in entry["algorithms"]
            for seed in document["seeds"]
        ]
