"""Reference costs from OR-Tools, which proves its optima, and from PyVRP, which searches."""

import itertools

import numpy as np
from scipy.sparse.csgraph import connected_components

SCALE = 10**6


def distances(coordinates):
    points = np.asarray(coordinates, float)
    return np.linalg.norm(points[:, None] - points, axis=-1)


def tsp(state):
    """Every city takes two edges, and each subtour that appears is forbidden (Dantzig et al.)."""
    from ortools.linear_solver import pywraplp

    solver, lengths = pywraplp.Solver.CreateSolver("SCIP"), distances(state.coordinates)
    cities, exactly = range(len(lengths)), pywraplp.MPSolverParameters()
    exactly.SetDoubleParam(exactly.RELATIVE_MIP_GAP, 0)
    edges = {pair: solver.BoolVar("") for pair in itertools.combinations(cities, 2)}
    for city in cities:
        solver.Add(solver.Sum(used for pair, used in edges.items() if city in pair) == 2)
    solver.Minimize(solver.Sum(lengths[pair] * used for pair, used in edges.items()))
    while True:
        assert solver.Solve(exactly) == solver.OPTIMAL
        chosen = np.zeros_like(lengths)
        for pair, used in edges.items():
            chosen[pair] = round(used.solution_value())
        count, parts = connected_components(chosen, directed=False)
        if count == 1:
            return (chosen * lengths).sum()
        for part in range(count):
            inside = np.flatnonzero(parts == part).tolist()
            solver.Add(
                solver.Sum(map(edges.get, itertools.combinations(inside, 2))) <= len(inside) - 1
            )


def cvrp(state, iterations=1000):
    import pyvrp
    from pyvrp.stop import MaxIterations

    lengths, capacity = distances(state.coordinates), int(state.room)
    # Loads on the scale of the distances, so that its penalties for overloading can bite.
    unit = SCALE // capacity
    data = pyvrp.ProblemData(
        locations=[pyvrp.Location(float(x), float(y)) for x, y in state.coordinates],
        clients=[
            pyvrp.Client(location=i, delivery=[unit * int(demand)])
            for i, demand in enumerate(state.demands)
            if i
        ],
        depots=[pyvrp.Depot(location=0)],
        vehicle_types=[pyvrp.VehicleType(len(lengths) - 1, capacity=[unit * capacity])],
        distance_matrices=[np.round(SCALE * lengths).astype(int)],
        duration_matrices=[np.zeros(lengths.shape, int)],
    )
    best = pyvrp.solve(data, MaxIterations(iterations), collect_stats=False).best
    assert best.is_feasible()
    return best.distance() / SCALE


def knapsack(state):
    """The most value. Drawn weights and values are multiples of 2⁻¹⁶, so this is exact."""
    from ortools.algorithms.python import knapsack_solver

    kind = knapsack_solver.SolverType.KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER
    solver = knapsack_solver.KnapsackSolver(kind, "")
    values, weights, room = (
        np.int64(np.float64(x) * 2**16).tolist() for x in (state.values, state.weights, state.room)
    )
    solver.init(values, [weights], [room])
    return solver.solve() / 2**16


def job_shop(state):
    return (schedule(state) + state.durations).max()


def schedule(state):
    """Optimal start times, [jobs, operations]."""
    from ortools.sat.python import cp_model

    model, horizon, queues = cp_model.CpModel(), int(state.durations.sum()), {}
    makespan, starts = model.new_int_var(0, horizon, ""), []
    for machines, durations in zip(state.machines.tolist(), state.durations.tolist(), strict=True):
        end = 0
        for machine, duration in zip(machines, durations, strict=True):
            start = model.new_int_var(0, horizon, "")
            starts.append(start)
            model.add(start >= end)
            end = start + duration
            operation = model.new_fixed_size_interval_var(start, duration, "")
            queues.setdefault(machine, []).append(operation)
        model.add(makespan >= end)
    for queue in queues.values():
        model.add_no_overlap(queue)
    model.minimize(makespan)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return np.reshape(list(map(solver.value, starts)), state.durations.shape)
