"""Faults that RL libraries are known for, checked for every registered algorithm."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from chex import assert_tree_all_finite, assert_trees_all_close

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.algorithms import minibatches
from jaxrl_agents.algorithms.on_policy import OnPolicyAgent
from jaxrl_agents.algorithms.registry import ALGORITHMS
from jaxrl_agents.experiments.policy_file import read_policy, save_policy
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.memories import MEMORIES
from jaxrl_agents.training.mesh import Layout
from jaxrl_agents.training.program import Setup, build
from jaxrl_agents.training.trainer import Job, Trainer
from probes import TINY, Casualties, Constant, HiddenArm, Recall, tiny
from updates import RatioProbe, run_updates, scale_weights

KEY = jax.random.key(0)
# These are PPO and PQN with other settings, which test_constructive.py and test_teams.py cover.
VARIANTS = rl.RLOO, rl.MAPPO, rl.MAT, rl.VDN, rl.QMIX
ALL = [a for a in map(ALGORITHMS.load, ALGORITHMS.names()) if not issubclass(a, VARIANTS)]
MODEL_FREE = [algorithm for algorithm in ALL if algorithm is not rl.AlphaZero]
REMEMBERING = [algorithm for algorithm in ALL if issubclass(algorithm, OnPolicyAgent)]


def remembering(memory):
    return {
        "memory": memory,
        "memory_size": 16,
        "memory_layers": 1,
        "attention_heads": 2,
        "window": 3,
    }


@pytest.mark.parametrize(
    ("algorithm", "memory"), [(a, "none") for a in MODEL_FREE] + [(a, "gru") for a in REMEMBERING]
)
def test_a_time_limit_is_not_an_end(algorithm, memory):
    changes = {"discount": 0.75, "learning_rate": 0.02}
    changes |= {"normalize_rewards": False} if algorithm in REMEMBERING else {}
    agent = algorithm.preset(Constant(), **tiny(algorithm), **changes, **{"network.memory": memory})
    env = Constant()
    state, _ = run_updates(agent, env, 400)
    policy, (_, timestep) = agent.policy(state, env), envs.vectorize(env, 1).reset(KEY)
    inputs = Inputs.of(timestep, env.kind)
    prediction, _ = policy.predict(inputs, policy.model.initial_memory((1, 1)))
    assert prediction.value.item() == pytest.approx(1 / (1 - 0.75), abs=0.1)


def test_a_true_end_is_not_bootstrapped():
    env, changes = Constant(terminal=1.0), {"discount": 0.5, "trace_decay": 1.0}
    agent = rl.PQN.preset(env, **TINY, **changes, normalize_rewards=False, learning_rate=0.02)
    _, metrics = run_updates(agent.replace(rollout_steps=6), env, 300)
    assert metrics["q_value"][-20:].mean() == pytest.approx(np.mean([1, 1.5, 1.75]), abs=0.05)


@pytest.mark.parametrize(
    ("name", "memory"),
    [(name, memory) for name in ("pendulum", "tic_tac_toe") for memory in ("none", *MEMORIES)]
    + [("mpe_spread", "min_gru")],  # test_teams.py has the other memories for several agents.
)
def test_the_ratio_is_one_before_any_gradient_step(name, memory):
    env = envs.make(name, **({} if name == "tic_tac_toe" else {"max_steps": 11}))
    network = {**remembering(memory), "last_action": True, "last_reward": True}
    agent = RatioProbe.preset(env, **TINY, learning_rate=0, network=network)
    # Larger weights, so that the policy depends visibly on what it is shown.
    _, metrics = run_updates(agent, env, 3, scale_weights(4))
    assert metrics["ratio"].max() < 1e-4 and metrics["value"].max() < 1e-3


@pytest.mark.parametrize("algorithm", MODEL_FREE)
def test_dead_agents_and_single_legal_actions_stay_finite(algorithm):
    env = Casualties()
    agent = algorithm.preset(env, **tiny(algorithm), learning_rate=0.03)
    state, metrics = run_updates(agent, env, 60)
    assert_tree_all_finite((metrics, state.shared.policy))
    assert metrics["value_loss"].max() < 100
    assert envs.rollout(env, agent.policy(state, env), KEY).reward.mean() == 1


def test_saturated_actions_stay_finite():
    env = envs.make("pendulum")
    state, metrics = run_updates(rl.PPO.preset(env, **TINY), env, 2, scale_weights(1e4))
    assert_tree_all_finite((metrics, state.shared.policy))


@pytest.mark.parametrize("algorithm", REMEMBERING)
@pytest.mark.parametrize("memory", MEMORIES)
def test_a_memory_solves_what_needs_one(algorithm, memory):
    env = Recall()
    explores = {"entropy_weight": 0.1} if algorithm is rl.PPO else {}
    agent = algorithm.preset(
        env, **TINY, **explores, network=remembering(memory), learning_rate=0.01
    )
    state, _ = run_updates(agent, env, 200)
    assert rl.evaluate(agent.policy(state, env), env)["return"].mean() == 1


def test_the_last_action_and_reward_are_enough_to_find_a_hidden_arm():
    """The first of three pulls is a guess. Its reward tells whether to stay or to switch."""
    env, network = envs.wrappers.Trials(HiddenArm(), 3), {"last_action": True, "last_reward": True}
    agent = rl.PPO.preset(
        env,
        **{**TINY, "network.hidden": 32},
        network=network,
        learning_rate=0.02,
        entropy_weight=0.1,
    )
    played = rl.evaluate(agent.policy(run_updates(agent, env, 300)[0], env), env)
    assert (
        0.3 < played["trial_1"].mean() < 0.7 and played["trial_2"].all() and played["trial_3"].all()
    )


def test_each_player_reads_all_that_it_earned_since_its_last_move():
    env = envs.wrappers.Trials(envs.make("tic_tac_toe"), 3)
    agent = rl.PPO.preset(env, **TINY, network={"last_reward": True})

    def play():
        state = agent.init(KEY, env, rl.Run())
        return agent.replace(rollout_steps=40)._collect(state.shared, state.per_env, env, rl.Run())[
            1
        ]

    segment = jax.device_get(jax.jit(play)())
    earned, inputs = np.zeros((8, 2)), segment.inputs
    for time, reward in enumerate(segment.rewards.reward):
        earned *= ~inputs.first[time, :, None]
        assert (inputs.reward[time] == earned).all()
        earned = earned * ~inputs.active[time] + reward
    assert (inputs.reward * inputs.active).any((0, 1)).all()


def test_a_policy_over_entities_is_saved_and_plays_more_of_them(tmp_path):
    few, many = (envs.make("color_cubes", cubes=n, max_steps=5) for n in (2, 6))
    for encoder in ("auto", "mlp"):
        agent = rl.PPO.preset(
            few, **TINY, network={**remembering("transformer"), "encoder": encoder}
        )
        state = jax.jit(lambda agent=agent: agent.init(KEY, few, rl.Run()))()
        save_policy(agent.policy(state, few), tmp_path / encoder, {})
    assert (rl.evaluate(read_policy(tmp_path / "auto"), many, episodes=2)["length"] == 5).all()
    with pytest.raises(envs.InputError, match=r"Entities\(Box\[10\], 2\)"):
        rl.evaluate(read_policy(tmp_path / "mlp"), many)


@pytest.mark.parametrize(
    ("algorithm", "name"),
    [(rl.PPO, name) for name in envs.names()] + [(algorithm, "tic_tac_toe") for algorithm in ALL],
)
def test_no_key_is_used_twice(algorithm, name):
    env = envs.make(name)
    agent = algorithm.preset(env, **tiny(algorithm), **{"network.memory": "none"})

    def train(key):
        state = agent.init(key, env, rl.Run())
        return jax.lax.scan(lambda state, _: agent.update(state, env, rl.Run()), state, length=2)[1]

    with jax.debug_key_reuse(True):
        assert "reward" in jax.eval_shape(train, KEY)


def test_the_check_for_reused_keys_sees_our_draws():
    env = envs.make("cartpole")
    with jax.debug_key_reuse(True), pytest.raises(jax.errors.KeyReuseError):
        jax.eval_shape(lambda key: (env.reset(key), env.reset(key)), KEY)


def keep_gradients(self, run):
    """An optimiser whose state is the last raw gradient."""
    return optax.GradientTransformation(
        lambda params: params, lambda grads, *_: (jax.tree.map(jnp.zeros_like, grads), grads)
    )


@pytest.mark.parametrize(
    ("algorithm", "name", "memory"),
    [
        (rl.PPO, "cartpole", "none"),
        (rl.PPO, "tic_tac_toe", "transformer"),
        (rl.PQN, "mpe_spread", "none"),
        (rl.POMO, "cvrp", "none"),
    ],
)
def test_raw_gradients_are_equal_on_one_and_two_devices(algorithm, name, memory, four_devices):
    env = envs.make(name, **({"num_customers": 4} if name == "cvrp" else {}))
    probe = type("Probe", (algorithm,), {"optimizer": keep_gradients})
    past = {"pool_size": 2, "pool_interval": 1, "anchor_weight": 1, "anchor_updates": 2}
    past = past if env.kind == "game" else {}
    agent = probe.preset(env, **TINY, **past, network=remembering(memory))
    states = []
    for shards in (1, 2):
        job = Job(
            [Setup(agent, env, np.uint32(0))], (2 * agent.steps_per_update(env),), 2, "return"
        )
        trainer = Trainer(job, Layout(1, shards))
        while not trainer.finished:
            trainer.advance()
        states.append(trainer.export_state())
    gradients = [x for key, x in states[0].items() if "optimizer" in key]
    assert max(abs(x).max() for x in gradients) > 0.01
    assert_trees_all_close(*states, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("algorithm", ALL)
@pytest.mark.parametrize("backend", ["tpu", "cuda"])
def test_the_sharded_program_lowers_for_accelerators(algorithm, backend, monkeypatch, four_devices):
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    env = envs.make("connect_four" if algorithm is rl.AlphaZero else "breakout")
    memory = remembering({rl.PPO: "transformer", rl.PQN: "gru"}.get(algorithm, "none"))
    network = {**memory, "encoder": "conv", "bfloat16": True}
    agent = algorithm.preset(env, **tiny(algorithm), network=network)
    setup = jax.tree.map(lambda x: np.stack([x] * 4), Setup(agent, env, np.uint32(0)))
    program = build(Layout(2, 2), episodes=4)

    def everything(setup):
        state, metrics = program.advance(setup, program.start(setup), 0, 2, 2)
        return metrics, program.score(setup, state)[1]

    module = jax.export.export(jax.jit(everything), platforms=[backend])(setup).mlir_module()
    assert "convolution" in module and "all_reduce" in module and "callback" not in module


def test_an_agent_works_under_a_users_vmap_and_pmap(four_devices):
    env = envs.make("cartpole")
    agent, run = rl.PPO.preset(env, **TINY), rl.Run(shards=2, axis="devices")

    def train(key):
        return agent.update(agent.init(key, env, run), env, run)[0].shared.policy.params

    keys = jnp.stack([jax.random.split(KEY, 3)] * 2)
    kernel = jax.pmap(jax.vmap(train), "devices")(keys)["value"]["kernel"]
    kernel = np.asarray(kernel)
    assert (kernel[0] == kernel[1]).all() and (kernel[0, 0] != kernel[0, 1]).all()


def test_presets_serve_subclasses_and_wrapped_environments():
    env = envs.make("pendulum")
    wrapped = envs.wrappers.Randomize(envs.make("pendulum", max_steps=50), mass=(1, 2))
    tuned = RatioProbe.preset(wrapped, epochs=3)
    assert type(tuned) is RatioProbe and tuned.epochs == 3
    assert tuned.minibatches == rl.PPO.preset(env).minibatches != rl.PPO().minibatches


def test_a_minibatch_in_pieces_has_the_gradient_of_the_whole(monkeypatch):
    env, probe = envs.make("cartpole"), type("Probe", (rl.PPO,), {"optimizer": keep_gradients})
    agent = probe.preset(env, **{**TINY, "rollout_steps": 256})
    in_pieces = run_updates(agent, env, 1)
    assert minibatches.piece_size(1024, in_pieces[0].shared.policy.params) == 256
    monkeypatch.setattr(minibatches, "_SMALL_NETWORK", 0)
    whole = run_updates(agent, env, 1)
    pair = ((state.shared.optimizer, metrics) for state, metrics in (in_pieces, whole))
    assert_trees_all_close(*pair, rtol=1e-3, atol=1e-5)
