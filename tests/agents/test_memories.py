import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents import Network
from jaxrl_agents.networks import transformer
from jaxrl_agents.networks.attention import rotate
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.memories import MEMORIES
from jaxrl_agents.networks.models import ActorCritic
from jaxrl_agents.networks.recurrent import GRU, LSTM
from jaxrl_agents.training.compilation import unoptimized

KEY = jax.random.key(0)
SMALL = Network(hidden=(8,), memory_size=8, attention_heads=2, window=5, expansion=2, shared=True)
VARIANTS = {name: {"memory": name} for name in MEMORIES} | {
    "gated, grouped": {"memory": "transformer", "gated": True, "kv_heads": 1},
    "bfloat16": {"memory": "transformer", "bfloat16": True},
}


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def quickly(function, *args):
    return jax.jit(function, compiler_options=unoptimized())(*args)


def test_gru_matches_flax():
    gru, x, memory = GRU(Network(memory_size=4)), normal(3, 5), normal(3, 4)
    kernel, inputs, bias, last = normal(4, 12), normal(5, 12), normal(12), normal(4)
    ours = {"input": {"kernel": inputs, "bias": bias}, "kernel": kernel, "bias": last}
    theirs = {}
    for i, gate in enumerate("rzn"):
        part = slice(4 * i, 4 * i + 4)
        theirs[f"i{gate}"] = {"kernel": inputs[:, part], "bias": bias[part]}
        theirs[f"h{gate}"] = {"kernel": kernel[:, part]}
    theirs["hn"]["bias"] = last
    flags = np.zeros(3, bool), np.ones(3, bool)
    assert_trees_all_close(
        gru.apply({"params": ours}, memory, x, *flags, method="step"),
        nn.GRUCell(4).apply({"params": theirs}, memory, x),
        atol=1e-5,
    )


def test_lstm_matches_flax():
    x, memory = normal(3, 5), (normal(3, 4), normal(4, 3).T)
    kernel, inputs, bias = normal(4, 16), normal(5, 16), normal(16)
    ours, theirs = {"input": {"kernel": inputs, "bias": bias}, "kernel": kernel}, {}
    for i, gate in enumerate("ifgo"):
        part = slice(4 * i, 4 * i + 4)
        theirs[f"i{gate}"] = {"kernel": inputs[:, part]}
        theirs[f"h{gate}"] = {"kernel": kernel[:, part], "bias": bias[part] + (gate == "f")}
    flags = np.zeros(3, bool), np.ones(3, bool)
    assert_trees_all_close(
        LSTM(Network(memory_size=4)).apply({"params": ours}, memory, x, *flags, method="step"),
        nn.LSTMCell(4).apply({"params": theirs}, memory, x),
        atol=1e-5,
    )


def test_the_transformer_is_jaxs_own_causal_attention_in_a_window():
    network = dataclasses.replace(
        SMALL, memory_size=16, attention_heads=4, kv_heads=2, memory_layers=1
    )
    module, x = transformer.Transformer(network), normal(12, 3, 6)
    inputs = module.initial((3,)), x, np.zeros((12, 3), bool), np.ones((12, 3), bool)
    (_, ours), params = quickly(lambda: module.init_with_output(KEY, *inputs, method="sequence"))
    weights = jax.device_get(params["params"])

    def norm(x):
        return x / np.sqrt(np.mean(x**2, -1, keepdims=True) + 1e-6)

    def turned(x):
        angles = 2 * np.pi * np.arange(12)[:, None, None] / np.array([4, 40])
        z = (x[..., :2] + 1j * x[..., 2:]) * np.exp(1j * angles)
        return np.float32(np.concatenate([z.real, z.imag], -1))

    x, attention, block = (
        x.swapaxes(0, 1) @ weights["embed"]["kernel"] + weights["embed"]["bias"],
        weights["attention_0"],
        weights["block_0"],
    )
    q, k, v = np.split((norm(x) @ attention["input"]["kernel"]).reshape(3, 12, 8, 4), [4, 6], 2)
    seen = jax.nn.dot_product_attention(turned(q), turned(k), v, local_window_size=(4, 0))
    x = x + np.reshape(seen, x.shape) @ attention["output"]["kernel"]
    x = x + np.maximum(norm(x) @ block["up"]["kernel"], 0) @ block["down"]["kernel"]
    assert_trees_all_close(ours, norm(x).swapaxes(0, 1), atol=1e-4)


def test_rotary_positions_stay_relative_late_in_an_episode():
    a = b = normal(16)
    early, late = (
        rotate(a, np.int32(t + 7), 64) @ rotate(b, np.int32(t), 64) for t in (0, 2 * 10**9)
    )
    assert abs(late - early) < 1e-4 < 0.1 < abs(early - a @ b)


