"""The attention models, the group-relative estimators, and search at test time."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_tree_all_finite
from scipy.stats import zscore

import jaxrl_agents as rl
import jaxrl_envs as envs
from instances import episodes
from jaxrl_agents.algorithms.groups import Group, group_advantages
from jaxrl_agents.experiments.policy_file import read_policy, save_policy
from jaxrl_agents.networks.pointer import AttentionModel
from jaxrl_envs.combinatorial.tsp import TSPInstance
from jaxrl_envs.spaces import Box, Dict, Discrete, Nodes
from probes import Bandit
from updates import KEY, RatioProbe, run_updates, scale_weights

NETWORK = {"set_size": 16, "set_layers": 1, "attention_heads": 2, "expansion": 1, "decoder": [8]}
SMALL = {"num_envs": 4, "epochs": 1, "minibatches": 1, "network": rl.Network(**NETWORK)}
TASKS = {
    "tsp": envs.make("tsp", num_cities=6),
    "cvrp": envs.make("cvrp", num_customers=5, capacity=12),
    "knapsack": envs.make("knapsack", num_items=6),
    "job_shop": envs.make("job_shop", num_jobs=3, num_machines=3),
}


def untrained(env):
    agent = rl.POMO(**SMALL)
    return agent.policy(jax.jit(lambda: agent.init(KEY, env, rl.Run()))(), env)


def returns(policy, env, count=32):
    return rl.evaluate(policy, env, episodes=count)["return"]


@pytest.fixture(scope="module")
def tourist():
    return untrained(TASKS["tsp"])


def test_advantages_match_their_definitions():
    scores = np.float32(np.random.default_rng(0).normal(-4, 1, (3, 5)))
    centered = scores - scores.mean(1, keepdims=True)
    others = np.stack([np.delete(scores, i, 1).mean(1) for i in range(5)], 1)
    expected = {
        "pomo": centered,
        "rloo": scores - others,
        "grpo": zscore(scores, 1),
        "compass": centered * (scores == scores.max(1, keepdims=True)),
    }
    rounded = jnp.float32([[-3.8, np.nextafter(np.float32(-3.8), 0), -3.8], [0, 0, 0]])
    for estimator, advantages in expected.items():
        np.testing.assert_allclose(group_advantages(scores, estimator), advantages, atol=1e-5)
        assert not group_advantages(rounded, estimator).any()


@pytest.mark.parametrize(
    ("name", "estimator"),
    [("tsp", "gae"), ("cvrp", "pomo"), ("knapsack", "grpo"), ("job_shop", "compass")],
)
def test_learning_sees_what_acting_did(name, estimator):
    network = rl.Network(**NETWORK, latent_size=4 * (estimator == "compass"))
    settings = {**SMALL, "network": network, "estimator": estimator, "group_size": 3}
    agent = RatioProbe(**settings, muon=name == "tsp")
    state, metrics = run_updates(agent, TASKS[name], 3, scale_weights(1.5))
    assert metrics["ratio"].max() < 1e-3 and metrics["value"].max() < 1e-3
    assert metrics["grad_norm"].min() > 0
    assert_tree_all_finite(state.shared.policy)


def test_pomo_plays_one_instance_from_every_start():
    class Probe(rl.POMO):
        def _fit(self, learner, batch, memory, run):
            return learner, {"actions": batch.action, "cities": batch.inputs.obs["coordinates"]}

    agent, env = Probe(**SMALL), TASKS["tsp"]
    seen = jax.device_get(run_updates(agent, env, 2)[1])
    actions, cities = seen["actions"], seen["cities"]  # [update, time, instance, group, ...]
    assert agent.steps_per_update(env) == actions[0].size
    assert (actions[:, 0] == np.arange(6)).all()
    assert (np.sort(actions, 1) == np.arange(6)[:, None, None]).all()
    assert (cities == cities[:, :1, :, :1]).all()
    assert len(np.unique(cities[:, 0, :, 0, 0, 0])) == 2 * 4


def test_a_group_earns_what_its_members_would_alone():
    env = TASKS["cvrp"]
    for played in episodes(Group(env, 3), count=4):
        assert len(played.reward) == env.max_steps
        lengths = played.final_state.members.length
        np.testing.assert_allclose(-played.reward.sum(0), lengths, rtol=1e-5)
        assert not played.final_state.members.waiting.any()


def test_the_encoder_runs_once_for_each_episode(tourist, monkeypatch):
    calls, encode = [], AttentionModel.encode

    def counted(self, obs):
        jax.debug.callback(lambda _: calls.append(1), obs["coordinates"])
        return encode(self, obs)

    monkeypatch.setattr(AttentionModel, "encode", counted)
    env = envs.make("tsp", num_cities=9)
    for policy in (tourist, rl.best_of(tourist, env, "sampling", budget=100)):
        calls.clear()
        jax.block_until_ready(envs.rollout(env, policy, KEY))
        jax.effects_barrier()
        assert len(calls) == 1


def test_the_order_of_the_cities_does_not_matter(tourist):
    env, order = TASKS["tsp"], np.array([3, 0, 5, 1, 4, 2])
    cities = jax.random.uniform(KEY, (1, 6, 2))
    fixed = (env.replace(instances=TSPInstance(x)) for x in (cities, cities[:, order]))
    plain, shuffled = (envs.rollout(one, tourist, KEY).action for one in fixed)
    assert (order[shuffled] == plain).all()


@pytest.mark.parametrize(
    ("name", "larger"), [("cvrp", {"num_customers": 11}), ("job_shop", {"num_jobs": 5})]
)
def test_a_saved_policy_plays_other_sizes(name, larger, tmp_path):
    save_policy(untrained(TASKS[name]), tmp_path / "policy", {})
    policy, env = read_policy(tmp_path / "policy"), envs.make(name, **larger)
    for played in episodes(env, policy, 4):
        assert jax.vmap(env.action_mask)(played.state)[
            np.arange(len(played.action)), played.action
        ].all()
    with pytest.raises(envs.InputError, match="observations"):
        rl.evaluate(policy, TASKS["tsp"])


def test_wider_searches_are_never_worse(tourist):
    env = TASKS["tsp"]
    greedy = returns(tourist, env)
    starts = returns(rl.best_of(tourist, env, "starts"), env)
    mirrored = returns(rl.best_of(tourist, env, "starts", symmetries=True), env)
    for narrow, wide in ((greedy, starts), (starts, mirrored)):
        assert (wide >= narrow - 1e-5).all() and (wide > narrow + 1e-3).any()


def test_enough_samples_find_the_optimum():
    env = TASKS["tsp"]
    search = rl.best_of(envs.controller("random", env), env, "sampling", budget=700)
    tours = np.array(list(itertools.permutations(range(6))))
    for played in episodes(env, search, 4):
        points = played.final_state.coordinates[tours]
        best = np.linalg.norm(points - np.roll(points, 1, 1), axis=-1).sum(1).min()
        assert -played.reward.sum() == pytest.approx(best, rel=1e-5)


def test_compass_starts_as_the_policy_that_it_is_given(tourist):
    env = envs.make("tsp", num_cities=8)
    agent = rl.COMPASS(**{**SMALL, "network": rl.Network(**NETWORK, latent_size=4)})
    state = agent.start_from(jax.jit(lambda: agent.init(KEY, env, rl.Run()))(), tourist)
    conditioned, before = agent.policy(state, env), returns(tourist, env)
    np.testing.assert_allclose(returns(conditioned, env), before, rtol=1e-5)
    assert returns(rl.best_of(conditioned, env, "latent", budget=40), env).mean() > before.mean()


@pytest.mark.parametrize("algorithm", [rl.RLOO, rl.GRPO])
def test_groups_also_train_an_ordinary_network(algorithm):
    agent, env = (
        algorithm(num_envs=4, learning_rate=0.03, network=rl.Network(hidden=(8,))),
        Bandit(),
    )
    assert returns(agent.policy(run_updates(agent, env, 40)[0], env), env).all()


@pytest.mark.usefixtures("optimized")
def test_pomo_learns_to_beat_nearest_neighbor():
    env = envs.make("tsp", num_cities=10)
    agent = rl.POMO.preset(env, num_envs=16, network={"set_size": 32, "set_layers": 1})
    policy = agent.policy(run_updates(agent, env, 300)[0], env)
    rule = envs.controller("nearest_neighbor", env)
    assert returns(policy, env, 512).mean() > 0.95 * returns(rule, env, 512).mean()


@pytest.mark.parametrize("name", ["cvrp", "job_shop"])
def test_training_lowers_for_accelerators_and_reuses_no_key(name, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    env, agent = TASKS[name], rl.COMPASS.preset(TASKS[name])
    train = jax.jit(lambda key: agent.update(agent.init(key, env, rl.Run()), env, rl.Run())[1])
    with jax.debug_key_reuse(True):
        module = jax.export.export(train, platforms=["tpu", "cuda"])(KEY).mlir_module()
    assert "dot_general" in module and "callback" not in module


@pytest.mark.parametrize(
    ("algorithm", "name", "settings", "message"),
    [
        (rl.POMO, "pendulum", {}, "needs discrete actions"),
        (rl.RLOO, "hex", {}, "needs a single agent"),
        (rl.GRPO, "tsp", {"group_size": 1}, "at least 2"),
        (rl.COMPASS, "maze", {}, "compass needs the attention model"),
        (rl.POMO, "tsp", {"network.latent_size": 2}, "which nothing else uses"),
        (rl.PPO, "cartpole", {"network.encoder": "attention"}, "needs a job shop, or"),
        (rl.POMO, "tsp", {"network.attention_heads": 7}, "must divide"),
    ],
)
def test_a_mismatch_is_refused(algorithm, name, settings, message):
    with pytest.raises(envs.InputError, match=message):
        rl.train(algorithm.preset(envs.make(name), **settings), envs.make(name))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cartpole", {}, "needs a combinatorial problem"),
        ("knapsack", {"symmetries": True}, "no symmetries"),
        ("tsp", {"search": "latent"}, "that compass has trained"),
        ("tsp", {"search": "beam"}, "sampling"),
        ("tsp", {"search": "sampling", "budget": 0}, "from 1 to 1,000,000"),
    ],
)
def test_a_bad_search_is_refused(name, options, message):
    env = envs.make(name)
    with pytest.raises(envs.InputError, match=message):
        rl.best_of(envs.controller("random", env), env, **options)


class Largest(envs.Env):
    """Pays the value of one node. It has no mask, and a scalar with a layer's name."""

    observation_space = Dict({"nodes": Nodes(0.0, 1.0, (4, 1)), "value": Box(0.0, 1.0, ())})
    action_space, max_steps = Discrete(4), 1

    def reset(self, key):
        return jax.random.uniform(key, (4, 1))

    def step(self, key, state, action):
        return state, envs.Outcome(state[action, 0], jnp.array(True), jnp.array(False))

    def observe(self, state):
        return {"nodes": state, "value": state.mean()}


def test_nodes_of_your_own_get_the_attention_model():
    agent = rl.RLOO(**{**SMALL, "network": rl.Network(**NETWORK)}).replace(learning_rate=0.02)
    policy = agent.policy(run_updates(agent, Largest(), 60)[0], Largest())
    assert policy.model.nodes == ("nodes",) and returns(policy, Largest()).mean() > 0.7
    with pytest.raises(envs.InputError, match="at most 10,000 nodes"):
        agent.validate(envs.make("tsp", num_cities=20_000))
