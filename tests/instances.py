"""What the tests of the combinatorial problems share: episodes, and files."""

from pathlib import Path

import jax
import numpy as np
import pytest

import jaxrl_envs as envs

KEY = jax.random.key(0)
SHARED = Path(__file__).parents[2] / "shared/data"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the shared instances are absent")

# A 3-4-5 rectangle and its centre. The shortest tour is 1 5 2 3 4, of 3 + 3 + 3 + 4 + 3.
TSP_FILE = """NAME : box
TYPE : TSP
DIMENSION : 5
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 4 0
3 4 3
4 0 3
5 2 1.5
EOF
"""
CVRP_FILE = TSP_FILE.replace(": TSP", ": CVRP\nCAPACITY : 10").replace(
    "EOF", "DEMAND_SECTION\n1 0\n2 5\n3 5\n4 6\n5 4\nDEPOT_SECTION\n1\n-1\nEOF"
)
MATRIX_FILE = """TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EXPLICIT
EDGE_WEIGHT_FORMAT : UPPER_ROW
EDGE_WEIGHT_SECTION
1 9 2
3 9
4
EOF
"""
SHOP_FILE = "# Three jobs\n3 2\n0 3 1 2\n1 4 0 1\n0 2 1 3\n"
TAILLARD_FILE = "3 2 11 22 9 9\nTimes\n3 2\n4 1\n2 3\nMachines\n1 2\n2 1\n1 2\n"


def write(folder, text, name="instance"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def optima(folder):
    rows = (SHARED / folder / "optima.csv").read_text().split()[1:]
    return {name: int(cost) for name, cost in (row.split(",") for row in rows)}


def episodes(env, policy="random", count=16):
    """Each one's trajectory on the host, cut to its length."""
    policy = envs.controller(policy, env) if isinstance(policy, str) else policy
    play = jax.jit(jax.vmap(lambda key: envs.rollout(env, policy, key)))
    played = jax.device_get(play(jax.random.split(KEY, count)))
    for i in range(count):
        one = jax.tree.map(lambda x, i=i: x[i], played)
        steps = jax.tree.map(lambda x, valid=one.valid: x[valid], one.replace(final_state=None))
        yield steps.replace(final_state=one.final_state)


@jax.jit
def _replay(env, state, actions):
    return jax.lax.scan(lambda state, action: env.step(KEY, state, action), state, actions)


def replay(env, actions, state=None):
    """The last state, and the outcomes."""
    state = jax.jit(type(env).reset)(env, KEY) if state is None else state
    return jax.device_get(_replay(env, state, np.int32(actions)))


def check_schedule(machines, durations, starts):
    """The makespan of a schedule that keeps each job's order and overlaps on no machine."""
    starts = np.asarray(starts)
    ends = starts + durations
    assert (starts >= 0).all() and (starts[:, 1:] >= ends[:, :-1]).all()
    for machine in np.unique(machines):
        spans = np.array(
            sorted(zip(*(x[machines == machine] for x in (starts, ends)), strict=True))
        )
        assert (spans[1:, 0] >= spans[:-1, 1]).all()
    return ends.max()
