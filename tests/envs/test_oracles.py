"""The combinatorial problems against Jumanji, and the readers against the field's own."""

import jax
import numpy as np
import pytest

import jaxrl_envs as envs
import solvers
from instances import KEY, SHARED, needs_shared, optima, replay, write
from jaxrl_envs.combinatorial.formats.metrics import METRICS

pytestmark = pytest.mark.oracle


def cell(position):
    return np.int32([position.row, position.col])


# Jumanji's id, and our instance from its first state.
SHARED_RULES = {
    "tsp": ("TSP-v1", lambda s: [s.coordinates]),
    "cvrp": ("CVRP-v1", lambda s: [s.coordinates, s.demands]),
    "knapsack": ("Knapsack-v1", lambda s: [s.weights, s.values]),
    "graph_coloring": ("GraphColoring-v1", lambda s: [s.adj_matrix]),
    "sudoku": ("Sudoku-v0", lambda s: [s.board + 1]),
    "maze": ("Maze-v0", lambda s: [s.walls, cell(s.agent_position), cell(s.target_position)]),
    "snake": ("Snake-v1", None),
}


@pytest.mark.parametrize("name", SHARED_RULES)
def test_lockstep_with_jumanji(name):
    import jumanji

    (title, instance), env, rng = SHARED_RULES[name], envs.make(name), np.random.default_rng(0)
    peer = jumanji.make(title)
    ours, theirs, masked = jax.jit(env.step), jax.jit(peer.step), jax.jit(env.action_mask)
    for seed in range(10 if name == "snake" else 50):
        other, timestep = jax.jit(peer.reset)(jax.random.PRNGKey(seed))
        if instance:
            state = env.reset_to(KEY, type(env.generate(KEY))(*instance(other)))
        else:
            state = env.reset(KEY).replace(
                body=np.int16(other.body_state), head=cell(other.head_position)
            )
        totals, done = np.zeros(2), False
        while not done:
            if name == "snake":
                state = state.replace(fruit=cell(other.fruit_position))
                assert (state.body == other.body_state).all()
            mask, expected = np.asarray(masked(state)), timestep.observation.action_mask
            assert (mask == expected.ravel()).all()
            action = rng.choice(np.flatnonzero(mask))
            state, outcome = ours(KEY, state, action)
            other, timestep = theirs(
                other, np.int32(np.unravel_index(action, expected.shape)).squeeze()
            )
            totals = np.add(totals, [outcome.reward, timestep.reward])
            done = outcome.terminated | outcome.truncated
            # Its snake waits for the illegal move that ours foresees.
            trapped = name == "snake" and not timestep.observation.action_mask.any()
            assert done == (timestep.last() or trapped)
        assert totals[0] == pytest.approx(totals[1], rel=1e-5)


def test_sokoban_in_lockstep_with_jumanji(monkeypatch):
    import environments

    monkeypatch.setattr(environments, "SLOTS", 256)
    env, peer, rng = envs.make("sokoban"), environments.jumanji_sokoban(), np.random.default_rng(0)
    other, _, _ = peer.reset(KEY)
    fixed, moving = other.fixed_grid, other.variable_grid
    levels = type(env.generate(KEY))(fixed == 1, fixed == 2, moving == 4, other.agent_location)
    state, live, rewards = jax.vmap(env.reset_to, (None, 0))(KEY, levels), np.ones(256, bool), set()
    ours, theirs = jax.jit(jax.vmap(env.step, (None, 0, 0))), jax.jit(peer.step)
    for actions in rng.integers(4, size=(120, 256)):
        (state, outcome), (other, (_, reward), _) = (
            ours(KEY, state, actions),
            theirs(KEY, other, actions),
        )
        np.testing.assert_allclose(outcome.reward[live], reward[live], atol=1e-5)
        rewards |= set(np.round(reward[live]).tolist())
        assert ((other.step_count == 0) == (outcome.terminated | outcome.truncated))[live].all()
        live &= ~np.asarray(outcome.terminated | outcome.truncated)
        assert ((state.cells & 4 > 0) == (other.variable_grid == 4))[live].all()
    assert rewards >= {-1, 0, 1} and not live.any()


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_is_tsplib95s(metric, tmp_path):
    import tsplib95

    points = np.random.default_rng(0).uniform(-80, 80, (40, METRICS[metric][0])).round(2)
    rows = "".join(f"{i} {' '.join(map(str, row))}\n" for i, row in enumerate(points, 1))
    path = write(
        tmp_path, f"DIMENSION: 40\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n{rows}EOF\n"
    )
    peer, ours = tsplib95.load(path), envs.make("tsp", file=path).matrix.distances
    apart = [abs(ours[i, j] - peer.get_weight(i + 1, j + 1)) for i in range(40) for j in range(i)]
    # It takes the exact π for GEO, where the specification has 3.141592.
    assert max(apart) <= (metric == "GEO") and np.mean(apart) < 0.01


@needs_shared
def test_the_shared_files_read_as_in_tsplib95_and_vrplib():
    import tsplib95
    import vrplib

    for path in SHARED.glob("tsplib/*.tsp"):
        peer, ours = tsplib95.load(path), envs.make("tsp", file=path).matrix.distances
        nodes = list(peer.get_nodes())
        apart = [
            abs(ours[i, j] - peer.get_weight(a, b))
            for i, a in enumerate(nodes)
            for j, b in enumerate(nodes[:i])
        ]
        assert max(apart) <= (peer.edge_weight_type == "GEO"), path
    for path in SHARED.glob("cvrplib/*.vrp"):
        peer, env = vrplib.read_instance(path), envs.make("cvrp", file=path)
        assert (env.matrix.distances == np.floor(peer["edge_weight"] + 0.5)).all()
        assert (env.instances.demands[0] == peer["demand"]).all() and env.capacity == peer[
            "capacity"
        ]


@needs_shared
@pytest.mark.parametrize("name", ["ft06", "la01", "la02", "la05", "la16", "la19"])
def test_dispatching_an_optimal_schedule_gives_the_published_optimum(name):
    env = envs.make("job_shop", file=SHARED / "jobshop" / name)
    starts = solvers.schedule(jax.device_get(env.reset(KEY)))
    _, outcomes = replay(env, np.argsort(starts.ravel()) // env.num_machines)
    assert -outcomes.reward.sum() == optima("jobshop")[name] and outcomes.terminated[-1]
