"""`jaxrl train` and `jaxrl sweep`."""

import hashlib
import json
import sys
from pathlib import Path

import typer

from jaxrl_agents.cli import reporting
from jaxrl_agents.cli.devices import use_every_core
from jaxrl_agents.experiments import record
from jaxrl_agents.experiments.parsing import parse_env, parse_experiment
from jaxrl_agents.experiments.policies import find_policies
from jaxrl_agents.experiments.runner import run_experiment
from jaxrl_agents.experiments.spec import Experiment
from jaxrl_agents.storage.files import path_name
from jaxrl_agents.storage.syntax import parse_assignments, read_yaml, split_settings


def train(
    algorithm: str,
    env: str,
    steps: str | None,
    seeds: int,
    settings: list[str],
    init: str | None,
    out: Path | None,
    wandb: str | None,
    as_json: bool,
) -> None:
    use_every_core()
    document = {
        "algorithms": {algorithm: parse_assignments(settings)},
        "envs": [env],
        "steps": steps,
        "seeds": seeds,
    }
    start = find_policies(init, parse_env(env), env, every_seed=False)[0].policy if init else None
    name = f"{algorithm}-{split_settings(env)[0]}"
    _run(parse_experiment(document, start), name, out, wandb, as_json)


def sweep(file: Path, out: Path | None, wandb: str | None, as_json: bool) -> None:
    use_every_core()
    _run(parse_experiment(read_yaml(file)), file.stem, out, wandb, as_json)


def _run(
    experiment: Experiment, name: str, out: Path | None, wandb: str | None, as_json: bool
) -> None:
    if out is None:
        identity = json.dumps(
            [record.identity(record.describe(experiment)), experiment.tuning_seeds]
        )
        out = Path("runs", f"{path_name(name)}-{hashlib.sha256(identity.encode()).hexdigest()[:6]}")
    try:
        run_experiment(experiment, out, progress=True, wandb=wandb)
    except KeyboardInterrupt:
        print(f"Interrupted. The same command resumes {out}.", file=sys.stderr)
        raise typer.Exit(130) from None
    reporting.report([str(out)], as_json)
