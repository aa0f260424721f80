"""An `Experiment` as the settings of `experiment.yaml`, which can be run again."""

import copy
import dataclasses
import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import PurePath
from types import CodeType
from typing import Any

import jax
import numpy as np

from jaxrl_agents.algorithms.registry import ALGORITHMS
from jaxrl_agents.experiments.spec import Experiment, Task
from jaxrl_agents.storage.folder import FORMAT
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.registry import CONTROLLERS, ENVS, WRAPPERS, import_path
from jaxrl_envs.core.settings import loaded_of, setting_fields, settings_of
from jaxrl_envs.wrappers import Versus, Wrapper

_PACKAGES = ("jaxrl-agents", "jax", "jaxlib", "flax", "optax", "distrax", "orbax-checkpoint")
# The parts of `record` that must match to resume. The others only inform.
_BINDING = ("env_versions", "classes", "init", "opponents", "files")


def describe(experiment: Experiment) -> dict[str, Any]:
    """Every setting, and under `record` what else the scores depend on."""
    tasks, cells = experiment.tasks, experiment.cells
    envs = {task.name: _task(task) for task in tasks}
    tuning: dict[str, Any] = {}
    for cell in cells:
        envs[cell.task.name]["algorithms"][cell.algorithm] = plain(cell.agent)
        if cell.tuning:
            tuning.setdefault(cell.task.name, {})[cell.algorithm] = cell.tuning
    opponents = {
        task.name: _opponent(wrapper.opponent)
        for task in tasks
        for wrapper in _wrappers(task.env)
        if isinstance(wrapper, Versus)
    }
    files = {task.name: _hash(data) for task in tasks if (data := loaded_of(task.env.unwrapped))}
    return {
        "format": FORMAT,
        "seeds": list(experiment.seeds),
        "eval": plain(experiment.evaluation),
        "env_shards": experiment.env_shards,
        "algorithms": {
            c.algorithm: {"algorithm": ALGORITHMS.name_of(type(c.agent))} for c in cells
        },
        "envs": envs,
        "record": {
            "packages": {name: metadata.version(name) for name in _PACKAGES},
            "env_versions": {task.name: task.env.version for task in tasks},
            "classes": {import_path(cls): _code_hash(cls) for cls in user_classes(experiment)},
            "init": None if experiment.init is None else _hash(experiment.init),
            "opponents": opponents or None,
            "files": files or None,
            "score_ranges": {task.name: _score_range(task) for task in tasks},
            "untuned": [list(cell.key) for cell in cells if not cell.tuned],
            "tuning": tuning,
        },
    }


def user_classes(experiment: Experiment) -> list[type]:
    """The classes in an experiment that are not ours."""
    owners = [part for cell in experiment.cells for part in (cell.agent, cell.task.env)]
    return sorted({cls for owner in owners for cls in _user_classes(owner)}, key=import_path)


