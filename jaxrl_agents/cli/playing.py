"""`jaxrl eval` and `jaxrl play`."""

import json
from pathlib import Path

import jax
import numpy as np

from jaxrl_agents.experiments.parsing import parse_env
from jaxrl_agents.experiments.policies import find_policies
from jaxrl_agents.storage.files import write_whole
from jaxrl_agents.storage.folder import RunFolder
from jaxrl_agents.training import evaluation
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.rollout import rollout

MAX_FRAMES = 2000


def evaluate(
    policy: str, task: str, episodes: int, seed: int, out: Path | None, as_json: bool
) -> None:
    env = parse_env(task)
    policies = find_policies(policy, env, task, every_seed=True)
    if out is not None and (RunFolder(out).scores.exists() or RunFolder(out).experiment.exists()):
        raise InputError(f"{out} already holds scores. Choose another folder.")
    played = [evaluation.evaluate(p.policy, env, episodes=episodes, seed=seed) for p in policies]
    others = played[0].keys() - {"return", "length"}
    names = ["return", "length", *sorted(others, key=lambda name: (len(name), name))]
    means = {name: float(np.mean([p[name] for p in played], dtype=float)) for name in names}
    if out is not None:
        import pandas as pd

        from jaxrl_agents.storage.tables import SCORE_COLUMNS, write_table

        rows = [
            (named.algorithm, task, named.seed, named.step, metrics["return"].mean(dtype=float))
            for named, metrics in zip(policies, played, strict=True)
        ]
        write_table(pd.DataFrame(rows, columns=SCORE_COLUMNS), RunFolder(out).scores)
    if as_json:
        print(json.dumps(means))
        return
    seeds = f" for each of {len(policies)} seeds" if len(policies) > 1 else ""
    print(f"{policies[0].algorithm} on {task}, means of {episodes:,} episodes{seeds}")
    for name, mean in means.items():
        print(f"  {name:<{max(map(len, means))}}  {mean:.6g}")


def play(policy: str, task: str, seed: int, out: Path, as_json: bool) -> None:
    import imageio.v3 as imageio

    if out.suffix.lower() != ".gif":
        raise InputError(f"The recording is a GIF, so --out must end in .gif, not {out}.")
    env = parse_env(task).split("test")
    (named,) = find_policies(policy, env, task, every_seed=False)
    steps = min(env.max_steps, MAX_FRAMES)
    episode = jax.device_get(rollout(env, named.policy, jax.random.key(seed), steps))
    length = int(episode.valid.sum())
    states = [jax.tree.map(lambda x, t=t: x[t], episode.state) for t in range(length)]
    frames = [env.render(state) for state in [*states, episode.final_state]]
    # Short episodes play slowly enough to follow, and the last frame lingers.
    milliseconds = [int(np.clip(5000 / length, 30, 600))] * length + [1500]
    with write_whole(out) as file:
        imageio.imwrite(file, frames, extension=".gif", duration=milliseconds, loop=0)
    total = episode.reward.sum(0, float)
    if as_json:
        print(json.dumps({"return": total.tolist(), "length": length}))
        return
    cut = f", cut off at {MAX_FRAMES:,}" if length == MAX_FRAMES < env.max_steps else ""
    print(f"{out}: {length} steps{cut}, return {np.round(total, 3)}")
