"""What training returns."""

import functools
import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from jaxrl_agents.storage.folder import RUN_COLUMNS, RunFolder
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy

if TYPE_CHECKING:
    import pandas as pd

    from jaxrl_agents.report.readers.source import Source

RunKey: TypeAlias = tuple[str, str, int]
"""Algorithm, task and seed."""

Row: TypeAlias = dict[str, Any]


class Result:
    """The scores, diagnostics and policies of every run. `compare` takes it as an input.

    Attributes:
        path: the run folder, if there is one.
    """

    def __init__(
        self,
        scores: Sequence[Row],
        metrics: Sequence[Row],
        policies: Mapping[RunKey, Callable[[], Policy]],
        path: Path | None,
        describe: Callable[[], Mapping[str, Any]],
    ) -> None:
        self._describe = describe
        self._scores, self._metrics, self._policies, self.path = scores, metrics, policies, path

    @functools.cached_property
    def scores(self) -> "pd.DataFrame":
        """The columns `algorithm`, `task`, `seed`, `step` and `score`."""
        return table(self._scores, ["score"])

    @functools.cached_property
    def metrics(self) -> "pd.DataFrame":
        """Each run's diagnostics, averaged over the updates before each `step`.

        The columns that start with `eval_` are means over the evaluation episodes at that step.
        """
        return table(self._metrics)

    def policy(
        self, *, algorithm: str | None = None, task: str | None = None, seed: int | None = None
    ) -> Policy:
        """One run's final policy. Name as much as it takes to single it out."""
        return self._policies[only_run(select_runs(self._policies, algorithm, task, seed))]()

    def _source(self) -> "Source":
        """What `compare` reads."""
        from jaxrl_agents.report.readers import runs

        if self.path is not None:
            return runs.read_folder(RunFolder(self.path))
        return runs.read_runs("the result", self._describe(), self.scores, self.metrics, {})

    def _repr_html_(self) -> str:
        from jaxrl_agents.report.report import compare

        try:
            return compare(self)._repr_html_()
        except InputError as error:  # Such as a run that diverged.
            return f"<p>{html.escape(str(error))}</p>{self.scores.to_html(max_rows=20)}"


def table(rows: Sequence[Row], columns: Sequence[str] = ()) -> "pd.DataFrame":
    """Rows under their run and step, then `columns`, then whatever else any of them has."""
    import pandas as pd  # Training itself does not need it.

    first = [*RUN_COLUMNS, "step", *columns]
    others = sorted({name for row in rows for name in row}.difference(first))
    return pd.DataFrame(list(rows), columns=first + others)


def select_runs(
    runs: Iterable[RunKey], algorithm: str | None, task: str | None, seed: int | None
) -> list[RunKey]:
    """The runs that match all that is given. There is at least one."""
    matches = list(runs)
    for i, wanted in enumerate((algorithm, task, seed)):
        narrowed = [run for run in matches if wanted is None or run[i] == wanted]
        if not narrowed:
            raise InputError(f"No run has {RUN_COLUMNS[i]} {wanted!r}. {_choices(matches, i)}")
        matches = narrowed
    return matches


def only_run(runs: Sequence[RunKey], *, any_seed: bool = False) -> RunKey:
    """The first of `runs`, which must be one run, or with `any_seed` the seeds of one cell."""
    open_questions = [i for i in range(2 if any_seed else 3) if len({run[i] for run in runs}) > 1]
    if open_questions:
        choices = " ".join(_choices(runs, i) for i in open_questions)
        raise InputError(f"Several runs match; say which. {choices}")
    return runs[0]


def _choices(runs: Sequence[RunKey], i: int) -> str:
    values = dict.fromkeys(str(run[i]) for run in runs)
    return f"Choices for {RUN_COLUMNS[i]}: {', '.join(values)}."
