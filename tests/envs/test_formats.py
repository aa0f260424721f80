import gzip
import re

import jax
import numpy as np
import pytest
from chex import assert_trees_all_equal

import jaxrl_agents as rl
import jaxrl_envs as envs
from instances import (
    CVRP_FILE,
    KEY,
    MATRIX_FILE,
    SHARED,
    SHOP_FILE,
    TAILLARD_FILE,
    TSP_FILE,
    needs_shared,
    optima,
    replay,
    write,
)

LEVELS = "; 0\n######\n#@$ .#\n######\n\n; 1\n#####\n#.$+#\n# $ #\n#   #\n#####\n"
PUZZLES = "12" + "." * 79 + "\n" + "0" * 80 + "9\n"
FILES = {
    "tsp": ("tsp", TSP_FILE),
    "matrix": ("tsp", MATRIX_FILE),
    "cvrp": ("cvrp", CVRP_FILE),
    "shop": ("job_shop", SHOP_FILE),
    "taillard": ("job_shop", TAILLARD_FILE),
    "levels": ("sokoban", LEVELS),
    "puzzles": ("sudoku", PUZZLES),
}


def total(env, actions):
    """The cost of actions that end the episode with the last, which `info` must also report."""
    _, outcomes = replay(env, actions)
    assert outcomes.terminated.tolist() == [False] * (len(actions) - 1) + [True]
    assert -outcomes.reward.sum(dtype=float) == outcomes.info["tour_length"][-1]
    return outcomes.info["tour_length"][-1]


@needs_shared
def test_every_optimal_tour_replays_to_its_optimum():
    replayed = 0
    for name, optimum in optima("tsplib").items():
        env = envs.make("tsp", file=SHARED / f"tsplib/{name}.tsp")
        assert env.num_cities == int(re.search(r"\d+", name)[0])
        if (path := SHARED / f"tsplib/{name}.opt.tour").exists():
            tour = np.array(path.read_text().split("TOUR_SECTION")[1].split("-1")[0].split(), int)
            assert total(env, tour - 1) == optimum, name
            replayed += 1
    assert replayed == 16


@needs_shared
def test_every_sol_replays_to_its_optimum():
    for name, optimum in optima("cvrplib").items():
        routes = re.findall(r"Route.*:(.*)", (SHARED / f"cvrplib/{name}.sol").read_text())
        actions = np.array(" ".join(f"{route} 0" for route in routes).split(), int)
        assert total(envs.make("cvrp", file=SHARED / f"cvrplib/{name}.vrp"), actions) == optimum, (
            name
        )


@needs_shared
def test_the_shared_shops_and_puzzles_load():
    for number in ("01", "02"):
        names = f"ta{number}", f"taillard_format/tai{number}.txt"
        pair = (envs.make("job_shop", file=SHARED / "jobshop" / name).instances for name in names)
        assert_trees_all_equal(*pair)
    for name, optimum in optima("jobshop").items():
        shop = envs.make("job_shop", file=SHARED / "jobshop" / name).instances
        assert 0 < np.bincount(shop.machines.ravel(), shop.durations.ravel()).max() <= optimum
    for path in SHARED.glob("boxoban/**/000.txt"):
        levels = envs.make("sokoban", file=path).instances
        assert levels.walls.shape == (1000, 10, 10) and (levels.boxes.sum((1, 2)) == 4).all()
    assert len(envs.make("sudoku", file=SHARED / "sudoku/test_puzzles").instances.grid) == 43
    env = envs.make("sudoku", file=SHARED / "sudoku/sudokus_start.txt")
    solutions = (SHARED / "sudoku/sudokus_finish.txt").read_text().splitlines()
    for grid, line in list(zip(env.instances.grid, solutions, strict=True))[::100]:
        blanks, digits = np.flatnonzero(grid == 0), np.array(list(line[:81]), int)
        start = env.reset_to(KEY, env.instances.replace(grid=grid))
        assert replay(env, 9 * blanks + digits[blanks] - 1, start)[1].reward.sum() == 1


