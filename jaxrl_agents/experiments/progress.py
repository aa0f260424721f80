"""A progress bar on standard error, with the speed, the time left and the latest score."""

import time
from types import TracebackType
from typing import Self

import numpy as np
from rich import progress
from rich.console import Console

from jaxrl_agents.experiments.spec import Group
from jaxrl_agents.training.trainer import Trainer

# Where nothing can be redrawn, as in a log file, a line is printed this often.
_LOG_SECONDS = 30


class GroupProgress:
    """The bar of one compiled program. Its speed counts the steps of all its runs."""

    def __init__(self, group: Group, place: str, visible: bool) -> None:
        more = f" and {len(group.cells) - 1} more" if len(group.cells) > 1 else ""
        self._title = "{} {} on {}{}".format(place, *group.cells[0].key, more)
        self._group, self._logged = group, time.monotonic()
        self._console = Console(stderr=True, quiet=not visible, markup=False, highlight=False)
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=None),
            progress.TextColumn("{task.fields[status]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not (visible and (self._console.is_terminal or self._console.is_jupyter)),
        )
        self._task = self._bar.add_task(self._title, total=None, status="compiling")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def update(self, trainer: Trainer) -> None:
        history, budget = trainer.history, self._group.job.eval_steps[-1]
        parts = []
        if trainer.steps:
            rate = trainer.steps / history.seconds
            seconds = history.seconds if trainer.finished else (budget - trainer.steps) / rate
            parts.append(f"{rate * len(self._group.job.setups):,.0f} steps/s")
            parts.append(f"{_clock(seconds)} {'taken' if trainer.finished else 'left'}")
        if history.scores:
            parts.append(f"score {np.mean(history.scores[-1]):.4g}")
        status = ", ".join(parts)
        self._bar.update(self._task, total=budget, completed=trainer.steps, status=status)
        overdue = self._bar.disable and time.monotonic() - self._logged > _LOG_SECONDS
        if trainer.finished or overdue:
            share = "" if trainer.finished else f"{trainer.steps / budget:.0%}, "
            self._console.print(f"{self._title}: {share}{status}", soft_wrap=True)
            self._logged = time.monotonic()


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
