"""An experiment with every setting resolved, checked before anything compiles."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxrl_agents.algorithms.agent import Agent
from jaxrl_agents.training.program import Setup
from jaxrl_agents.training.trainer import Job
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError, some, unknown
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.settings import configure, convert, setting
from jaxrl_envs.core.vector import vectorize

MAX_RUNS = 100_000
_MAX_UPDATES = 2**31 - 1


@dataclass(frozen=True)
class Evaluation:
    """When runs are scored, and on how many episodes. The budget's end is always scored."""

    episodes: int = setting(64, "Per score.", at_least=1, at_most=1_000_000)
    points: int = setting(10, "Even intervals, from step 0.", at_least=1, at_most=10_000)
    steps: tuple[int, ...] = setting((), "Exact steps, in place of `points`.", at_least=0)

    def schedule(self, budget: int) -> tuple[int, ...]:
        steps = self.steps or [budget * i // self.points for i in range(self.points)]
        return (*sorted({step for step in steps if step < budget}), budget)


@dataclass(frozen=True)
class Task:
    """An environment under a name, with its budget of steps per run."""

    name: str
    env: Env
    steps: int
    score: str = "return"


@dataclass(frozen=True)
class Cell:
    """One algorithm on one task.

    Attributes:
        tuned: whether its settings start from a preset, or were chosen by `tune`.
        grid, point: for a point of a grid, the grid's label and the settings that it varies.
        tuning: for the winner of a grid, the record of how it won.
    """

    algorithm: str
    agent: Agent
    task: Task
    tuned: bool
    grid: str = ""
    point: tuple[str, ...] = ()
    tuning: Mapping[str, Any] | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.algorithm, self.task.name


@dataclass(frozen=True)
class Group:
    """Cells that share a compiled program. The job's runs go by cell, then by seed."""

    cells: Sequence[Cell]
    seeds: Sequence[int]
    job: Job

    @property
    def runs(self) -> list[tuple[str, str, int]]:
        return [(*cell.key, seed) for cell in self.cells for seed in self.seeds]


@dataclass(frozen=True)
class Experiment:
    """Every cell, trained from every seed.

    Attributes:
        env_shards: devices per run, or None to choose.
        init: a policy whose weights every run starts from.
        tuning_seeds: if there are any, they narrow each grid to one point before `seeds` train.
    """

    cells: Sequence[Cell]
    seeds: Sequence[int]
    evaluation: Evaluation
    env_shards: int | None = None
    init: Policy | None = None
    tuning_seeds: Sequence[int] = ()

    def __post_init__(self) -> None:
        check_run_count(len(self.cells) * max(len(self.seeds), len(self.tuning_seeds)))
        if self.tuning_seeds and not any(cell.point for cell in self.cells):
            raise InputError("`tune` needs an algorithm with a `grid` to choose from.")
        if shared := sorted(set(self.seeds) & set(self.tuning_seeds)):
            raise InputError(
                f"Tuning needs seeds of its own, but {some(shared)} would be reported."
            )
        for cell in self.cells:
            try:
                self._check(cell)
            except InputError as error:
                raise InputError(f"{cell.algorithm} on {cell.task.name}: {error}") from None
        for group in self.groups:
            self._check_score(group.cells[0].task)

    @property
    def tasks(self) -> list[Task]:
        return list({cell.task.name: cell.task for cell in self.cells}.values())

    @functools.cached_property
    def groups(self) -> list[Group]:
        """Cells that differ only in floats go together."""
        by_program: dict[Any, list[Cell]] = {}
        for cell in self.cells:
            leaves, structure = jax.tree.flatten((cell.agent, cell.task.env))
            program = (structure, tuple(map(np.shape, leaves)), cell.task.steps, cell.task.score)
            by_program.setdefault(program, []).append(cell)
        return [Group(cells, self.seeds, self._job(cells)) for cells in by_program.values()]

    def _job(self, cells: Sequence[Cell]) -> Job:
        setups = [
            Setup(cell.agent, cell.task.env, np.uint32(seed), self.init)
            for cell in cells
            for seed in self.seeds
        ]
        task = cells[0].task
        schedule = self.evaluation.schedule(task.steps)
        return Job(setups, schedule, self.evaluation.episodes, task.score)

    def _check(self, cell: Cell) -> None:
        agent, env, steps = cell.agent, cell.task.env, cell.task.steps
        agent.validate(env)
        batch = agent.steps_per_update(env)
        if not 1 <= steps // batch <= _MAX_UPDATES:
            raise InputError(
                f"steps = {steps:,} must allow from 1 to {_MAX_UPDATES:,} updates "
                f"of {batch:,} steps each."
            )
        if self.env_shards is not None and not agent.can_shard(env, self.env_shards):
            raise InputError(
                f"env_shards = {self.env_shards} must divide num_envs and any batch_size, and "
                f"leave each device a share that any minibatches and pool_size divide."
            )
        if (warmup := getattr(agent, "warmup_steps", 0)) > steps // batch * batch:
            raise InputError(f"steps = {steps:,} end before warmup_steps = {warmup:,}.")
        if self.init is not None:
            self.init.check(env)

    @staticmethod
    def _check_score(task: Task) -> None:
        if (name := task.score.removeprefix("-")) in ("return", "length"):
            return
        _, timestep = jax.eval_shape(lambda: vectorize(task.env, 1).reset(jax.random.key(0)))
        if name not in timestep.info:
            raise unknown(f"score for {task.name}", name, ["return", "length", *timestep.info])


def check_run_count(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"An experiment may have {MAX_RUNS:,} runs, not {runs:,}.")


def parse_seeds(seeds: Any, first: int = 0) -> tuple[int, ...]:
    """Seed numbers from their list, or from their count."""
    if not isinstance(seeds, list | tuple | range):
        count = convert("seeds", seeds, int)
        if count < 1:
            raise InputError(f"seeds must be at least 1, not {count}.")
        seeds = range(first, first + count)
    check_run_count(len(seeds))
    numbers = convert("seeds", list(seeds), tuple[int, ...])
    if not numbers or len(set(numbers)) < len(numbers) or not all(0 <= n < 2**32 for n in numbers):
        raise InputError(f"seeds must be different numbers from 0 to 2³² − 1, not {list(numbers)}.")
    return tuple(numbers)


def parse_evaluation(settings: Any) -> Evaluation:
    return configure(Evaluation, convert("eval", settings or {}, dict))


def parse_env_shards(shards: Any) -> int | None:
    if shards is None:
        return None
    if (count := convert("env_shards", shards, int)) < 1:
        raise InputError(f"env_shards must be at least 1, not {count}.")
    return int(count)
