import itertools

import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import jaxrl_agents as rl
import jaxrl_envs as envs
from instances import KEY, TSP_FILE, episodes, replay, write
from jaxrl_envs.combinatorial.formats.graph import Graph
from jaxrl_envs.combinatorial.two_opt import two_opt


@pytest.mark.parametrize(
    ("controller", "cities"), [("random", 2), ("random", 20), ("nearest_neighbor", 9)]
)
def test_rewards_sum_to_minus_the_length_of_a_feasible_tour(controller, cities):
    for played in episodes(envs.make("tsp", num_cities=cities), controller):
        tour, distances = played.action, cdist(*[played.final_state.coordinates] * 2)
        assert sorted(tour) == list(range(cities))
        length = distances[tour, np.roll(tour, 1)].sum()
        assert -played.reward.sum() == pytest.approx(length, rel=1e-5)
        assert played.info["tour_length"][-1] == pytest.approx(length, rel=1e-5)
        if controller == "nearest_neighbor":
            assert all(distances[tour[t], tour[t + 1 :]].argmin() == 0 for t in range(cities - 1))


def test_nearest_neighbor_reaches_its_published_length():
    env = envs.make("tsp")
    lengths = rl.evaluate(envs.controller("nearest_neighbor", env), env, episodes=5000)
    # 4.50 for 20 cities (Kool, van Hoof and Welling, 2019).
    assert lengths["tour_length"].shape == (5000,)
    assert lengths["tour_length"].mean() == pytest.approx(4.50, abs=0.03)


@pytest.mark.parametrize("action", [0, -1, 5])
def test_an_illegal_city_ends_the_episode_at_the_worst_cost(action):
    state, outcomes = replay(envs.make("tsp", num_cities=5), [0, action])
    assert outcomes.terminated[1] and outcomes.reward[1] == pytest.approx(-5 * 2**0.5)
    assert state.rank.tolist() == [0, -1, -1, -1, -1]


def routes_of(actions):
    return [list(route) for away, route in itertools.groupby(actions, bool) if away]


def plain_savings(distances, demands, capacity):
    routes = [[i] for i in range(1, len(demands))]
    pairs = itertools.combinations(range(1, len(demands)), 2)
    for i, j in sorted(pairs, key=lambda p: distances[p] - distances[0, p[0]] - distances[0, p[1]]):
        a, b = (next(route for route in routes if node in route) for node in (i, j))
        if (
            a is not b
            and i in (a[0], a[-1])
            and j in (b[0], b[-1])
            and demands[a + b].sum() <= capacity
        ):
            joined = (a if a[-1] == i else a[::-1]) + (b if b[0] == j else b[::-1])
            routes = [route for route in routes if route not in (a, b)] + [joined]
    return routes


@pytest.mark.parametrize(
    ("controller", "customers"),
    [("random", 1), ("random", 20), ("nearest_neighbor", 20), ("savings", 20)],
)
def test_routes_are_feasible_and_cost_what_is_reported(controller, customers):
    env = envs.make("cvrp", num_customers=customers)
    for played in episodes(env, controller, 32):
        state, path, routes = played.final_state, np.r_[0, played.action], routes_of(played.action)
        distances = cdist(state.coordinates, state.coordinates)
        assert sorted(np.concatenate(routes)) == list(range(1, customers + 1)) and path[-1] == 0
        assert max(state.demands[route].sum() for route in routes) <= {1: 20, 20: 30}[customers]
        length = distances[path[:-1], path[1:]].sum()
        assert (
            -played.reward.sum()
            == pytest.approx(length, rel=1e-5)
            == played.info["tour_length"][-1]
        )
        assert [cycle[1:-1].tolist() for cycle in env.cycles(state)] == routes
        if controller == "savings":
            expected = plain_savings(distances, state.demands, 30)
            assert sorted(map(sorted, routes)) == sorted(map(sorted, expected))


