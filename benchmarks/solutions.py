"""Gaps of the trained constructive policies and the classical rules, without local search.

A gap is the mean over instances of cost ÷ reference − 1, and for the knapsack the value missed. All
policies play the instances that the solvers solved. A cell is the mean over the runs' seeds, with
the worst seed in brackets. It reads the runs of configs/tsp.yaml and configs/combinatorial.yaml.
"""

import argparse
import functools
from pathlib import Path

import jax
import numpy as np
import pandas as pd

import jaxrl_agents as rl
import jaxrl_envs as envs
import solvers
from jaxrl_agents.experiments.policies import find_policies
from jaxrl_agents.experiments.solving import solve
from jaxrl_agents.training.evaluation import finish_episode
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.rollout import Episode

RUNS = Path(__file__).parents[1] / "runs"
SIZES = {"job_shop": {"num_jobs": 6, "num_machines": 6}}
RULES = {
    "tsp": ["nearest_neighbor"],
    "cvrp": ["nearest_neighbor", "savings"],
    "knapsack": ["greedy"],
    "job_shop": ["spt", "mwkr", "mopnr", "fdd_mwkr"],
}
GREEDY, STARTS, SYMMETRIES = "search=greedy", "search=starts", "search=starts,symmetries=true"
AT_ONCE = 50


@jax.jit
def returns(policy, env, keys):
    return jax.vmap(lambda key: finish_episode(policy, env, key)[1])(keys)


class Instances:
    """Random instances and their reference costs, which are kept under runs/."""

    def __init__(self, task, count, seed, **settings):
        self.task, self.env = task, envs.make(task, **settings)
        self.keys = jax.random.split(jax.random.key(seed), count)
        name = "-".join(map(str, [task, *settings.values(), count, seed]))
        if not (path := RUNS / "references" / f"{name}.npy").exists():
            random = envs.controller("random", self.env)
            state = jax.jit(lambda key: Episode.start(self.env, random, key).state)
            costs = [getattr(solvers, task)(jax.device_get(state(key))) for key in self.keys]
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, costs)
        self.reference = np.load(path)

    def gaps(self, policy):
        batches = np.array_split(np.arange(len(self.keys)), -(-len(self.keys) // AT_ONCE))
        found = np.concatenate([returns(policy, self.env, self.keys[batch]) for batch in batches])
        return (
            1 - found / self.reference if self.task == "knapsack" else -found / self.reference - 1
        )

    def cell(self, text):
        found = find_policies(text, self.env, self.task, every_seed=True)
        gaps = [self.gaps(named.policy).mean() for named in found]
        return f"{np.mean(gaps):.2%}" + (f" ({max(gaps):.2%})" if len(gaps) > 1 else "")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def trained(task, algorithm="pomo"):
    return f"{RUNS / ('tsp' if task == 'tsp' else 'combinatorial')}:algorithm={algorithm}"


def random_instances(seed):
    row("Problem", "Policy", "Greedy", "All starts", "With symmetries")
    for task, rules in RULES.items():
        instances = Instances(task, 1000, seed, **SIZES.get(task, {}))
        row(task, f"reference {instances.reference.mean():.4f}")
        for rule in rules:
            row("", rule, instances.cell(rule))
        searches = [GREEDY, STARTS, SYMMETRIES][: 3 if instances.env.symmetries > 1 else 2]
        for algorithm in ["pomo", "rloo", "grpo", "ppo"] if task == "tsp" else ["pomo"]:
            policy = trained(task, algorithm)
            row("", algorithm, *(instances.cell(f"{policy},{search}") for search in searches))


def fifty_cities(seed):
    """Fine-tunes the first policy for 20 cities, and then gives it a latent."""
    instances = Instances("tsp", 200, seed, num_cities=50)
    env, twenty = instances.env, rl.load_policy(RUNS / "tsp", algorithm="pomo", seed=0)
    train = functools.partial(rl.train, env=env, eval={"points": 1}, progress=False)
    pomo = rl.POMO.preset(env).replace(num_envs=16, learning_rate=0.002)
    tuned = train(pomo, steps=5_000_000, init=twenty, out=RUNS / "tsp50").policy()
    train(pomo, steps=5_000_000, out=RUNS / "tsp50_scratch")
    compass = rl.COMPASS.preset(env).replace(num_envs=8, group_size=32, learning_rate=0.001)
    train(compass, steps=5_000_000, init=tuned, out=RUNS / "tsp50_compass")
    row("Policy", "Greedy", "All starts", "With symmetries")
    row("nearest_neighbor", instances.cell("nearest_neighbor"))
    for policy in (f"{trained('tsp')},", f"{RUNS}/tsp50_scratch:", f"{RUNS}/tsp50:"):
        policy += "seed=0"
        row(policy, *(instances.cell(f"{policy},{s}") for s in (GREEDY, STARTS, SYMMETRIES)))
    row("Budget", "Sampling", "COMPASS, sampling", "COMPASS, latent", "Gain over the better")
    for budget in (64, 1024):
        tried = [("tsp50", "sampling"), ("tsp50_compass", "sampling"), ("tsp50_compass", "latent")]
        gaps = [
            instances.gaps(rl.best_of(rl.load_policy(RUNS / name), env, search, budget=budget))
            for name, search in tried
        ]
        gain = min(gaps[:2], key=np.mean) - gaps[2]
        error = 1.96 * gain.std(ddof=1) / len(gain) ** 0.5
        row(budget, *(f"{gap.mean():.2%}" for gap in gaps), f"{gain.mean():.2%} ± {error:.2%}")


def real_files(data):
    """`data` has the folders tsplib, cvrplib and jobshop, each with its files and optima.csv."""
    kinds = {"tsplib": ("tsp", ".tsp"), "cvrplib": ("cvrp", ".vrp"), "jobshop": ("job_shop", "")}
    for folder, (task, suffix) in kinds.items():
        search = "search=sampling" if task == "job_shop" else SYMMETRIES
        policy = f"{trained(task)},seed=0"
        methods = {
            "best rule": (None, False),
            "no --policy": (None, None),
            "greedy": (policy, False),
            "search": (f"{policy},{search}", False),
        }
        gaps = {}
        for name, optimum in pd.read_csv(data / folder / "optima.csv").values:
            path = data / folder / f"{name}{suffix}"
            try:
                costs = {label: solve(path, *how, seed=0).cost for label, how in methods.items()}
            except InputError as error:
                print(f"Skipped {name}: {error}")
                continue
            gaps[name] = {label: 100 * (cost / optimum - 1) for label, cost in costs.items()}
            jax.clear_caches()
        table = pd.DataFrame(gaps).T
        by_set = table.groupby(table.index.str[:2] if task == "job_shop" else lambda _: "all")
        print(table.round(1), by_set.agg(["count", "mean"]).round(1), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the instances")
    parser.add_argument("--files", type=Path, metavar="DIR", help=real_files.__doc__)
    options = parser.parse_args()
    random_instances(options.seed)
    fifty_cities(options.seed)
    if options.files:
        real_files(options.files)
