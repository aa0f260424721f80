"""Trained policies, from a run folder or a single file."""

from collections.abc import Sequence
from pathlib import Path

from jaxrl_agents.experiments.policy_file import read_policy, read_run
from jaxrl_agents.experiments.result import RunKey, only_run, select_runs
from jaxrl_agents.storage.folder import RunFolder
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy


def load_policy(
    path: str | Path,
    *,
    algorithm: str | None = None,
    task: str | None = None,
    seed: int | None = None,
    classes: Sequence[type] = (),
) -> Policy:
    """A saved policy, or one of a run folder. Name as much as it takes to single it out.

    Args:
        classes: your own classes that the policy is built from, such as an encoder.
    """
    files = policy_files(Path(path))
    return read_policy(files[only_run(select_runs(files, algorithm, task, seed))], classes)


def policy_files(path: Path) -> dict[RunKey, Path]:
    """The file of each finished run at `path`."""
    if path.is_file():
        run = read_run(path)
        return {(run["algorithm"], run["task"], run["seed"]): path}
    folder = RunFolder(path)
    if not folder.experiment.exists():
        raise InputError(f"{path} is neither a saved policy nor a run folder.")
    files = {run: file for run in folder.runs() if (file := folder.policy(*run)).exists()}
    if not files:
        raise InputError(f"No run in {path} has finished. Run its command again to resume.")
    return files
