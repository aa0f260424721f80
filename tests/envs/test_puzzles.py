"""Plain rules for the grid puzzles, and that random puzzles can be solved."""

import jax
import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import jaxrl_envs as envs
from instances import KEY, episodes, replay

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])


def units(grid):
    b = round(len(grid) ** 0.5)
    return [*grid, *grid.T, *grid.reshape(b, b, b, b).swapaxes(1, 2).reshape(grid.shape)]


@pytest.mark.parametrize("box_size", [2, 3, 4])
def test_a_sudoku_is_cut_from_a_valid_grid(box_size):
    env, n, keys = envs.make("sudoku", box_size=box_size), box_size**2, jax.random.split(KEY, 20)
    both = jax.vmap(lambda key: (env.solved(jax.random.fold_in(key, 0)), env.reset(key)))
    solutions, states = jax.device_get(jax.jit(both)(keys))
    for i, solution in enumerate(solutions):
        assert all(sorted(unit) == list(range(1, n + 1)) for unit in units(solution))
        blanks = np.flatnonzero(states.grid[i] == 0)
        state = jax.tree.map(lambda x, i=i: x[i], states)
        _, outcomes = replay(env, n * blanks + solution.ravel()[blanks] - 1, state)
        assert len(blanks) == round(0.55 * n * n) == outcomes.terminated.argmax() + 1
        assert outcomes.reward.sum() == outcomes.reward[-1] == 1


