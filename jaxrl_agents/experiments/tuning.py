"""`tune`: grids run on seeds of their own, and only the winners on the reported ones."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxrl_agents import stats
from jaxrl_agents.experiments.record import plain
from jaxrl_agents.experiments.result import Result
from jaxrl_agents.experiments.spec import Cell, Experiment
from jaxrl_envs.core.errors import InputError


def candidates(experiment: Experiment) -> Experiment:
    """Every grid point, on the tuning seeds and without any held-out tasks."""
    cells = [
        dataclasses.replace(
            cell, task=dataclasses.replace(cell.task, env=cell.task.env.split("train"))
        )
        for cell in experiment.cells
        if cell.point
    ]
    seeds = experiment.tuning_seeds
    return dataclasses.replace(experiment, cells=cells, seeds=seeds, tuning_seeds=())


def winners(experiment: Experiment, tried: Result) -> Experiment:
    """The experiment with each grid narrowed to its best point on each task."""
    curves = {
        key: rows.pivot(index="seed", columns="step", values="score").to_numpy()
        for key, rows in tried.scores.groupby(["algorithm", "task"])
    }
    grids: dict[tuple[str, str], list[Cell]] = {}
    for cell in experiment.cells:
        grids.setdefault((cell.grid or cell.algorithm, cell.task.name), []).append(cell)
    cells = [
        _winner(grid, [_merit(curves[cell.key]) for cell in grid], experiment.tuning_seeds)
        if grid[0].point
        else grid[0]
        for grid in grids.values()
    ]
    return dataclasses.replace(experiment, cells=cells, tuning_seeds=())


def _merit(curves: np.ndarray) -> tuple[float, float]:
    """The final IQM. Where that ties, as on a solved task, the faster learner wins."""
    if not np.isfinite(curves).all():
        return -np.inf, -np.inf
    return stats.aggregate(curves[:, -1:], resamples=1)["iqm"].value, float(curves.mean())


def _winner(grid: list[Cell], merits: list[tuple[float, float]], seeds: Sequence[int]) -> Cell:
    best = grid[merits.index(max(merits))]
    if max(merits)[0] == -np.inf:
        raise InputError(f"Every point of the grid of {best.grid} diverged on {best.task.name}.")
    record = {
        "choice": {name: plain(_setting(best, name)[0]) for name in best.point},
        "edges": [name for name in best.point if _at_edge(best, name, grid)],
        "seeds": list(seeds),
        "scores": {cell.algorithm: merit[0] for cell, merit in zip(grid, merits, strict=True)},
    }
    return Cell(best.grid, best.agent, best.task, tuned=True, tuning=record)


def _at_edge(best: Cell, name: str, grid: list[Cell]) -> bool:
    """Whether it is the least or greatest of several numbers, and the setting could go further."""
    value, bounds = _setting(best, name)
    if isinstance(value, bool) or not isinstance(value, int | np.floating | tuple):
        return False
    values = {_setting(cell, name)[0] for cell in grid}
    ends = {min(values): bounds.get("at_least"), max(values): bounds.get("at_most")}
    return len(values) > 1 and value in ends and value != ends[value]


def _setting(cell: Cell, path: str) -> tuple[Any, Any]:
    """The value at a dotted name, and its field's bounds."""
    value: Any = cell.agent
    for name in path.split("."):
        field = next(field for field in dataclasses.fields(value) if field.name == name)
        value = getattr(value, name)
    return value, field.metadata
