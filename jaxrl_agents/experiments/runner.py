"""`train` and `sweep`: every program of an experiment, in turn."""

import contextlib
import dataclasses
import functools
import itertools
import signal
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxrl_agents.algorithms.agent import Agent
from jaxrl_agents.algorithms.presets import find_preset
from jaxrl_agents.algorithms.registry import ALGORITHMS
from jaxrl_agents.experiments import spec
from jaxrl_agents.experiments.parsing import default_steps, parse_experiment
from jaxrl_agents.experiments.progress import GroupProgress
from jaxrl_agents.experiments.result import Result
from jaxrl_agents.experiments.spec import Cell, Experiment, Group, Task
from jaxrl_agents.experiments.store import Store, history_rows
from jaxrl_agents.experiments.tracking import Tracker
from jaxrl_agents.storage.folder import RunFolder
from jaxrl_agents.storage.syntax import read_yaml
from jaxrl_agents.training.mesh import Layout, choose_layout
from jaxrl_agents.training.trainer import Trainer
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.registry import ENVS
from jaxrl_envs.core.settings import configure, convert

CHECKPOINT_SECONDS = 60.0


def train(
    agent: Agent,
    env: Env,
    *,
    steps: int | None = None,
    seeds: int | Sequence[int] = 1,
    out: str | Path | None = None,
    init: Policy | None = None,
    eval: Mapping[str, Any] | None = None,
    env_shards: int | None = None,
    progress: bool = True,
    wandb: str | None = None,
) -> Result:
    """Trains `agent` on `env` from each seed, on all of JAX's devices.

    Args:
        steps: per run; by default the preset's.
        seeds: their number, or their list.
        out: a run folder to write, or to resume.
        init: a trained policy whose weights every run starts from.
        eval: `episodes`, and `points` or `steps`, as in an experiment file.
        env_shards: devices per run; by default whatever should finish soonest.
        wandb: a Weights & Biases project to log each seed to.
    """
    if not isinstance(agent, Agent) or not isinstance(env, Env):
        raise InputError(f"train takes an agent and an environment, not {agent!r} and {env!r}.")
    agent, env, cls = configure(agent, {}), configure(env, {}), type(agent)
    env.validate()
    for owner in (agent, env.unwrapped):
        for field in dataclasses.fields(owner):
            if isinstance(field.default, float) and np.ndim(getattr(owner, field.name)):
                raise InputError(f"{field.name} must be one number. For several, sweep a `grid`.")
    budget = default_steps([cls], env) if steps is None else convert("steps", steps, int)
    task = Task(_short(ENVS.name_of(type(env.unwrapped))), env, budget)
    preset = find_preset(cls, env)
    # As on the command line, a preset with some of its settings changed still counts.
    settings = preset.settings if preset else {}
    tuned = any(configure(agent, {name: settings[name]}) == agent for name in settings)
    experiment = Experiment(
        [Cell(_short(ALGORITHMS.name_of(cls)), agent, task, tuned)],
        spec.parse_seeds(seeds),
        spec.parse_evaluation(eval),
        spec.parse_env_shards(env_shards),
        init,
    )
    return _with_report(run_experiment(experiment, out, progress, wandb))


def sweep(
    experiment: str | Path | Mapping[str, Any],
    *,
    out: str | Path | None = None,
    progress: bool = True,
    wandb: str | None = None,
) -> Result:
    """Trains every algorithm on every task of an experiment file, or of the same as a dict.

    With `out`, it writes that run folder and its report, or resumes it. With `wandb`, it logs
    each seed to that Weights & Biases project.
    """
    document = experiment if isinstance(experiment, Mapping) else read_yaml(Path(experiment))
    return _with_report(run_experiment(parse_experiment(document), out, progress, wandb))


def run_experiment(
    experiment: Experiment, out: str | Path | None, progress: bool, wandb: str | None
) -> Result:
    path = None if out is None else Path(out)
    if experiment.tuning_seeds:
        from jaxrl_agents.experiments import folder_store, tuning

        folder = path and folder_store.tuning_folder(path)
        for group in experiment.groups:  # A mistake must not wait for the tuning to end.
            if not any(cell.point for cell in group.cells):
                _layout(group, experiment.env_shards)
                group.job.setups[0].check()
        tried = _run_groups(tuning.candidates(experiment), folder, progress, wandb, "tune")
        experiment = tuning.winners(experiment, tried)
    return _run_groups(experiment, path, progress, wandb, "train")


def _run_groups(
    experiment: Experiment, path: Path | None, progress: bool, wandb: str | None, job: str
) -> Result:
    groups = experiment.groups
    layouts = [_layout(group, experiment.env_shards) for group in groups]
    if path is None:
        store = Store(experiment, layouts)
    else:
        from jaxrl_agents.experiments.folder_store import FolderStore  # Orbax is slow to import.

        store = FolderStore(experiment, layouts, path)
    pending = [i for i, group in enumerate(groups) if not store.finished(group)]
    # The first program shows its own mistakes before it compiles; the others must not wait.
    for i in pending[1:]:
        groups[i].job.setups[0].check()
    with contextlib.ExitStack() as stack:
        tracker = None
        if wandb is not None:
            tracker = stack.enter_context(contextlib.closing(Tracker(wandb, experiment, path, job)))
            tracker.send(itertools.chain(*store.rows()))
        for i in pending:
            place = f"[{'tuning ' * (job == 'tune')}{i + 1}/{len(groups)}]"
            with GroupProgress(groups[i], place, progress) as bar:
                _run_group(groups[i], store.layouts[i], store, bar, tracker)
    return store.result()


def _with_report(result: Result) -> Result:
    if result.path is not None:
        from jaxrl_agents.report.report import compare

        try:
            compare(result).save(RunFolder(result.path).report)
        except InputError as error:  # A run that diverged must not cost the caller the others.
            warnings.warn(f"No report was written. {error}", stacklevel=3)
    return result


def _run_group(
    group: Group, layout: Layout, store: Store, bar: GroupProgress, tracker: Tracker | None
) -> None:
    trainer = Trainer(group.job, layout)
    with _deferred_interrupt() as interrupted:
        store.resume(group, trainer)
        saved, sent = time.monotonic(), 0
        while True:
            if tracker is not None and sent < len(trainer.history.scores):
                rows = history_rows(group, trainer.history, sent)
                tracker.send(score | metrics for _, score, metrics in rows)
                sent = len(trainer.history.scores)
            if trainer.finished or interrupted.is_set():
                break
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                store.save(group, trainer)
                saved = time.monotonic()
            trainer.advance()
            bar.update(trainer)
        store.save(group, trainer)


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Holds the first Ctrl-C back until the block ends. A second one strikes at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: Any) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _layout(group: Group, env_shards: int | None) -> Layout:
    setup, devices = group.job.setups[0], jax.device_count()
    if env_shards is None:
        allowed = functools.partial(setup.agent.can_shard, setup.env)
        return choose_layout(len(group.job.setups), devices, allowed)
    if env_shards > devices:
        raise InputError(f"env_shards = {env_shards} exceeds JAX's {devices} devices.")
    return choose_layout(len(group.job.setups), devices, lambda shards: shards == env_shards)


def _short(name: str) -> str:
    return name.rpartition(".")[2]
