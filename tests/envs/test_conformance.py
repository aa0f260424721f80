"""What every registered environment must do, and what `check_env` must catch."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxrl_envs as envs
from jaxrl_envs.spaces import Box, Dict, Discrete, Entities
from probes import Casualties, Constant

KEY = jax.random.key(0)


@pytest.mark.parametrize("name", envs.names())
def test_conforms_and_renders(name):
    env = envs.make(name)
    envs.testing.check_env(env, steps=150 if name == "chess" else 2000)
    episode = jax.device_get(envs.rollout(env, envs.controller("random", env), KEY, steps=5))
    first = env.render(jax.tree.map(lambda x: x[0], episode.state))
    last = env.render(episode.final_state)
    assert first.dtype == np.uint8 and first.shape == last.shape == (*first.shape[:2], 3)
    assert (first != last).any()


@pytest.mark.parametrize("name", envs.names())
def test_lowers_for_accelerators(name):
    env = envs.make(name)
    vector, policy = envs.vectorize(env, 8), envs.controller("random", env)

    def step(key):
        state, timestep = vector.reset(key)
        decision, _ = jax.vmap(policy.act, (None, None, 0, None))(key, None, timestep, None)
        return vector.step(state, decision.action)[1].obs

    assert jax.export.export(jax.jit(step), platforms=["tpu", "cuda"])(KEY).mlir_module_serialized


def broken(**members):
    return type("Broken", (Constant,), members)()


def outcome(reward=1.0, over=True, **info):
    return envs.Outcome(jnp.float32(reward), jnp.array(over), jnp.array(False), info)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"observe": lambda _, s: jnp.float32(s)[None]}, "outside the observation space"),
        ({"step": lambda _, k, s, a: (s + 0.5, outcome())}, r"state is float32\[\]"),
        ({"step": lambda _, k, s, a: (s, outcome(over=False))}, "did not end"),
        ({"step": lambda _, k, s, a: (s, outcome(np.nan))}, "not finite"),
        ({"step": lambda _, k, s, a: (s, outcome(length=s))}, "reserved"),
        ({"step": lambda _, k, s, a: (s if a else s + 1, outcome())}, "branches"),
        ({"action_mask": lambda _, s: jnp.full(2, s < 1)}, "no action"),
        ({"action_mask": lambda _, s: jnp.ones(3, bool)}, "mask is bool"),
        ({"reset": lambda _, k: k, "step": lambda _, k, s, a: (s, outcome())}, "holds a key"),
    ],
)
def test_check_env_names_the_fault(members, message):
    with pytest.raises(AssertionError, match=message):
        envs.testing.check_env(broken(**members))


def test_a_dead_agent_needs_no_legal_action():
    envs.testing.check_env(Casualties())


@pytest.mark.parametrize(
    "space",
    [
        Discrete(3),
        Box(np.float32([-np.inf, 0, -np.inf, 1]), np.float32([np.inf, np.inf, 0, 2]), (4,)),
        Box(-2, 2, (2, 2), jnp.int32),
        Dict({"a": Discrete(2), "b": Box(0, 1, (3,), bool)}),
        Entities(Box(0.0, 1.0, (2,)), 3),
    ],
)
def test_spaces_contain_their_samples(space):
    samples = jax.jit(jax.vmap(space.sample))(jax.random.split(KEY, 200))
    assert jax.vmap(space.contains)(samples).all()
    assert all((x != x[0]).any(axis=0).all() for x in jax.tree.leaves(samples))
    assert not space.contains(np.zeros(7))


def test_spaces_refuse_outsiders():
    assert not any(Discrete(3).contains(x) for x in (-1, 3, 1.0))
    assert not any(Box(0.0, 1.0, (1,)).contains([x]) for x in (-0.1, 1.1, np.nan))


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cartpol", {}, "Did you mean 'cartpole'"),
        ("CartPole-v1", {}, "Did you mean 'cartpole'"),
        ("cartpole", {"gravty": 1}, "Did you mean 'gravity'"),
        ("cartpole", {"pole_mass": -1}, "'pole_mass' must be above 0"),
        ("cartpole", {"pole_mass": "heavy"}, "'pole_mass' should be a valid number"),
        ("cartpole", {"gravity": True}, "must be a number"),
        ("cartpole", {"gravity": float("nan")}, "must be finite"),
        ("tsp", {"num_cities": 2.5}, "'num_cities' should be a valid integer"),
        ("tsp", {"num_cities": 10**9}, "at most 100,000"),
        ("pathlib.Path", {}, "not a subclass of Env"),
    ],
)
def test_make_names_the_mistake(name, settings, message):
    with pytest.raises(envs.InputError, match=message):
        envs.make(name, **settings)


def test_make_converts_what_people_type():
    env = envs.make("cartpole", gravity=10, dt="1e-2", max_steps="1e3")
    assert (env.gravity, env.dt, env.max_steps) == (10, np.float32(0.01), 1000)
    assert {leaf.dtype for leaf in jax.tree.leaves(env)} == {np.dtype("float32")}


@pytest.mark.parametrize("base", [envs.Env, envs.Policy, Discrete])
def test_jit_tells_classes_with_the_same_fields_apart(base):
    """JAX's cache confuses plain dataclasses whenever their hashes meet in its table."""
    fields = (2,) if base is Discrete else ()
    nodes = [type("Twin", (base,), {"number": i})(*fields) for i in range(40)]
    assert jax.tree.structure(nodes[0]) != jax.tree.structure(nodes[1])
    number = jax.jit(lambda node: node.number)
    assert [number(node) for node in nodes] == list(range(40))
