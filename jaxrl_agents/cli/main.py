"""The commands and their flags. Each imports what it needs, so that `--help` is instant."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from jaxrl_envs.core.errors import InputError

app = typer.Typer(
    help="Reinforcement learning in JAX: train, evaluate and compare.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_POLICY_HELP = "A controller, a saved policy, or a run folder such as runs/a:algorithm=ppo,seed=2."
EnvArgument = Annotated[
    str, typer.Argument(metavar="ENV", help="An id, with any settings: tsp:num_cities=50.")
]
PolicyArgument = Annotated[str, typer.Argument(metavar="POLICY", help=_POLICY_HELP)]
RunFolderOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run folder. By default, one under runs/ per experiment."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Picks the episodes.")]


@app.command("list")
def list_names(as_json: JsonOption = False) -> None:
    """List the environments and algorithms."""
    from jaxrl_agents.algorithms.registry import ALGORITHMS
    from jaxrl_envs.core.registry import CONTROLLERS, ENVS

    names = {"envs": ENVS.names(), "algorithms": ALGORITHMS.names()}
    if as_json:
        print(json.dumps(names))
        return
    for title, group in {**names, "controllers": CONTROLLERS.names()}.items():
        print(f"{title}:", *group, sep="\n  ")


@app.command()
def train(
    algorithm: Annotated[str, typer.Argument(metavar="ALGO", help="An id, or module.Class.")],
    env: EnvArgument,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="Per run, such as 5e6. By default the preset's.")
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="The number of runs.")] = 1,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: network.memory=gru."),
    ] = None,
    init: Annotated[
        str | None, typer.Option(metavar="POLICY", help="Start from this policy's weights.")
    ] = None,
    out: RunFolderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train one algorithm on one environment. The same command again resumes."""
    from jaxrl_agents.cli import training

    training.train(algorithm, env, steps, seeds, settings or [], init, out, as_json)


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An experiment in YAML.")],
    out: RunFolderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train, evaluate and report an experiment. The same command again resumes."""
    from jaxrl_agents.cli import training

    training.sweep(file, out, as_json)


@app.command()
def report(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Run folders and score files.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The HTML page. A lone run folder gets its own."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compare algorithms, with intervals."""
    from jaxrl_agents.cli import reporting

    reporting.report(paths, out, as_json)


@app.command("eval")
def evaluate(
    policy: PolicyArgument,
    env: EnvArgument,
    episodes: Annotated[int, typer.Option(metavar="N", help="For each seed's policy.")] = 128,
    seed: SeedOption = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write scores.csv here.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score every seed of a policy on the same episodes."""
    from jaxrl_agents.cli import playing

    playing.evaluate(policy, env, episodes, seed, out, as_json)


@app.command()
def play(
    policy: PolicyArgument,
    env: EnvArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.gif", help="Where the recording goes.")],
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Record one episode. In a game, the policy takes every seat."""
    from jaxrl_agents.cli import playing

    playing.play(policy, env, seed, out, as_json)


def main() -> None:
    # A user's `module.Class` may lie in the working directory. Last, so that it shadows nothing.
    sys.path.append(str(Path.cwd()))
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
