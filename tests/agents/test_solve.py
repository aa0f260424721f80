"""`jaxrl solve`, and training on a user's file."""

import json
import math

import imageio.v3 as imageio
import numpy as np
import pytest

import jaxrl_agents as rl
import jaxrl_envs as envs
from instances import (
    CVRP_FILE,
    MATRIX_FILE,
    SHARED,
    SHOP_FILE,
    TAILLARD_FILE,
    TSP_FILE,
    check_schedule,
    needs_shared,
    optima,
    write,
)
from jaxrl_agents.experiments import solving

SMALL = {"num_envs": 4, "group_size": 2, "network": {"set_size": 16, "set_layers": 1}}


def cities(points, ids=None):
    ids = range(1, len(points) + 1) if ids is None else ids
    rows = "".join(f"{i} {x} {y}\n" for i, (x, y) in zip(ids, points, strict=True))
    return (
        f"TYPE: TSP\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{rows}"
    )


def length(points):
    return sum(
        int(math.dist(a, b) + 0.5) for a, b in zip(points, np.roll(points, 1, 0), strict=True)
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder with a policy that was trained on a file."""
    folder = tmp_path_factory.mktemp("solve")
    env = envs.make("tsp", file=write(folder, TSP_FILE))
    options = {"steps": 80, "eval": {"points": 1}, "progress": False, "out": folder / "run"}
    result = rl.train(rl.POMO.preset(env, **SMALL), env, **options)
    assert result.scores["score"].max() <= -16
    changed = envs.make("tsp", file=write(folder, TSP_FILE.replace("3 4 3", "3 5 3")))
    with pytest.raises(envs.InputError, match="different experiment"):
        rl.train(rl.POMO.preset(changed, **SMALL), changed, **options)
    return folder / "run"


def test_a_tour_is_printed_saved_and_drawn(jaxrl, tmp_path):
    write(tmp_path, TSP_FILE)
    printed = jaxrl("solve instance --out best.tour --picture best.png")
    assert "nearest_neighbor with a 2-opt polish" in printed and "Cost: 16" in printed
    saved = (tmp_path / "best.tour").read_text().split("TOUR_SECTION")[1].split()
    assert sorted(saved[:5]) == list("12345") and saved[5:] == ["-1", "EOF"]
    assert f"Tour: {' '.join(saved[:5])}" in printed
    assert len(np.unique(imageio.imread("best.png"))) > 3


@pytest.mark.parametrize("past_the_matrix", [False, True])
def test_a_tour_has_the_files_ids_and_metric(past_the_matrix, jaxrl, tmp_path, monkeypatch):
    monkeypatch.setattr(solving, "MAX_MATRIX", 10 if past_the_matrix else 100)
    random = np.random.default_rng(0)
    points, ids = random.integers(0, 10**7, (40, 2)), random.permutation(40) + 1
    write(tmp_path, cities(points, ids))
    found = [json.loads(jaxrl(f"solve instance --json {flag}")) for flag in ("", "--no-polish")]
    for one in found:
        assert sorted(one["solution"]) == list(range(1, 41))
        assert one["cost"] == length(points[np.argsort(ids)][np.array(one["solution"]) - 1])
    assert found[0]["cost"] < found[1]["cost"]


def test_routes_are_numbered_as_in_a_sol(jaxrl, tmp_path):
    write(tmp_path, CVRP_FILE)
    found = json.loads(jaxrl("solve instance --json --out best.sol"))
    assert found["cost"] == 21 and sorted(map(sorted, found["solution"])) == [[1, 2], [3, 4]]
    rows = [f"Route #{i}: {a} {b}" for i, (a, b) in enumerate(found["solution"], 1)]
    assert (tmp_path / "best.sol").read_text().splitlines() == [*rows, "Cost 21"]


def test_the_depot_need_not_come_first(jaxrl, tmp_path):
    text = CVRP_FILE.replace("1 0\n2 5\n3 5\n4 6\n5 4", "1 5\n2 5\n3 6\n4 4\n5 0")
    write(tmp_path, text.replace("DEPOT_SECTION\n1", "DEPOT_SECTION\n5"))
    found = json.loads(jaxrl("solve instance --json"))
    assert found["cost"] == 21 and sorted(map(sorted, found["solution"])) == [[0, 3], [1], [2]]


@pytest.mark.parametrize("text", [SHOP_FILE, TAILLARD_FILE])
def test_a_schedule_is_starts_by_job_and_operation(text, jaxrl, tmp_path):
    write(tmp_path, text)
    found = json.loads(jaxrl("solve instance --json --picture plan.png"))
    machines, durations = np.array([[0, 1], [1, 0], [0, 1]]), np.array([[3, 2], [4, 1], [2, 3]])
    assert found["cost"] == check_schedule(machines, durations, found["solution"]) == 9


def test_a_trained_policy_solves_a_file_of_another_size(run, jaxrl, tmp_path):
    points = np.random.default_rng(1).integers(0, 1000, (12, 2))
    write(tmp_path, cities(points))
    policies = [run, f"{run}:search=starts,symmetries=true"]
    greedy, searched = (json.loads(jaxrl(f"solve instance --policy {p} --json")) for p in policies)
    assert greedy["cost"] >= searched["cost"] == length(points[np.array(searched["solution"]) - 1])
    assert "2-opt" not in jaxrl(f"solve instance --policy {run}")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (MATRIX_FILE, "--policy {run}", "the file gives only distances"),
        (CVRP_FILE, "--policy {run}", "demands"),
        (SHOP_FILE, "--policy savings", "plays cvrp"),
        (SHOP_FILE, "--polish", "this file is a job shop"),
        (TSP_FILE[:-12], "", "DIMENSION"),
        (TSP_FILE.replace(": TSP", ": HCP"), "", "HCP"),
        (CVRP_FILE.replace("4 6", "4 11"), "", "line 16"),
        (TSP_FILE.replace(": 5", ": 5000000000"), "", "100,000"),
        (TSP_FILE, "--out instance", "would overwrite"),
        (TSP_FILE, "--picture a.jpg", "must end in .png"),
        ("", "", "instance"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_is_named_and_writes_nothing(text, options, message, run, jaxrl, tmp_path):
    write(tmp_path, text)
    error = jaxrl(f"solve instance --out found {options.format(run=run)}", 2)
    assert message in error and error.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


@needs_shared
@pytest.mark.parametrize(
    ("folder", "file"), [("tsplib", "gr17.tsp"), ("cvrplib", "E-n13-k4.vrp"), ("jobshop", "la01")]
)
def test_real_files_come_near_their_optima(folder, file, jaxrl):
    cost = json.loads(jaxrl(f"solve {SHARED / folder / file} --json"))["cost"]
    assert 1 <= cost / optima(folder)[file.split(".")[0]] < 1.15