@pytest.mark.parametrize(
    ("metric", "other", "expected"),
    [
        ("EUC_2D", "1.5 2", 3),  # 2.5 rounds up, not to even.
        ("EUC_2D", "8000000.3 0.4", 8_000_000),
        ("EUC_3D", "1 2 2", 3),
        ("CEIL_2D", "3 4", 5),
        ("CEIL_2D", "3 4.001", 6),
        ("MAN_2D", "1.2 -2.4", 4),
        ("MAN_3D", "1 2 -3", 6),
        ("MAX_2D", "1 -2.6", 3),
        ("MAX_3D", "1 2 -7", 7),
        ("ATT", "30 10", 10),
        ("ATT", "30 11", 11),
        ("GEO", "0 -1.30", 167),  # A degree and a half of the equator is 166.98 km.
        ("XRAY1", "358 1 1", 200),
        ("XRAY2", "1 3 1", 200),
    ],
)
@pytest.mark.filterwarnings("ignore:.*rounds every distance")
def test_each_metric(metric, other, expected, tmp_path):
    origin = " 0" * len(other.split())
    text = f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n1{origin}\n2 {other}"
    matrix = envs.make("tsp", file=write(tmp_path, text)).matrix.distances
    assert matrix.tolist() == [[0, expected], [expected, 0]]


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "0 1 2 3 1 0 4 5 2 4 0 6 3 5 6 0"),
        *((name, "1 2 3 4 5 6") for name in ("UPPER_ROW", "LOWER_COL")),
        *((name, "1 2 4 3 5 6") for name in ("LOWER_ROW", "UPPER_COL")),
        *((name, "0 1 2 3 0 4 5 0 6 0") for name in ("UPPER_DIAG_ROW", "LOWER_DIAG_COL")),
        *((name, "0 1 0 2 4 0 3 5 6 0") for name in ("LOWER_DIAG_ROW", "UPPER_DIAG_COL")),
    ],
)
def test_each_matrix_layout(layout, numbers, tmp_path):
    text = MATRIX_FILE.replace("UPPER_ROW", layout).replace("1 9 2\n3 9\n4", numbers)
    matrix = envs.make("tsp", file=write(tmp_path, text)).matrix.distances
    assert matrix.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_costs_are_in_the_files_metric(tmp_path):
    assert total(envs.make("tsp", file=write(tmp_path, TSP_FILE)), [2, 3, 4, 0, 1]) == 17
    assert total(envs.make("cvrp", file=write(tmp_path, CVRP_FILE)), [1, 2, 0, 3, 4, 0]) == 21
    # Float32 cannot hold the second total.
    for weights, cost in (("3 9\n4.5", 10.5), ("9000001 9\n9000001", 18_000_005)):
        text = MATRIX_FILE.replace("3 9\n4", weights)
        assert total(envs.make("tsp", file=write(tmp_path, text)), [0, 1, 2, 3]) == cost


@pytest.mark.parametrize("kind", FILES)
def test_a_file_conforms(kind, tmp_path):
    name, text = FILES[kind]
    envs.testing.check_env(envs.make(name, file=write(tmp_path, text)), episodes=4)


def test_puzzles_are_read_as_they_are_drawn(tmp_path):
    env = envs.make("sokoban", file=write(tmp_path, LEVELS))
    assert env.instances.player.tolist() == [[1, 1], [1, 3]] and env.instances.walls[0, 3:].all()
    assert np.argwhere(env.instances.targets).tolist() == [[0, 1, 4], [1, 1, 1], [1, 1, 3]]
    drawn = jax.vmap(env.generate)(jax.random.split(KEY, 20))
    assert len(np.unique(drawn.player, axis=0)) == 2
    grids = envs.make("sudoku", file=write(tmp_path, "puzzle,solution\n" + PUZZLES)).instances.grid
    assert grids[grids > 0].tolist() == [1, 2, 9] and grids[0, 0, 1] == 2
    assert envs.make("sudoku", file=write(tmp_path, "1..." * 1 + "." * 12)).size == 4