def sequences(model, params, inputs, memory, borders):
    values = []
    for start, end in zip([0, *borders], [*borders, None], strict=True):
        segment = jax.tree.map(lambda x, part=slice(start, end): x[part], inputs)
        prediction, memory = model.apply(params, segment, memory, True)
        values.append(prediction.value)
    return jnp.concatenate(values), memory


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("seats", [2, 1], ids=["agents that rest", "players in turn"])
def test_step_equals_sequence_across_resets_borders_and_a_wrapped_cache(
    variant, seats, monkeypatch
):
    monkeypatch.setattr(transformer, "_STRETCH", 1)  # The segment of 23 goes in four stretches.
    first, moves = normal(40, 3) > 1.5, normal(40, 3, 2)
    first[:, 0], first[3, 1], first[25, 1] = False, True, True
    active = moves > -0.7 if seats == 2 else moves == moves.max(-1, keepdims=True)
    inputs = Inputs(normal(40, 3, seats, 4), None, first, active)
    model = ActorCritic(dataclasses.replace(SMALL, **VARIANTS[variant]), 3)

    def both_ways():
        start = model.initial_memory((3, 2))
        params = model.init(KEY, inputs, start, True)

        def steps(memory, part):
            def step(memory, x):
                prediction, memory = model.apply(params, x, memory)
                return memory, prediction.value

            return jax.lax.scan(step, memory, jax.tree.map(lambda x: x[part], inputs))

        acted = steps(start, slice(None))[1]
        # Each way also continues from the other's memory.
        middle = jax.tree.map(lambda x: x[7:33], inputs)
        learned, memory = sequences(model, params, middle, steps(start, slice(7))[0], [3])
        return acted[7:], jnp.concatenate([learned, steps(memory, slice(33, None))[1]])

    acted, learned = quickly(both_ways)
    assert acted.std() > 0.05
    assert_trees_all_close(acted, learned, atol=0.05 if variant == "bfloat16" else 1e-5)


def influence(memory, first, active, **settings):
    """The steps whose value depends on the first observation."""
    model = ActorCritic(dataclasses.replace(SMALL, memory=memory, **settings), 3)

    def change():
        inputs = Inputs(
            jnp.asarray(normal(len(first), 1, 1, 4)), None, first[:, None], active[:, None]
        )
        start = model.initial_memory(inputs.active.shape[1:])
        params, nudge = (
            model.init(KEY, inputs, start, True),
            jnp.zeros_like(inputs.obs).at[0, ..., 0].set(1),
        )
        return jax.jvp(
            lambda obs: model.apply(params, inputs.replace(obs=obs), start, True)[0].value,
            (inputs.obs,),
            (nudge,),
        )[1]

    return np.flatnonzero(quickly(change)).tolist()


@pytest.mark.parametrize("memory", MEMORIES)
def test_a_player_remembers_only_its_own_turns_of_this_episode(memory):
    active = np.eye(2, dtype=bool)[np.arange(8) % 2]
    assert influence(memory, np.arange(8) == 6, active) == [0, 2, 4]


def test_each_layer_reaches_one_window_further_back():
    flags = np.zeros(12, bool), np.ones((12, 1), bool)
    assert influence("transformer", *flags, window=4) == list(range(7))


def test_long_segments_have_the_gradient_of_one_stretch(monkeypatch):
    model = ActorCritic(dataclasses.replace(SMALL, memory="transformer"), 3)
    inputs = Inputs(normal(23, 2, 1, 4), None, normal(23, 2) > 1.5, np.ones((23, 2, 1), bool))

    def gradient(stretch):
        def loss(params):
            return jnp.sin(model.apply(params, inputs, start, True)[0].value).sum()

        monkeypatch.setattr(transformer, "_STRETCH", stretch)
        start = model.initial_memory((2, 1))
        return quickly(lambda: jax.grad(loss)(model.init(KEY, inputs, start, True)))

    assert_trees_all_close(gradient(1), gradient(64), atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"network.memory_size": 30},
            "network.attention_heads = 4 must divide network.memory_size = 30",
        ),
        ({"network.memory_size": 12}, "Rotary positions need an even"),
        ({"network.kv_heads": 3}, "network.kv_heads = 3 must divide network.attention_heads = 4"),
        ({"network.window": 0}, "'window' must be at least 1"),
        ({"rollout_steps": 0}, "'rollout_steps' must be at least 1"),
        ({"network.encoder": "set"}, "needs `Entities`"),
    ],
)
def test_bad_settings_are_refused_by_name(changes, message):
    env = envs.make("cartpole")
    with pytest.raises(envs.InputError, match=message):
        rl.train(rl.PPO.preset(env, **{"network.memory": "transformer", **changes}), env)


def test_a_learner_that_carries_no_memory_refuses_one():
    class Planner(rl.Agent):
        network: Network = envs.setting(Network(), "")

    env = envs.make("cartpole")
    with pytest.raises(envs.InputError, match=r"Planner cannot use network\.memory = lstm"):
        rl.train(Planner.preset(env, network={"memory": "lstm"}), env)