def test_demands_and_capacities_are_the_usual_ones():
    demands = jax.vmap(envs.make("cvrp").generate)(jax.random.split(KEY, 2000)).demands
    assert not demands[:, 0].any()
    np.testing.assert_allclose(
        np.bincount(demands[:, 1:].ravel()) / 40_000, [0] + [1 / 9] * 9, atol=0.006
    )
    sizes = [envs.make("cvrp", num_customers=n).vehicle_capacity for n in (10, 20, 50, 100, 1000)]
    assert sizes == [20, 30, 40, 50, 50]
    with pytest.raises(envs.InputError, match="max_demand = 9 exceeds the capacity, 5"):
        envs.make("cvrp", capacity=5)


@pytest.mark.parametrize(
    ("actions", "edges"), [([1, 0, 0], 4), ([1, 0, 1], 4), ([1, 0, 4], 4), ([1, 2, 3], 3)]
)
def test_an_illegal_node_ends_the_routes_at_the_worst_cost(actions, edges):
    _, outcomes = replay(envs.make("cvrp", num_customers=3, max_demand=1, capacity=2), actions)
    assert outcomes.terminated.tolist() == [False, False, True]
    assert outcomes.reward[-1] == pytest.approx(-edges * 2**0.5)


@pytest.mark.parametrize(("name", "size"), [("tsp", "num_cities"), ("cvrp", "num_customers")])
def test_state_and_work_grow_linearly(name, size):
    def footprint(n):
        env = envs.make(name, **{size: n})

        def step(state):
            state, outcome = env.step(KEY, state, 1)
            return state, outcome, env.observe(state), env.action_mask(state)

        state = jax.eval_shape(env.reset, KEY)
        work = jax.jit(step).lower(state).cost_analysis()
        return np.array(
            [sum(x.size for x in jax.tree.leaves(state)), work["flops"], work["bytes accessed"]]
        )

    assert (footprint(1000) <= 10 * footprint(100)).all()


def test_the_eight_views_differ_and_keep_all_distances():
    env = envs.make("cvrp", num_customers=5)
    state = env.reset(KEY)
    views = np.asarray(jax.vmap(env.symmetric, (None, 0))(state, np.arange(8)).coordinates)
    assert len(np.unique(views, axis=0)) == 8 and (views[0] == state.coordinates).all()
    assert all(
        np.allclose(cdist(view, view), cdist(views[0], views[0]), atol=1e-6) for view in views
    )


def test_a_rule_refuses_the_distances_of_another_file(tmp_path):
    rule = envs.controller("nearest_neighbor", envs.make("tsp", file=write(tmp_path, TSP_FILE)))
    rule.check(envs.make("tsp", file=write(tmp_path, TSP_FILE)))
    for other in ({"num_cities": 5}, {"file": write(tmp_path, TSP_FILE.replace("2 4 0", "2 9 0"))}):
        with pytest.raises(envs.InputError, match="another file"):
            rule.check(envs.make("tsp", **other))


@pytest.mark.parametrize("n", [2, 4, 5, 60])
def test_no_reversal_shortens_a_polished_tour(n):
    rng = np.random.default_rng(n)
    graph, start = (
        Graph("", np.arange(n), "EUC_2D", rng.uniform(0, 100, (n, 2))),
        rng.permutation(n),
    )
    tour = two_opt(graph, start)
    assert sorted(tour) == list(range(n)) and tour[0] == start[0]
    for i, j in itertools.combinations(range(n + 1), 2):
        assert graph.length(np.r_[tour[:i], tour[i:j][::-1], tour[j:]]) >= graph.length(tour)


@pytest.mark.parametrize("explicit", [False, True])
def test_polishing_among_near_neighbours_untangles_a_circle(explicit, monkeypatch):
    monkeypatch.setattr("jaxrl_envs.combinatorial.two_opt._ALL_PAIRS", 20)
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    points = 1e4 * np.column_stack([np.cos(angles), np.sin(angles)])
    graph = Graph("", np.arange(80), "EUC_2D", points, cdist(points, points) if explicit else None)
    tour = two_opt(graph, np.random.default_rng(0).permutation(80))
    assert graph.length(tour) == pytest.approx(graph.length(np.arange(80)))
