"""Trains the named files of configs/, keeps their scores here, and rewrites the table of all."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from jaxrl_agents import compare
from jaxrl_agents.storage.folder import RunFolder

HERE = Path(__file__).parent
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


def page():
    lines = [INTRODUCTION]
    for scores in sorted(HERE.glob("*/scores.csv")):
        lines += [f"## {scores.parent.name}\n", compare(scores.parent).markdown("tasks")]
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    for name in parser.parse_args().names:
        train(name)
    (HERE / "README.md").write_text(page(), encoding="utf-8")
