import jax
import numpy as np
import pytest
from chex import assert_trees_all_close

import jaxrl_envs as envs
from jaxrl_envs.wrappers import Randomize, Wrapper

KEY = jax.random.key(0)


@pytest.mark.parametrize("name", ["tsp", "mpe_spread", "tic_tac_toe"])
def test_the_base_wrapper_changes_nothing(name):
    env = envs.make(name)
    policy = envs.controller("nearest_neighbor" if name == "tsp" else "random", env)
    wrapped = Wrapper(Wrapper(env))
    assert_trees_all_close(envs.rollout(wrapped, policy, KEY), envs.rollout(env, policy, KEY))
    assert (wrapped.kind, wrapped.teams, wrapped.unwrapped) == (env.kind, env.teams, env)


def test_each_episode_follows_its_own_draw():
    plain = envs.make("pendulum", max_steps=1)
    env = Randomize(Wrapper(Randomize(plain, mass=(0.5, 2))), max_torque=(1, 3))
    envs.testing.check_env(env)
    assert env.action_space.high == 3
    vector, actions = envs.vectorize(env, 200), np.full((200, 1), 5, np.float32)
    before, _ = jax.jit(vector.reset)(KEY)
    after, timestep = jax.jit(vector.step)(before, actions)

    mass, torque = before.env.inner.parameters["mass"], before.env.parameters["max_torque"]
    assert 0.5 <= mass.min() < 0.6 and 1.9 < mass.max() <= 2
    assert abs(np.corrcoef(mass, torque)[0, 1]) < 0.2
    assert (after.env.inner.parameters["mass"] != mass).all()

    def expected(mass, torque, state):
        drawn = plain.replace(mass=mass, max_torque=torque)
        return drawn.observe(drawn.step(KEY, state, actions[0])[0])

    states = jax.vmap(env.unwrap)(before.env)
    assert_trees_all_close(timestep.final_obs, jax.vmap(expected)(mass, torque, states), atol=1e-5)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"mas": (1, 2)}, "Did you mean 'mass'"),
        ({"max_steps": (1, 2)}, "Unknown float setting"),
        ({"mass": (2, 1)}, "backwards"),
        ({"mass": (-1, 1)}, "above 0"),
        ({"mass": 1}, r"must be \(low, high\)"),
    ],
)
def test_a_bad_range_fails_when_it_is_built(ranges, message):
    with pytest.raises(envs.InputError, match=message):
        Randomize(envs.make("pendulum"), **ranges)
