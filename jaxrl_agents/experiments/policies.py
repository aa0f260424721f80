"""Policies by the text that names them, on the command line and in experiment files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jaxrl_agents.experiments.loading import policy_files
from jaxrl_agents.experiments.policy_file import read_policy, read_run
from jaxrl_agents.experiments.result import only_run, select_runs
from jaxrl_agents.networks.best_of import best_of
from jaxrl_agents.networks.search import SearchPolicy
from jaxrl_agents.storage.folder import RUN_COLUMNS
from jaxrl_agents.storage.syntax import split_settings
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError, unknown
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.registry import CONTROLLERS, controller
from jaxrl_envs.core.settings import convert

OPTIONS = [*RUN_COLUMNS, "simulations"]
_SEARCH = ["search", "budget", "symmetries"]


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
    is_path = text not in CONTROLLERS.names() and Path(text).exists()
    name, assignments = (text, []) if is_path else split_settings(text)
    if name not in CONTROLLERS.names() and not Path(name).exists():
        raise unknown("controller, file or folder", name, CONTROLLERS.names())
    filters = {k.strip(): v.strip() for k, _, v in (a.partition("=") for a in assignments)}
    search: dict[str, Any] = {key: filters.pop(key) for key in _SEARCH if key in filters}

    def searching(policy: Policy) -> Policy:
        return best_of(policy, env, **search) if search else policy

    if name in CONTROLLERS.names():
        if filters:
            raise InputError(f"The controller {name!r} takes no options but {', '.join(_SEARCH)}.")
        return [NamedPolicy(searching(controller(name, env)), text)]
    for key in filters.keys() - set(OPTIONS):
        raise unknown("option of a policy", key, [*OPTIONS, *_SEARCH])

    files = policy_files(Path(name))
    if any(run[1] == task for run in files):
        filters.setdefault("task", task)
    seed = convert("seed", filters["seed"], int) if "seed" in filters else None
    runs = select_runs(files, filters.get("algorithm"), filters.get("task"), seed)
    only_run(runs, any_seed=every_seed)
    found = [
        NamedPolicy(
            searching(_read(files[run], filters.get("simulations"))),
            run[0],
            run[2],
            read_run(files[run])["step"],
        )
        for run in runs
    ]
    found[0].policy.check(env)
    return found


def every_policy(texts: list[str], env: Env, task: str) -> dict[str, Policy]:
    """Each seed of each of `texts`, by a text that names it alone."""
    policies = {}
    for text in texts:
        found = find_policies(text, env, task, every_seed=True)
        for entry in found:
            label = text if len(found) == 1 else with_option(text, "seed", entry.seed)
            if label in policies:
                raise InputError(f"{label} is given twice.")
            policies[label] = entry.policy
    return policies


def with_option(text: str, key: str, value: object) -> str:
    has_options = not Path(text).exists() and split_settings(text)[1]
    return f"{text}{',' if has_options else ':'}{key}={value}"


def _read(path: Path, simulations: str | None) -> Policy:
    policy = read_policy(path)
    if simulations is None:
        return policy
    if not isinstance(policy, SearchPolicy):
        raise InputError(f"{path} does not search, so it has no simulations.")
    return policy.replace(simulations=convert("simulations", simulations, int))
