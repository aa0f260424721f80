"""Reference costs from OR-Tools, which proves its optima, and from PyVRP, which searches."""

import itertools

import numpy as np

SCALE = 10**6


def distances(coordinates):
    points = np.asarray(coordinates, float)
    return np.linalg.norm(points[:, None] - points, axis=-1)


def optimize(model):
    from ortools.sat.python import cp_model

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    assert solver.solve(model) == cp_model.OPTIMAL
    return solver


def tsp(state):
    from ortools.sat.python import cp_model

    model, lengths = cp_model.CpModel(), distances(state.coordinates)
    arcs = {pair: model.new_bool_var("") for pair in itertools.permutations(range(len(lengths)), 2)}
    model.add_circuit([(*pair, used) for pair, used in arcs.items()])
    model.minimize(sum(round(SCALE * lengths[pair]) * used for pair, used in arcs.items()))
    solver = optimize(model)
    return sum(lengths[pair] for pair, used in arcs.items() if solver.value(used))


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
    return np.reshape(list(map(optimize(model).value, starts)), state.durations.shape)
