"""The commands and their flags. Each imports what it needs, so that `--help` is instant."""

import json
import random
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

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
_SEARCH_HELP = (
    "On a combinatorial problem it takes search=sampling, starts or latent, budget=N and "
    "symmetries=true."
)
_PATH_HELP = (
    "Run folders, and CSV, TSV or JSON files. Each takes options, as in "
    "a.csv:algorithm=mine,score=win,normalized=true."
)
EnvArgument = Annotated[
    str, typer.Argument(metavar="ENV", help="An id, with any settings: tsp:num_cities=50.")
]
PolicyArgument = Annotated[
    str, typer.Argument(metavar="POLICY", help=f"{_POLICY_HELP} {_SEARCH_HELP}")
]
RunFolderOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run folder. By default, one under runs/ per experiment."),
]
WandbOption = Annotated[
    str | None, typer.Option(metavar="PROJECT", help="Also log each seed to Weights & Biases.")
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
    wandb: WandbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train one algorithm on one environment. The same command again resumes."""
    from jaxrl_agents.cli import training

    training.train(algorithm, env, steps, seeds, settings or [], init, out, wandb, as_json)


@app.command()
def sweep(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An experiment in YAML.")],
    out: RunFolderOption = None,
    wandb: WandbOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train, evaluate and report an experiment. The same command again resumes."""
    from jaxrl_agents.cli import training

    training.sweep(file, out, wandb, as_json)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@app.command()
def report(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help=_PATH_HELP)],
    low: Annotated[
        str | None, _option("FILE", "The scores that count as 0, or one number.")
    ] = None,
    high: Annotated[
        str | None, _option("FILE", "The scores that count as 1, or one number.")
    ] = None,
    normalize: Annotated[
        str | None, _option("HOW", "By the reference, stated or observed range, or none.")
    ] = None,
    tasks: Annotated[list[str] | None, _option("A,B", "Only these tasks.")] = None,
    algorithms: Annotated[list[str] | None, _option("A,B", "Only these algorithms.")] = None,
    at_step: Annotated[float | None, _option("N", "Ignore what comes after this step.")] = None,
    last: Annotated[int | None, _option("N", "Score a run by the mean of its last N.")] = None,
    score: Annotated[
        str | None, _option("NAME", "The column or metric; -NAME if lower is better.")
    ] = None,
    width: Annotated[
        float | None, _option("W", "Estimate the seeds for an IQM interval this wide.")
    ] = None,
    confidence: Annotated[float | None, _option("P", "Of the intervals; 0.95 by default.")] = None,
    resamples: Annotated[int | None, _option("N", "Of the bootstrap; 10000 by default.")] = None,
    seed: Annotated[int | None, _option("N", "Of the bootstrap; 0 by default.")] = None,
    out: Annotated[
        Path | None, _option("FILE", "The HTML page. A lone run folder gets its own.")
    ] = None,
    export: Annotated[
        Path | None, _option("DIR", "Figures as PDF, SVG, PNG; tables as CSV, Markdown, LaTeX.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Compare algorithms, with intervals and a verdict for each pair."""
    from jaxrl_agents.cli import reporting

    reporting.report(
        paths,
        as_json,
        out,
        export,
        low=low,
        high=high,
        normalize=normalize,
        tasks=tasks or None,
        algorithms=algorithms or None,
        at_step=at_step,
        last=last,
        score=score,
        width=width,
        confidence=confidence,
        resamples=resamples,
        seed=seed,
    )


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
    out: Annotated[Path | None, _option("FILE.gif", "Where the recording goes.")] = None,
    human: Annotated[
        int | None, _option("SEAT", "Play this seat of a game yourself; 0 moves first.")
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**32 - 1, help="Picks the episode; 0, or with --human any."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Record one episode with the policy in every seat, or play a game against it."""
    if (out is None) == (human is None) or (as_json and out is None):
        raise InputError("Give either --out FILE.gif, or --human SEAT without --json.")
    from jaxrl_agents.cli import games, playing

    if out is not None:
        playing.play(policy, env, seed or 0, out, as_json)
    elif human is not None:
        games.play(policy, env, human, random.getrandbits(32) if seed is None else seed)


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="TSPLIB, CVRPLIB or a job shop.")],
    policy: Annotated[
        str | None, _option("POLICY", f"{_POLICY_HELP} {_SEARCH_HELP} By default the best rule.")
    ] = None,
    polish: Annotated[
        bool | None, typer.Option(help="Improve routes by 2-opt; by default only without --policy.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Of a search that draws.")] = 0,
    out: Annotated[Path | None, _option("FILE", "Save a .tour, a .sol or the start times.")] = None,
    picture: Annotated[Path | None, _option("FILE.png", "Save a map or a Gantt chart.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Solve a routing or scheduling file, and print the cost in its own metric."""
    from jaxrl_agents.cli import solving

    solving.solve(file, policy, polish, seed, out, picture, as_json)


@app.command()
def arena(
    game: Annotated[str, typer.Argument(metavar="GAME", help="An id, with any settings.")],
    policies: Annotated[
        list[str],
        typer.Argument(metavar="POLICY...", help=f"{_POLICY_HELP} Every seed is a player."),
    ],
    games: Annotated[int, _option("N", "For each pair, half of them from either seat.")] = 200,
    opening_moves: Annotated[
        int | None, _option("N", "Random moves at the start; up to 4, and none in poker.")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Play a round robin, and rate the policies with intervals."""
    from jaxrl_agents.cli.games import arena

    arena(game, policies, games, opening_moves, seed, as_json)


@app.command()
def crossplay(
    env: EnvArgument,
    policies: Annotated[
        list[str],
        typer.Argument(metavar="POLICY...", help=f"{_POLICY_HELP} Every seed takes part."),
    ],
    episodes: Annotated[int, _option("N", "For each ordered pair.")] = 128,
    score: Annotated[str, _option("NAME", "The return, or a metric such as win.")] = "return",
    seed: SeedOption = 0,
    out: Annotated[Path | None, _option("FILE", "Save a heat map as PNG, SVG or PDF.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score agents from different runs together, and show the matrix."""
    from jaxrl_agents.cli import crossing

    crossing.crossplay(env, policies, episodes, seed, score, out, as_json)


def main() -> None:
    # A user's `module.Class` may lie in the working directory. Last, so that it shadows nothing.
    sys.path.append(str(Path.cwd()))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
