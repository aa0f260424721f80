"""`jaxrl crossplay`."""

import json
from pathlib import Path

from jaxrl_agents.experiments.cross_play import cross_play
from jaxrl_agents.experiments.parsing import parse_env
from jaxrl_agents.experiments.policies import every_policy
from jaxrl_agents.report.canvas import FORMATS, render
from jaxrl_agents.storage.files import write_whole
from jaxrl_envs.core.errors import InputError


def crossplay(
    task: str,
    names: list[str],
    episodes: int,
    seed: int,
    score: str,
    out: Path | None,
    as_json: bool,
) -> None:
    if out is not None and out.suffix.lower()[1:] not in FORMATS:
        raise InputError(f"--out is a picture, so it must end in .png, .svg or .pdf, not {out}.")
    env = parse_env(task)
    found = cross_play(
        every_policy(names, env, task), env, episodes=episodes, seed=seed, score=score
    )
    if out is not None:
        with write_whole(out) as file:
            file.write(render(found.figure(), out.suffix.lower()[1:]))
    if as_json:
        means = {"matrix": found.matrix.tolist(), "together": found.together, "mixed": found.mixed}
        print(json.dumps({"names": found.names, **means}))
    else:
        print(f"The mean {score} of {episodes:,} episodes of {task}. Rows have the first agents.")
        print(f"\n{found}")
