"""Foraging and the warehouse, in lockstep with the original packages."""

import collections

import gymnasium
import jax
import lbforaging  # noqa: F401, as it registers its ids
import numpy as np
import pytest
from rware.warehouse import Direction

import jaxrl_envs as envs

KEY = jax.random.key(0)
pytestmark = pytest.mark.usefixtures("optimized")


def stepper(env):
    def step(state, action):
        state, outcome = env.step(KEY, state, action)
        return state, outcome, env.observe(state), env.action_mask(state)

    jitted = jax.jit(step)
    return lambda *args: jax.device_get(jitted(*args))


def starts(env, count):
    return jax.device_get(jax.jit(jax.vmap(env.reset))(jax.random.split(KEY, count)))


def meadow(peer, like):
    """Our state for the peer's first. The food is not in the order that it is observed in."""
    food = np.argwhere(peer.field)[::-1]
    spare = (0, peer.max_num_food - len(food))
    return like.replace(
        cell=np.int32([player.position for player in peer.players]) @ np.int32([256, 1]),
        level=np.int32([player.level for player in peer.players]),
        food_cell=np.pad(np.int32(food @ [256, 1]), spare),
        food_level=np.pad(np.int32(peer.field[*food.T]), spare),
        total=np.int32(peer.field.sum()),
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("8x8-2p-2f", {}),
        ("2s-8x8-2p-2f-coop", {"sight": 2, "coop": True}),
        ("2s-7x7-5p-4f", {"sight": 2, "size": 7, "num_agents": 5, "num_food": 4}),
    ],
)
def test_foraging_in_lockstep_with_lbforaging(name, settings):
    env = envs.make("foraging", shared_reward=False, **settings)
    peer, rng = gymnasium.make(f"Foraging-{name}-v3").unwrapped, np.random.default_rng(0)
    step, shared, seen = stepper(env), stepper(env.replace(shared_reward=True)), set()
    start = jax.jit(env.reset)(KEY)
    for episode in range(80):
        peer.reset(seed=episode)
        state, over, mask = meadow(peer, start), False, np.zeros((env.num_agents, 6))
        while not over:
            loads = mask[:, 5] * (rng.random(env.num_agents) < 0.9)
            action = np.int32(np.where(loads, 5, rng.integers(6, size=env.num_agents)))
            before, (state, outcome, obs, mask) = state, step(state, action)
            theirs, reward, over, *_ = peer.step(action.tolist())
            np.testing.assert_array_equal(obs, theirs)
            np.testing.assert_allclose(outcome.reward, reward, rtol=1e-6)
            assert over == outcome.terminated | outcome.truncated
            valid = [sorted(a.value for a in peer._valid_actions[p]) for p in peer.players]
            assert [np.flatnonzero(row).tolist() for row in mask] == valid
            if any(reward):
                np.testing.assert_allclose(shared(before, action)[1].reward, sum(reward), 1e-6)
                seen.add(np.count_nonzero(reward))
        seen.add("eaten" if outcome.terminated else "late")
    assert {2, "late"} <= seen and (env.coop or {1, "eaten"} <= seen)


@pytest.mark.parametrize("coop", [False, True])
def test_foraging_starts_as_lbforaging_does(coop):
    env = envs.make("foraging", size=7, num_agents=4, num_food=4, coop=coop)
    peer, ours = (
        gymnasium.make(f"Foraging-7x7-4p-4f{'-coop' * coop}-v3").unwrapped,
        starts(env, 800),
    )
    theirs = [(peer.reset(seed=seed), meadow(peer, ours))[1] for seed in range(800)]
    theirs = jax.tree.map(lambda *x: np.stack(x), *(t.replace(time=0) for t in theirs))

    def summary(state):
        there = state.food_level > 0
        middle = [(abs((c >> 8) - 3) + abs((c & 255) - 3)) for c in (state.cell, state.food_cell)]
        parts = state.level, there, state.food_level[there], middle[0], middle[1][there]
        return [part.mean() for part in parts]

    np.testing.assert_allclose(summary(ours), summary(theirs), rtol=0.04)
    cells = np.where(ours.food_level > 0, ours.food_cell, -np.arange(1, 5))
    assert all(len(set(row)) == 8 for row in np.hstack([ours.cell, cells]))


def floor(peer, like):
    return like.replace(
        position=np.int32([(agent.y, agent.x) for agent in peer.agents]),
        facing=np.int32([agent.dir.value for agent in peer.agents]),
        loaded=np.array([bool(agent.carrying_shelf) for agent in peer.agents]),
        shelves=np.uint8(peer.grid[1]),
        requests=np.int32([shelf.id for shelf in peer.request_queue]),
    )


