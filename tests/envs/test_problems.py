"""Plain checkers for packing, scheduling and colouring."""

import itertools

import jax
import numpy as np
import pytest

import jaxrl_envs as envs
from instances import KEY, check_schedule, episodes, replay


@pytest.mark.parametrize("controller", ["random", "greedy"])
def test_a_knapsack_is_feasible_and_full(controller):
    for played in episodes(envs.make("knapsack"), controller):
        weights, values = (np.float64(x) for x in (played.state.weights[0], played.state.values[0]))
        items, room = played.action, 12.5 - weights[played.action].sum()
        assert len(set(items)) == len(items) and 0 <= room < np.delete(weights, items).min()
        assert played.reward.sum() == values[items].sum() == played.info["value"][-1]
        if controller == "greedy":
            assert (np.diff(values[items] / weights[items]) <= 0).all()


def test_a_knapsack_that_takes_nothing_still_ends():
    envs.testing.check_env(envs.make("knapsack", num_items=3, capacity=0.1))
    _, outcomes = replay(envs.make("knapsack"), [3, 3])
    assert outcomes.terminated.tolist() == [False, True] and outcomes.reward[1] == 0


PRIORITIES = {
    "spt": lambda row, k: -row[k],
    "mwkr": lambda row, k: row[k:].sum(),
    "mopnr": lambda row, k: len(row) - k,
    "fdd_mwkr": lambda row, k: -row[: k + 1].sum() / row[k:].sum(),
}


@pytest.mark.parametrize("controller", ["random", *PRIORITIES])
def test_a_schedule_is_feasible_and_follows_its_rule(controller):
    for played in episodes(envs.make("job_shop", num_jobs=5, num_machines=4), controller):
        machines, durations = played.final_state.machines, played.final_state.durations
        assert (
            np.sort(machines) == np.arange(4)
        ).all() and 1 <= durations.min() <= durations.max() <= 99
        makespan = check_schedule(machines, durations, played.final_state.starts)
        assert -played.reward.sum() == makespan == played.info["makespan"][-1]
        done, job_free, machine_free = np.zeros(5, int), np.zeros(5), np.zeros(4)
        for job in played.action:
            starts = {
                j: max(job_free[j], machine_free[machines[j, k]])
                for j, k in enumerate(done)
                if k < 4
            }
            if controller != "random":
                ready = [j for j in starts if starts[j] == min(starts.values())]
                assert job == max(
                    ready, key=lambda j: PRIORITIES[controller](durations[j], done[j])
                )
            assert played.final_state.starts[job, done[job]] == starts[job]
            job_free[job] = machine_free[machines[job, done[job]]] = (
                starts[job] + durations[job, done[job]]
            )
            done[job] += 1


def test_jobs_visit_the_machines_in_every_order_equally_often():
    orders = envs.make("job_shop", num_jobs=6000, num_machines=3).generate(KEY).machines
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 6 and abs(counts - 1000).max() < 100


def test_a_finished_job_ends_the_schedule_at_the_worst_cost():
    state, outcomes = replay(envs.make("job_shop", num_jobs=3, num_machines=2), [1, 1, 1])
    assert outcomes.terminated.tolist() == [False, False, True]
    assert -outcomes.reward.sum() == state.durations.sum()


def maximal_spaces(filled):
    """Every empty box of a small grid that cannot grow, by trying all."""
    spans = [list(itertools.combinations(range(side + 1), 2)) for side in filled.shape]
    walled = np.pad(filled, 1, constant_values=True)
    for box in itertools.product(*spans):
        inner = [slice(a + 1, b + 1) for a, b in box]
        faces = (
            walled[*inner[:i], x, *inner[i + 1 :]]
            for i, (a, b) in enumerate(box)
            for x in (a, b + 1)
        )
        if not walled[*inner].any() and all(face.any() for face in faces):
            yield np.array(box).T