def identity(document: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a description that makes two experiments the same."""
    return {
        **{key: document.get(key) for key in ("seeds", "eval", "algorithms", "envs")},
        **{key: document["record"].get(key) for key in _BINDING},
        # It decides each run's place in its program and checkpoint.
        "order": [*document.get("envs", ()), *document.get("algorithms", ())],
    }


def with_defaults(stored: Mapping[str, Any], experiment: Experiment) -> dict[str, Any]:
    """A stored description, with the default of each setting that has been added since."""

    def complete(settings: Any, owner: Any) -> None:
        for field in setting_fields(owner) if settings is not None else ():
            value = getattr(owner, field.name)
            if field.name not in settings and field.default is not dataclasses.MISSING:
                settings[field.name] = plain(field.default)
            elif dataclasses.is_dataclass(value):
                complete(settings.get(field.name), value)

    document = copy.deepcopy(dict(stored))
    for cell in experiment.cells:
        if entry := document["envs"].get(cell.task.name):
            complete(entry["settings"], cell.task.env.unwrapped)
            complete(entry["algorithms"].get(cell.algorithm), cell.agent)
    return document


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Where two identities differ, in words."""
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in {**old, **new}:
            if key in old and key in new:
                yield from differences(old[key], new[key], f"{path}{key}.")
            else:
                yield f"{path}{key} is only {'there' if key in old else 'here'}"
    elif old != new:
        yield f"{path[:-1]} is {old} there and {new} here"


def _opponent(policy: Any) -> dict[str, Any]:
    """Its arrays, and its plain settings such as `greedy` and `simulations`."""
    settings = {k: v for k, v in settings_of(policy).items() if isinstance(v, int | str)}
    return {"arrays": _hash(policy), **settings}


def _wrappers(env: Env) -> list[Wrapper]:
    """From the innermost."""
    return [*_wrappers(env.env), env] if isinstance(env, Wrapper) else []


def _task(task: Task) -> dict[str, Any]:
    env, wrappers = task.env.unwrapped, []
    for wrapper in _wrappers(task.env):
        settings = {name: value for name, value in settings_of(wrapper).items() if name != "env"}
        if isinstance(wrapper, Versus):
            kind = CONTROLLERS.name_of(type(wrapper.opponent))
            settings["opponent"] = settings.pop("label") or kind
        wrappers.append({WRAPPERS.name_of(type(wrapper)): plain(settings)})
    return {
        "env": ENVS.name_of(type(env)),
        "settings": plain(env),
        "wrappers": wrappers,
        "steps": task.steps,
        "score": task.score,
        "algorithms": {},
    }


def _score_range(task: Task) -> Any:
    return plain(task.env.score_range) if task.score == "return" else None


def plain(value: Any) -> Any:
    """Settings as YAML's own types. Large arrays stand as their hash."""
    if isinstance(value, type):
        return import_path(value)
    if inspect.isfunction(value):
        return f"{import_path(value)} {_code_hash(value)}"
    if isinstance(value, PurePath):
        return str(value)
    if dataclasses.is_dataclass(value):
        return plain(settings_of(value))
    if isinstance(value, Mapping):
        return {str(name): plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray | jax.Array):
        array = np.asarray(value)
        if array.ndim:
            return [plain(row) for row in array] if array.size <= 64 else _hash(array)
        # The shortest decimal that gives this float32, so that 0.1 reads as 0.1.
        return float(str(array)) if array.dtype.kind == "f" else array.item()
    if type(value) in (str, int, float, bool, type(None)):
        return value
    if " at 0x" in repr(value):
        raise InputError(f"A run folder cannot record the setting {value!r}. Make it a dataclass.")
    return repr(value)


def _user_classes(owner: Any) -> Iterator[type]:
    cls = owner if isinstance(owner, type) else type(owner)
    if isinstance(owner, type) or dataclasses.is_dataclass(owner):
        libraries = ("jaxrl_agents", "jaxrl_envs", "flax", "builtins")
        yield from (base for base in cls.__mro__ if base.__module__.split(".")[0] not in libraries)
    if dataclasses.is_dataclass(owner) and not isinstance(owner, type):
        for value in settings_of(owner).values():
            yield from _user_classes(value)


def _code_hash(owner: Any) -> str:
    try:
        text = inspect.getsource(owner)
    except (OSError, TypeError):  # A class typed into a notebook has no file.
        text = repr(_fingerprint(owner))
    return _hash(np.frombuffer(text.encode(), np.uint8))


def _fingerprint(part: Any) -> Any:
    """The bytecode and constants of a class or function, without where they were typed."""
    if isinstance(part, type):
        public = [name for name in vars(part) if name == "__call__" or not name.startswith("__")]
        return [(name, _fingerprint(vars(part)[name])) for name in public]
    if isinstance(part, CodeType):
        return part.co_code, part.co_names, [_fingerprint(x) for x in part.co_consts]
    if inspect.isfunction(function := inspect.unwrap(getattr(part, "fget", part))):
        return _fingerprint(function.__code__)
    return re.sub(r" at 0x\w+", "", repr(part))


def _hash(tree: Any) -> str:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(tree):
        digest.update(np.asarray(leaf).tobytes())
    return f"sha256:{digest.hexdigest()[:16]}"
