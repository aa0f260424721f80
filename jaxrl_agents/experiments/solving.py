"""One routing or scheduling file, solved by a policy or by the classical rules."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxrl_agents.experiments.policies import find_policies
from jaxrl_agents.training.evaluation import finish_episode
from jaxrl_envs.combinatorial.formats.graph import Graph
from jaxrl_envs.combinatorial.formats.lines import read_lines
from jaxrl_envs.combinatorial.formats.tsplib import (
    MAX_MATRIX,
    is_tsplib,
    read_graph,
    routes_text,
    tour_text,
)
from jaxrl_envs.combinatorial.routing import Matrix, draw_routes
from jaxrl_envs.combinatorial.two_opt import two_opt
from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy
from jaxrl_envs.core.registry import ENVS, make

_RULES = {
    "tsp": ["nearest_neighbor"],
    "cvrp": ["savings", "nearest_neighbor"],
    "job_shop": ["fdd_mwkr", "mwkr", "mopnr", "spt"],
}
_PICTURE_WIDTH = 900


@dataclass(frozen=True)
class Solution:
    """A solution, with its cost in the file's own metric.

    Attributes:
        solution: a tour in the file's ids, routes as in a `.sol`, or starts by job and operation.
        rows: the same with labels, for a person.
        method: in words.
        text: the format's own solution file. For a job shop, a row of starts for each job.
    """

    cost: int | float
    solution: list[Any]
    rows: dict[str, list[int]]
    method: str
    text: str
    picture: functools.partial[np.ndarray]


def solve(path: Path, policy: str | None, polish: bool | None, seed: int) -> Solution:
    """Without a `policy` it takes the best of the rules, and `polish` is on by default."""
    graph = read_graph(path) if is_tsplib(read_lines(path)) else None
    if graph is None and polish:
        raise InputError("2-opt polishes routes, and this file is a job shop.")
    env = _job_shop(path) if graph is None else _routing(graph)
    task, found = ENVS.name_of(type(env)), []
    for name in [policy] if policy else _RULES[task]:
        (named,) = find_policies(name, env, task, every_seed=False)
        state = jax.device_get(_final_state(named.policy, env, jax.random.key(seed)))
        if graph is None:
            found.append(_schedule(env, state, name))
        else:
            found.append(_routes(env, state, graph, name, not policy if polish is None else polish))
    best = min(found, key=lambda solution: solution.cost)
    if len(found) == 1:
        return best
    return replace(best, method=f"{best.method}, the best of {len(found)} classical rules")


@jax.jit
def _final_state(policy: Policy, env: Env, key: jax.Array) -> State:
    return finish_episode(policy, env, key)[0].state


def _job_shop(path: Path) -> Env:
    try:
        return make("job_shop", file=path)
    except InputError as error:
        reason = "It was read as a job shop, as it lacks the DIMENSION of TSPLIB and CVRPLIB."
        raise InputError(f"{error} {reason}") from None


def _routing(graph: Graph) -> Env:
    """Past the matrix's limit, routes are built by plain distances and only measured exactly."""
    env: Any = make("tsp" if graph.demands is None else "cvrp")
    if len(graph) <= MAX_MATRIX:
        return env.replace(**env.from_graph(graph), matrix=Matrix.of(graph))
    if not graph.planar:
        raise InputError(f"Past {MAX_MATRIX:,} nodes, EDGE_WEIGHT_TYPE must be two-dimensional.")
    return env.replace(**env.from_graph(graph))


def _routes(env: Any, state: State, graph: Graph, method: str, polish: bool) -> Solution:
    paths = env.cycles(state)
    if len(np.unique(np.concatenate(paths))) < len(graph) or paths[-1][0] != paths[-1][-1]:
        raise InputError(f"{method} took an illegal action, so it has no solution.")
    cycles = [two_opt(graph, path[:-1]) if polish else path[:-1] for path in paths]
    cost = sum(map(graph.length, cycles))
    solution: list[Any]
    if graph.demands is None:
        solution = graph.ids[cycles[0]].tolist()
        rows, text = {"Tour": solution}, tour_text(graph.name, solution, cost)
    else:
        numbers = np.argsort(np.argsort(graph.ids))
        solution = [numbers[cycle[1:]].tolist() for cycle in cycles]
        rows = {f"Route #{i}": route for i, route in enumerate(solution, 1)}
        text = routes_text(solution, cost)
    paths = [np.append(cycle, cycle[0]) for cycle in cycles]
    picture = functools.partial(draw_routes, state.coordinates, paths, _PICTURE_WIDTH)
    return Solution(cost, solution, rows, method + " with a 2-opt polish" * polish, text, picture)


def _schedule(env: Any, state: State, method: str) -> Solution:
    if state.starts.min() < 0:
        raise InputError(f"{method} took an illegal action, so it has no solution.")
    starts = state.starts.tolist()
    rows = {f"Starts of job {job}": row for job, row in enumerate(starts)}
    lines = [f"# Makespan {state.makespan}", *(" ".join(map(str, row)) for row in starts), ""]
    picture = functools.partial(env.render, state, _PICTURE_WIDTH)
    return Solution(int(state.makespan), starts, rows, method, "\n".join(lines), picture)