@pytest.mark.parametrize("kind", FILES)
def test_files_as_people_save_them_read_the_same(kind, tmp_path):
    name, text = FILES[kind]
    clean = envs.make(name, file=write(tmp_path, text))
    forms = [
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", " \n\n"),
        "My 2 instances\n\n" + text.rstrip(),
        text.lower().removesuffix("eof\n"),
    ]
    if name != "sokoban":
        forms += [text.replace(" : ", ":").replace(" ", sign) for sign in ("\t", ",", ";", "   ")]
    (tmp_path / "packed.gz").write_bytes(gzip.compress(text.encode()))
    for path in [
        tmp_path / "packed.gz",
        *(write(tmp_path, f, str(i)) for i, f in enumerate(forms)),
    ]:
        assert_trees_all_equal(envs.make(name, file=path).replace(file=clean.file), clean)


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("tsp", "5 2 1.5\nEOF\n", "", "line 5: NODE_COORD_SECTION has 4 nodes, but DIMENSION is 5"),
        ("tsp", "2 1.5\nEOF\n", "2", "line 10: a row of NODE_COORD_SECTION needs an id and 2 more"),
        ("tsp", ": 5", ": 4", "has 5 nodes, but DIMENSION is 4"),
        ("tsp", ": 5", ": 2000000000", "line 3: DIMENSION must be from 2 to 100,000"),
        ("tsp", ": 5", ": five", "line 3: 'five' is not a number"),
        ("tsp", "DIMENSION : 5\n", "", "has no DIMENSION"),
        ("tsp", ": TSP", ": ATSP", "line 2: TYPE 'ATSP' is not supported"),
        ("tsp", "EUC_2D", "SPECIAL", "line 4: EDGE_WEIGHT_TYPE 'SPECIAL' is not supported"),
        ("tsp", "EOF", "FIXED_EDGES_SECTION\n1 2", "line 11: FIXED_EDGES_SECTION is not supported"),
        ("tsp", "1.5", "1,5", "line 10: .* Decimals need a point"),
        ("tsp", "1.5", "nan", "line 10: a number is not finite"),
        ("tsp", "3 4 3", "2 4 3", "line 8: node 2 was given on line 7"),
        ("tsp", TSP_FILE, CVRP_FILE, "TYPE CVRP, which cvrp plays"),
        ("tsp", TSP_FILE, " \n", "is empty"),
        (
            "matrix",
            "4\nEOF",
            "",
            "line 5: EDGE_WEIGHT_SECTION has 5 numbers, but UPPER_ROW needs 6",
        ),
        ("matrix", ": 4", ": 50000", "DIMENSION must be from 2 to 10,000"),
        ("matrix", "3 9", "3 -9", "line 7: the distance -9 is negative"),
        (
            "matrix",
            "UPPER_ROW\nEDGE_WEIGHT_SECTION",
            "FULL_MATRIX\nEDGE_WEIGHT_SECTION\n" + "0 " * 10,
            "symmetric",
        ),
        ("cvrp", "4 6", "4 11", "line 16: the demand 11 of node 4 exceeds CAPACITY 10"),
        ("cvrp", "4 6", "4 0.5", "line 16: a demand must be a whole number"),
        ("cvrp", "4 6", "7 6", "line 16: node 7 has no coordinates"),
        ("cvrp", "\n1 0\n", "\n1 1\n", "line 13: the depot's demand must be 0"),
        ("cvrp", "DEPOT_SECTION\n1\n-1\nEOF\n", "", "has no DEPOT_SECTION"),
        ("cvrp", "1\n-1", "1\n2\n-1", "line 18: DEPOT_SECTION must name one of the nodes"),
        ("cvrp", "NAME : box", "DISTANCE : 9", "line 1: DISTANCE is not supported"),
        ("cvrp", "NAME : box", "MAX_ROUTE_LENGTH : 9", "MAX_ROUTE_LENGTH is not supported"),
        ("cvrp", "CAPACITY : 10", "CAPACITY : 10 000", "CAPACITY must be one number"),
        ("cvrp", CVRP_FILE, TSP_FILE, "TYPE TSP, which tsp plays"),
        ("shop", "0 2 1 3\n", "", "line 2: 2 jobs follow, but the header has 3"),
        ("shop", "0 2 1 3\n", "0 2", "line 5: this job has 2 numbers, but the header needs 4"),
        ("shop", "3 2\n", "2 2\n", "line 5: more follows the header's 2 jobs"),
        ("shop", "3 2\n", "90000 90000\n", "line 2: there may be 1 to 10,000 jobs"),
        ("shop", "1 4 0 1", "2 4 0 1", "line 4: machines count from 0 to 1, but this has 2"),
        ("shop", "1 4", "1 -4", "line 4: each entry must be a whole number"),
        ("taillard", "Machines\n1 2\n2 1\n1 2\n", "", "line 5: .* without its table of Machines"),
        ("taillard", "2 1\n1 2", "2 1\n0 1", "line 9: machines count from 1 to 2"),
        ("levels", "#   #\n#####\n", "#   #\n", "line 7: .* is not closed by walls"),
        ("levels", "#@$ .#", "#@$  #", "line 2: .* as many boxes as targets"),
        ("levels", "#@$ .#", "# $ .#", "line 2: .* exactly one player"),
        ("levels", "#@$ .#", "#@$x.#", "line 3: 'x' is none of the signs"),
        ("puzzles", "09\n", "", "line 2: a puzzle needs 81 cells, not 79"),
        ("puzzles", "12", "11", "line 1: a digit is repeated"),
        ("puzzles", "09", "0x", "line 2: 'x' is neither a digit"),
        ("puzzles", "12.", "1x.", "line 1: 'x' is neither a digit"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_file_is_refused_by_line_or_field(kind, old, new, message, tmp_path):
    name, text = FILES[kind]
    assert old in text
    with pytest.raises(envs.InputError, match=message):
        envs.make(name, file=write(tmp_path, text.replace(old, new, 1)))


def test_a_file_decides_the_size(tmp_path):
    path = write(tmp_path, TSP_FILE)
    assert envs.make("tsp", file=path, num_cities="5").num_cities == 5
    with pytest.raises(envs.InputError, match="The file has num_cities = 5, not 20"):
        envs.make("tsp", file=path, num_cities=20)
    with pytest.raises(envs.InputError, match="Cannot read"):
        envs.make("tsp", file=tmp_path / "absent")


@pytest.mark.parametrize(
    ("metric", "message"), [("EUC_2D", "Multiply the coordinates"), ("GEO", "look decimal")]
)
def test_coordinates_that_do_not_suit_their_metric_draw_a_warning(metric, message, tmp_path):
    text = f"DIMENSION: 2\nEDGE_WEIGHT_TYPE: {metric}\nNODE_COORD_SECTION\n1 0.85 0.2\n2 0.1 0.7"
    with pytest.warns(match=message):
        envs.make("tsp", file=write(tmp_path, text))


def test_evaluation_plays_a_files_levels_in_order(tmp_path):
    """In a corridor the mask leaves little choice, and only the first level can be solved."""
    levels = "#####\n#@$.#\n#####\n-----\n######\n#.@$ #\n######\n"
    env = envs.make("sokoban", file=write(tmp_path, levels), max_steps=3)
    solved = rl.evaluate(envs.controller("random", env), env, episodes=20)["solved"]
    assert solved.tolist() == [1, 0] * 10