@pytest.mark.parametrize("controller", ["random", "first_fit"])
def test_a_packing_is_feasible_and_offers_every_maximal_space(controller):
    env = envs.make("bin_pack", num_items=8, container=(5, 4, 3), max_spaces=20)
    for played in episodes(env, controller, 6):
        sizes, filled, left = played.final_state.sizes.T, np.zeros((5, 4, 3), bool), list(range(8))
        for time in range(len(played.action) + 1):
            useful = [
                x for x in maximal_spaces(filled) if (sizes[left] <= x[1] - x[0]).all(1).any()
            ]
            if time == len(played.action):
                assert not useful
                break
            kept = np.stack([played.state.low[time].T, played.state.high[time].T], 1)
            assert sorted(kept[kept.any((1, 2))].tolist()) == sorted(x.tolist() for x in useful)
            space, item = divmod(played.action[time], 8)
            if controller == "first_fit":
                fitting = [i for i in left if any((sizes[i] <= x[1] - x[0]).all() for x in useful)]
                assert sizes[item].prod() == sizes[fitting].prod(1).max()
            cells = filled[*map(slice, kept[space, 0], kept[space, 0] + sizes[item])]
            assert cells.shape == tuple(sizes[item]) and not cells.any()
            cells[:] = True
            left.remove(item)
        assert played.reward.sum() == pytest.approx(filled.mean()) == played.info["filled"][-1]


def test_random_items_can_fill_the_container():
    env, keys = envs.make("bin_pack"), jax.random.split(KEY, 24)
    step = jax.jit(env.step)
    for key, corners, sizes in zip(
        keys, *jax.device_get(jax.jit(jax.vmap(env.cut))(keys)), strict=True
    ):
        state, left = jax.jit(env.reset)(key), set(range(20))
        while left:  # Any item whose place is now the corner of a space.
            low, high = np.asarray(state.low).T[:, None], np.asarray(state.high).T[:, None]
            places = np.argwhere(((low == corners) & (corners + sizes <= high)).all(-1))
            space, item = next((space, item) for space, item in places if item in left)
            state, outcome = step(KEY, state, 20 * space + item)
            left.remove(item)
            assert outcome.terminated == (not left)
        assert state.filled == pytest.approx(1)


def test_an_illegal_placement_ends_the_packing():
    for action in (0, 39 * 20 + 1, -1, 800):
        state, outcomes = replay(envs.make("bin_pack"), [0, action])
        assert (
            outcomes.terminated[1] and outcomes.reward[1] == 0 and (state.corners >= 0).sum() == 3
        )


def plain_dsatur(edges):
    colors = {}
    while len(colors) < len(edges):
        around = {
            v: {colors[u] for u in colors if edges[v, u]}
            for v in range(len(edges))
            if v not in colors
        }
        node = max(around, key=lambda v: (len(around[v]), edges[v, list(around)].sum()))
        colors[node] = min(set(range(len(edges))) - around[node])
    return [colors[v] for v in range(len(edges))]


@pytest.mark.parametrize(("controller", "nodes"), [("random", 40), ("dsatur", 21)])
def test_a_colouring_is_proper(controller, nodes):
    env = envs.make("graph_coloring", num_nodes=nodes, edge_probability=0.5)
    for played in episodes(env, controller):
        edges, colors = played.final_state.adjacency, played.action
        assert len(colors) == nodes and not (edges & (colors[:, None] == colors)).any()
        assert -played.reward.sum() == len(set(colors)) == played.info["colors"][-1]
        if controller == "dsatur":
            assert colors.tolist() == plain_dsatur(edges)
    masks = jax.vmap(env.action_mask)(played.state)
    for node, mask in enumerate(np.asarray(masks)):
        assert set(np.flatnonzero(~mask)) == set(colors[:node][edges[node, :node]])


@pytest.mark.parametrize("nodes", [5, 6])
def test_edges_are_independent(nodes):
    env = envs.make("graph_coloring", num_nodes=nodes)
    graphs = np.asarray(jax.vmap(env.generate)(jax.random.split(KEY, 4000)).adjacency)
    pairs = graphs[:, *np.triu_indices(nodes, 1)]
    assert (graphs == graphs.swapaxes(1, 2)).all() and abs(pairs.mean(0) - 0.8).max() < 0.03
    assert abs(np.corrcoef(pairs.T) - np.eye(pairs.shape[1])).max() < 0.07


def test_a_neighbours_colour_ends_the_episode_at_the_worst_cost():
    _, outcomes = replay(envs.make("graph_coloring", num_nodes=5, edge_probability=1), [2, 2])
    assert outcomes.terminated[1] and outcomes.reward.tolist() == [-1, -4]
