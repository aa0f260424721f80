"""The POLICY argument."""

from dataclasses import dataclass
from pathlib import Path

from jaxrl_agents.experiments.loading import policy_files
from jaxrl_agents.experiments.policy_file import read_policy, read_run
from jaxrl_agents.experiments.result import only_run, select_runs
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_agents.storage.syntax import split_settings
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import unknown
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.registry import CONTROLLERS, controller
from jaxrl_envs.core.settings import convert


@dataclass(frozen=True)
class NamedPolicy:
    policy: Policy
    algorithm: str
    seed: int = 0
    step: int = 0


def find_policies(text: str, env: Env, task: str, *, every_seed: bool) -> list[NamedPolicy]:
    """The one policy that `text` names, or with `every_seed` all seeds of one cell.

    A folder with several tasks yields the one called `task`, unless `text` names another.
    """
    if text in CONTROLLERS.names():
        return [NamedPolicy(controller(text, env), text)]
    name, assignments = (text, []) if Path(text).exists() else split_settings(text)
    if not Path(name).exists():
        raise unknown("controller, file or folder", name, CONTROLLERS.names())
    filters = {k.strip(): v.strip() for k, _, v in (a.partition("=") for a in assignments)}
    for key in filters.keys() - set(RUN_COLUMNS):
        raise unknown("way to narrow a run folder", key, RUN_COLUMNS)

    files = policy_files(Path(name))
    if any(run[1] == task for run in files):
        filters.setdefault("task", task)
    seed = convert("seed", filters["seed"], int) if "seed" in filters else None
    runs = select_runs(files, filters.get("algorithm"), filters.get("task"), seed)
    only_run(runs, any_seed=every_seed)
    found = [
        NamedPolicy(read_policy(files[run]), run[0], run[2], read_run(files[run])["step"])
        for run in runs
    ]
    found[0].policy.check(env)
    return found
