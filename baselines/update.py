"""Trains the named files of configs/, keeps their scores here, and rewrites the table of all."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents import compare
from jaxrl_agents.report.markup import markdown
from jaxrl_agents.report.tables import Table
from jaxrl_agents.storage.folder import EVAL_PREFIX, RUN_COLUMNS, RunFolder
from jaxrl_agents.storage.tables import read_table, write_table
from jaxrl_envs.wrappers import EntityDropout

HERE = Path(__file__).parent
TRIAL = f"{EVAL_PREFIX}trial_"
MOVED = "larger_team"
INTRODUCTION = """# Baselines

Each folder holds the per-seed scores of the file of its name in `configs/`, with every setting and
version resolved. `jaxrl report baselines/NAME --out page.html` draws its curves.
`python baselines/update.py NAME` trains it again and rewrites this page.

The IQM and the mean are over the seeds' last evaluations, with 95% bootstrap intervals.
"""


def train(name):
    run = RunFolder(HERE.parent / "runs" / name)
    config = HERE.parent / "configs" / f"{name}.yaml"
    command = [sys.executable, "-m", "jaxrl_agents.cli", "sweep", config, "--out", run.path]
    subprocess.run(command, check=True)
    (HERE / name).mkdir(exist_ok=True)
    for file in (run.experiment, run.scores, run.random_play):
        shutil.copy(file, HERE / name)
    if name == MOVED:
        move(run)
    metrics = read_table(run.metrics, [*RUN_COLUMNS, "step"])
    if trials := [column for column in metrics if column.startswith(TRIAL)]:
        kept = metrics[[*RUN_COLUMNS, "step", *trials]].dropna()
        write_table(kept, RunFolder(HERE / name).metrics)


def move(run):
    """Each policy's share of wins in larger battles, of which it has seen none."""
    tasks = {name: envs.make("smax", scenario=name, entities=True) for name in ("8m", "25m")}
    for name, env in list(tasks.items()):
        tasks[f"{name}, cut to the sets of 3m"] = EntityDropout(env, allies=2, enemies=3)
    rows = []
    for algorithm, task, seed in run.runs():
        policy = rl.load_policy(run.path, algorithm=algorithm, task=task, seed=seed)
        for name, env in tasks.items():
            rows.append((algorithm, name, seed, rl.evaluate(policy, env)["win"].mean(dtype=float)))
    write_table(pd.DataFrame(rows, columns=[*RUN_COLUMNS, "score"]), HERE / MOVED / "moved.csv")


def by_trial(folder):
    """Where a task is played in trials, each one's mean score."""
    metrics = read_table(folder.metrics, [*RUN_COLUMNS, "step"])
    trials = [column.removeprefix(EVAL_PREFIX) for column in metrics if column.startswith(TRIAL)]
    for task in metrics["task"].unique():
        reports = [compare(folder.path, tasks=task, score=trial) for trial in trials]
        rows = [[a, *(r.aggregates[a]["mean"] for r in reports)] for a in reports[0].aggregates]
        yield f"The mean of each trial in {task}, on held-out tasks:\n"
        yield markdown(Table(["Algorithm", *trials], rows))


def page():
    lines = [INTRODUCTION]
    for scores in sorted(HERE.glob("*/scores.csv")):
        config = (HERE.parent / "configs" / f"{scores.parent.name}.yaml").read_text(
            encoding="utf-8"
        )
        about = "".join(f"{line[2:]}\n" for line in config.splitlines() if line.startswith("#"))
        lines += [f"## {scores.parent.name}\n", about, compare(scores.parent).markdown("tasks")]
        if (folder := RunFolder(scores.parent)).metrics.exists():
            lines += by_trial(folder)
        if (moved := scores.with_name("moved.csv")).exists():
            lines += ["The same policies in 128 larger battles, with no more training:\n"]
            lines += [compare(moved).markdown("tasks")]
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    for name in parser.parse_args().names:
        train(name)
    (HERE / "README.md").write_text(page(), encoding="utf-8")
