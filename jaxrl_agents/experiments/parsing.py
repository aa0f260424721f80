"""From an experiment file's settings to an `Experiment`."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from jaxrl_agents.algorithms.presets import find_preset
from jaxrl_agents.algorithms.registry import ALGORITHMS
from jaxrl_agents.experiments import spec
from jaxrl_agents.experiments.policies import OPTIONS, find_policies, with_option
from jaxrl_agents.experiments.spec import Cell, Experiment, Task
from jaxrl_agents.storage.syntax import parse_assignments, split_settings
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError, unknown
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.registry import ENVS, WRAPPERS, make
from jaxrl_envs.core.settings import configure, convert
from jaxrl_envs.wrappers import Versus

DEFAULT_STEPS = 1_000_000
"""The budget on a task for which no algorithm has a preset."""

# Beyond any count of reported seeds, so that adding to those changes no choice.
_FIRST_TUNING_SEED = 1_000_000
_TUNING_SEEDS = 3

# `format` and `record` let a run folder's own file be run again.
_TOP_KEYS = ["envs", "algorithms", "steps", "seeds", "tune", "eval", "env_shards"]
_TOP_KEYS += ["format", "record"]
_TASK_KEYS = ["env", "settings", "wrappers", "grid", "steps", "score", "algorithms"]


def parse_experiment(document: Mapping[str, Any], init: Policy | None = None) -> Experiment:
    _check_keys("experiment setting", document, _TOP_KEYS)
    if _mapping("record", document.get("record")).get("init"):
        raise InputError("This run started from a policy. Repeat its `train` command with --init.")
    algorithms = _labelled(document, "algorithms")
    cells: list[Cell] = []
    for label, entry in _labelled(document, "envs").items():
        _check_keys(f"setting of the task {label!r}:", entry, _TASK_KEYS)
        for suffix, point in _grid(label, entry.get("grid")):
            env = _env(label, entry, point)
            cells += _cells(label + suffix, env, entry, algorithms, document.get("steps"))
            spec.check_run_count(len(cells))
    _check_distinct(cells)
    return Experiment(
        cells,
        spec.parse_seeds(document.get("seeds", 1)),
        spec.parse_evaluation(document.get("eval")),
        spec.parse_env_shards(document.get("env_shards")),
        init,
        _tuning_seeds(document["tune"]) if "tune" in document else (),
    )


def parse_env(text: str, /, **settings: Any) -> Env:
    """An environment from `id` or `id:key=value,…`.

    `opponent=POLICY`, with an optional `seat`, wraps it in `Versus`, and `trials=N` in `Trials`.
    """
    name, assignments = split_settings(text)
    settings = {**parse_assignments(assignments), **settings}
    own = {field.name for field in dataclasses.fields(ENVS.load(name))}
    if "opponent" not in own and isinstance(settings.get("opponent"), str):
        # The commas have cut the opponent's own options off.
        for key in [key for key in OPTIONS if key in settings and key not in own]:
            settings["opponent"] = with_option(settings["opponent"], key, settings.pop(key))
    elif "seat" in settings.keys() - own and "opponent" not in settings:
        raise InputError("A seat needs an opponent, as in opponent=random,seat=1.")
    shortcuts = {
        wrapper: {key: settings.pop(key) for key in keys if key in settings}
        for wrapper, keys in (("versus", ["opponent", "seat"]), ("trials", ["trials"]))
        if keys[0] in settings and keys[0] not in own
    }
    env = make(name, **settings)
    for wrapper, values in shortcuts.items():
        env = _wrap(env, wrapper, values)
    env.validate()
    return env


def _wrap(env: Env, name: str, settings: dict[str, Any]) -> Env:
    cls = WRAPPERS.load(name)
    if issubclass(cls, Versus) and isinstance(label := settings.get("opponent"), str):
        (found,) = find_policies(label, env, ENVS.name_of(type(env.unwrapped)), every_seed=False)
        settings = {**settings, "opponent": found.policy, "label": label}
    try:
        wrapped = cls(env, **settings)
    except TypeError as error:
        raise InputError(f"Cannot build the wrapper {name!r}: {error}.") from None
    return configure(wrapped, {})


def default_steps(algorithms: list[type], env: Env) -> int:
    """The largest of the presets' budgets, so that all algorithms get the same."""
    presets = [find_preset(algorithm, env) for algorithm in algorithms]
    return max((preset.steps for preset in presets if preset), default=DEFAULT_STEPS)