def test_a_sudokus_mask_is_the_rules():
    env = envs.make("sudoku")
    masks = jax.jit(jax.vmap(env.action_mask))
    for played in episodes(env, count=3):
        states = jax.tree.map(lambda x, y: np.r_[x, [y]], played.state, played.final_state)
        for grid, mask in zip(
            states.grid.reshape(-1, 9, 9), np.asarray(masks(states)), strict=True
        ):
            expected, seen = np.zeros((9, 9, 10), bool), units(grid)
            for row, column in np.argwhere(grid == 0):
                taken = {*seen[row], *seen[9 + column], *seen[18 + row // 3 * 3 + column // 3]}
                expected[row, column, list(set(range(10)) - taken)] = True
            assert (mask == expected[..., 1:].ravel()).all()
        assert not mask.any() and played.reward.sum() == grid.all()
        assert (played.obs[-1] @ np.arange(1, 10) == states.grid[-2].reshape(9, 9)).all()
    state, outcomes = replay(env, [played.action[0]] * 2, jax.tree.map(lambda x: x[0], states))
    assert outcomes.terminated.tolist() == [False, True] and (state.grid == states.grid[1]).all()


@pytest.mark.parametrize(("rows", "columns"), [(10, 10), (2, 2), (7, 4)])
def test_a_maze_is_a_tree_and_the_controller_takes_the_shortest_path(rows, columns):
    for played in episodes(envs.make("maze", num_rows=rows, num_columns=columns), "shortest_path"):
        floor = np.argwhere(~played.final_state.walls)
        touching = cdist(floor, floor, "cityblock") == 1
        assert ndimage.label(~played.final_state.walls)[1] == 1 and touching.sum() == 2 * (
            len(floor) - 1
        )
        ends = [
            floor.tolist().index(cell[0].tolist())
            for cell in (played.state.agent, played.state.target)
        ]
        assert len(played.action) == shortest_path(touching)[*ends] and played.reward.sum() == 1


def test_a_wall_stops_the_agent_until_time_runs_out():
    env = envs.make("maze", num_rows=2, num_columns=3)
    maze = env.generate(KEY).replace(
        walls=np.bool_([[0, 1, 0], [0, 0, 0]]), start=[0, 0], target=[0, 2]
    )
    start = env.reset_to(KEY, maze)
    assert env.action_mask(start).tolist() == [False, False, True, False]
    state, outcomes = replay(env, [0, 1, 3, 7, 2, 1], start)
    assert state.agent.tolist() == [1, 1] and outcomes.truncated.tolist() == [False] * 5 + [True]


@pytest.mark.parametrize(
    "settings",
    [{}, {"num_rows": 3, "num_columns": 5, "num_boxes": 1}, {"num_rows": 6, "num_boxes": 9}],
)
def test_every_random_level_is_solved_by_undoing_its_scramble(settings):
    env = envs.make("sokoban", **settings)

    def solve(key):
        level, moves = env.scramble(key)
        start = env.reset_to(key, level)
        return level, jax.lax.scan(lambda state, move: env.step(key, state, move), start, moves)[1]

    levels, outcomes = jax.device_get(jax.jit(jax.vmap(solve))(jax.random.split(KEY, 300)))
    assert outcomes.terminated[:, -1].all() and not outcomes.truncated[:, :-1].any()
    for part in (levels.boxes, levels.targets):
        assert (part.sum((1, 2)) == env.num_boxes).all() and not (part & levels.walls).any()
    assert levels.walls[:, [0, -1]].all() and levels.walls[:, :, [0, -1]].all()
    loose = (levels.boxes & ~levels.targets).sum((1, 2))
    assert loose.min() >= 1 and (settings or loose.mean() > 3.5)


def test_sokoban_follows_the_plain_rules():
    env, rewards = envs.make("sokoban", num_rows=6, num_columns=6, num_boxes=2), set()
    for played in episodes(env, count=64):
        walls, targets, boxes, (player,) = (
            set(map(tuple, np.argwhere(plane))) for plane in np.moveaxis(played.obs[0], -1, 0)
        )
        for obs, action, reward in zip(played.obs, played.action, played.reward, strict=True):
            assert set(map(tuple, np.argwhere(obs[..., 2]))) == boxes and obs[player][3]
            player, before = tuple(player + MOVES[action]), len(boxes & targets)
            assert player not in walls
            if player in boxes:
                beyond = tuple(player + MOVES[action])
                assert beyond not in walls | boxes
                boxes = boxes - {player} | {beyond}
            assert reward == pytest.approx(
                len(boxes & targets) - before + 10 * (boxes == targets) - 0.1
            )
            rewards.add(round(reward))
        assert boxes == targets or len(played.action) == 120
    assert rewards == {-1, 0, 1, 11}


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (4, 5)])
def test_snake_follows_the_plain_rules(rows, columns):
    env, cells = (
        envs.make("snake", num_rows=rows, num_columns=columns, max_steps=400),
        set(np.ndindex(rows, columns)),
    )
    for played in episodes(env):
        body = [tuple(played.state.head[0])]
        for time, action in enumerate(played.action):
            fruit, head = tuple(played.state.fruit[time]), tuple(body[-1] + MOVES[action])
            assert fruit in cells - set(body) and head in cells - set(body[1:])
            order = played.obs["order"][time, ..., 0] * len(body)
            np.testing.assert_allclose(
                order[*np.transpose(body)], np.arange(len(body)) + 1, rtol=1e-6
            )
            marked = [
                np.argwhere(plane).tolist()
                for plane in np.moveaxis(played.obs["planes"][time], -1, 0)
            ]
            assert marked == [sorted(map(list, x)) for x in (body, body[-1:], body[:1], [fruit])]
            body = [*body[head != fruit :], head]
            assert played.reward[time] == (head == fruit)
        trapped = not {tuple(body[-1] + move) for move in MOVES} & (cells - set(body[1:]))
        assert trapped or len(body) == len(cells) or len(played.action) == 400


def test_a_new_fruit_is_uniform_over_the_empty_cells():
    env = envs.make("snake", num_rows=3, num_columns=3)
    body = np.int16([[0, 0, 0], [1, 2, 0], [0, 0, 0]])
    state = env.reset(KEY).replace(
        body=body, head=np.int32([1, 1]), fruit=np.int32([1, 2]), length=2
    )
    after, _ = jax.vmap(env.step, (0, None, None))(jax.random.split(KEY, 6000), state, 1)
    counts = np.bincount(after.fruit @ np.array([3, 1]))
    assert not counts[3:6].any() and abs(np.delete(counts, [3, 4, 5]) - 1000).max() < 100
    assert replay(env, [0, 0], state)[1].terminated.tolist() == [False, True]