def crowd_the_goals(peer, rng):
    """Random play seldom delivers, so half of the robots start near a goal, loaded."""
    height, width = peer.grid_size
    cells = [
        (x, y) for x in range(width // 2 - 2, width // 2 + 2) for y in (height - 1, height - 2)
    ]
    cells = [cells[i] for i in rng.permutation(8) if cells[i] not in peer.goals]
    for agent, (x, y), shelf in zip(peer.agents[::2], cells, peer.request_queue, strict=False):
        if not peer.grid[:, y, x].any():
            agent.x, agent.y, agent.dir = x, y, Direction(rng.integers(4))
            shelf.x, shelf.y, agent.carrying_shelf = x, y, shelf
            peer._recalc_grid()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("tiny-2ag", {}),
        ("tiny-18ag", {"num_agents": 18, "difficulty": "normal"}),
        ("small-4ag-hard", {"size": "small", "num_agents": 4, "difficulty": "hard"}),
        ("large-8ag-easy", {"size": "large", "num_agents": 8, "difficulty": "easy"}),
    ],
)
def test_the_warehouse_in_lockstep_with_rware(name, settings):
    env = envs.make("warehouse", shared_reward=False, **settings)
    peer, rng = gymnasium.make(f"rware-{name}-v2").unwrapped, np.random.default_rng(0)
    step, observe, seen = stepper(env), jax.jit(env.observe), collections.Counter()
    start = jax.jit(env.reset)(KEY)
    for episode in range(12):
        peer.reset(seed=episode)
        assert (start.shelves == peer.grid[1]).all() and len(start.requests) == len(
            peer.request_queue
        )
        crowd_the_goals(peer, rng)
        for _ in range(50):
            before = floor(peer, start)
            action = np.int32(rng.choice(5, env.num_agents, p=[0.04, 0.56, 0.13, 0.13, 0.14]))
            state, outcome, *_ = step(before, action)
            obs, reward, *_ = peer.step(action.tolist())
            after = floor(peer, start)
            if (state.position != after.position).any():
                # rware breaks a tie by the order of a set, so the same cells must only be entered.
                entered = [
                    set(map(tuple, s.position)) - set(map(tuple, before.position))
                    for s in (state, after)
                ]
                assert entered[0] == entered[1]
                seen["tie"] += 1
                continue
            kept = after.requests == before.requests
            assert ((state.requests == before.requests) == kept).all()
            assert len(set(state.requests)) == len(kept)
            np.testing.assert_array_equal(outcome.reward, reward)
            np.testing.assert_array_equal(state.shelves, after.shelves)
            np.testing.assert_array_equal(observe(state.replace(requests=after.requests)), obs)
            seen.update(delivered=sum(reward), lifted=(after.loaded > before.loaded).sum())
            seen.update(dropped=(after.loaded < before.loaded).sum())
    assert seen["delivered"] and seen["lifted"] and seen["dropped"] and seen["tie"] < 60


@pytest.mark.parametrize(
    ("cells", "facings", "moved"),
    [
        ([(0, 0), (0, 1), (1, 1), (1, 0)], [3, 1, 2, 0], [1, 1, 1, 1]),  # a ring
        ([(0, 0), (0, 1), (0, 2), (5, 0)], [3, 2, 2, 1], [0, 0, 0, 1]),  # a swap, and its follower
        ([(0, 0), (0, 2), (0, 3), (5, 0)], [3, 2, 2, 2], [0, 1, 1, 0]),  # the longer queue; a wall
        ([(0, 2), (0, 0), (5, 0), (7, 0)], [2, 3, 1, 0], [1, 0, 1, 0]),  # ties
    ],
)
def test_who_moves_in_the_warehouse(cells, facings, moved):
    env = envs.make("warehouse", num_agents=4)
    state = env.reset(KEY).replace(position=np.int32(cells), facing=np.int32(facings))
    after, _ = jax.jit(type(env).step)(env, KEY, jax.device_put(state), np.ones(4, np.int32))
    assert (after.position != state.position).any(1).tolist() == moved


def test_a_delivery_pays_the_team_and_any_other_shelf_is_requested_next():
    env = envs.make("warehouse", num_agents=3)
    state = env.reset(KEY).replace(requests=np.int32([5, 1, 6]))
    state = state.replace(shelves=state.shelves.at[10, 4].set(5))
    step = jax.jit(jax.vmap(lambda key: env.step(key, state, np.zeros(3, np.int32))))
    after, outcome = step(jax.random.split(KEY, 6000))
    counts = np.bincount(after.requests[:, 0])
    assert (outcome.reward == 1).all() and not counts[[0, 1, 5, 6]].any() and len(counts) == 33
    np.testing.assert_allclose(np.delete(counts, [0, 1, 5, 6]), 6000 / 29, rtol=0.25)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("foraging", {"size": 4, "num_agents": 4}, "could cover all 4 cells"),
        ("warehouse", {"num_agents": 16, "difficulty": "easy"}, "32 requests need more than 32"),
        ("warehouse", {"size": "tinny"}, "Did you mean 'tiny'"),
    ],
)
def test_impossible_settings_are_refused(name, settings, message):
    with pytest.raises(envs.InputError, match=message):
        envs.make(name, **settings)
