import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

import jaxrl_agents as rl
import jaxrl_envs as envs

KEY = jax.random.key(0)


@pytest.mark.parametrize("cities", [2, 7, 20])
@pytest.mark.parametrize("controller", ["random", "nearest_neighbor"])
def test_rewards_sum_to_minus_the_length_of_a_feasible_tour(controller, cities):
    env = envs.make("tsp", num_cities=cities)
    policy = envs.controller(controller, env)
    played = jax.jit(jax.vmap(lambda key: envs.rollout(env, policy, key)))(
        jax.random.split(KEY, 16)
    )
    played = jax.device_get(played)
    for i, tour in enumerate(played.action):
        assert sorted(tour) == list(range(cities))
        distances = cdist(*[played.final_state.coordinates[i]] * 2)
        length = distances[tour, np.roll(tour, 1)].sum()
        assert -played.reward[i].sum() == pytest.approx(length, rel=1e-5)
        assert played.info["tour_length"][i, -1] == pytest.approx(length, rel=1e-5)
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
    env = envs.make("tsp", num_cities=5)
    state, _ = env.step(KEY, env.reset(KEY), 0)
    after, outcome = env.step(KEY, state, action)
    assert outcome.terminated and outcome.reward == pytest.approx(-5 * 2**0.5)
    assert (after.rank == state.rank).all()