def _tuning_seeds(tune: Any) -> tuple[int, ...]:
    settings = _mapping("`tune`, as in {seeds: 3},", tune)
    _check_keys("setting of `tune`:", settings, ["seeds"])
    return spec.parse_seeds(settings.get("seeds", _TUNING_SEEDS), _FIRST_TUNING_SEED)


def _env(label: str, entry: Mapping[str, Any], point: Mapping[str, Any]) -> Env:
    settings = _mapping(f"The settings of {label!r}", entry.get("settings"))
    env = parse_env(convert("env", entry.get("env", label), str), **{**settings, **point})
    for wrapper in convert(f"The wrappers of {label!r}", entry.get("wrappers") or [], list):
        named = {wrapper: {}} if isinstance(wrapper, str) else _mapping("A wrapper", wrapper)
        for name, values in named.items():
            env = _wrap(env, name, _mapping(f"The settings of {name!r}", values))
    env.validate()
    return env


def _cells(
    name: str, env: Env, entry: Mapping[str, Any], algorithms: Mapping[str, Any], steps: Any
) -> Iterator[Cell]:
    overrides = _mapping(f"The algorithms of {name!r}", entry.get("algorithms"))
    _check_keys(f"algorithm in the task {name!r}:", overrides, list(algorithms))
    classes = {
        label: ALGORITHMS.load(settings.get("algorithm", label))
        for label, settings in algorithms.items()
    }
    steps = entry.get("steps", steps)
    steps = default_steps(list(classes.values()), env) if steps is None else steps
    score = convert("score", entry.get("score", "return"), str)
    task = Task(name, env, convert("steps", steps, int), score)

    for label, settings in algorithms.items():
        changes = {
            key: value for key, value in settings.items() if key not in ("algorithm", "grid")
        }
        agent = classes[label].preset(env, **changes)
        agent = configure(agent, _mapping(f"The settings of {label!r}", overrides.get(label)))
        tuned = find_preset(classes[label], env) is not None
        for suffix, point in _grid(label, settings.get("grid")):
            yield Cell(label + suffix, configure(agent, point), task, tuned, label, tuple(point))


def _grid(label: str, grid: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each combination of the grid's values, with the suffix that names it."""
    axes = dict(_axes(label, _mapping(f"The grid of {label!r}", grid)))
    spec.check_run_count(math.prod(map(len, axes.values())))
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        suffix = ",".join(f"{name}={value}" for name, value in point.items())
        yield suffix and f"[{suffix}]", point


def _axes(label: str, grid: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for name, values in grid.items():
        if isinstance(values, Mapping):
            yield from _axes(label, values, f"{prefix}{name}.")
        elif isinstance(values, list | tuple) and values:
            yield prefix + name, list(values)
        else:
            raise InputError(f"The grid of {label!r} needs a list for {name!r}, not {values!r}.")


def _labelled(document: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    """A section as label: settings. A list of names, or one name, needs no settings."""
    section = document.get(key)
    if not section:
        raise InputError(f"An experiment needs at least one entry under `{key}:`.")
    entries: dict[str, dict[str, Any]] = {}
    for item in section if isinstance(section, list | tuple) else [section]:
        for label, settings in (item if isinstance(item, Mapping) else {item: None}).items():
            if not isinstance(label, str) or not label.strip():
                raise InputError(f"The entries of `{key}:` need names, not {label!r}.")
            if label in entries:
                raise InputError(f"{label!r} is given twice under `{key}:`.")
            entries[label] = _mapping(f"The settings of {label!r}", settings)
    return entries


def _mapping(what: str, value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"{what} must be `name: value` pairs, not {value!r}.")
    return dict(value or {})


def _check_keys(what: str, given: Mapping[str, Any], allowed: list[str]) -> None:
    for key in given:
        if key not in allowed:
            raise unknown(what, key, allowed)


def _check_distinct(cells: list[Cell]) -> None:
    seen = set()
    for cell in cells:
        if cell.key in seen:
            raise InputError(f"{cell.algorithm} on {cell.task.name} is given twice.")
        seen.add(cell.key)
