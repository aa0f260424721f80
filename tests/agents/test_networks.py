import distrax
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close

from jaxrl_agents import Network
from jaxrl_agents.networks.heads import Categorical
from jaxrl_agents.networks.layers import conv, conv_by_matmul
from jaxrl_agents.networks.layout import Inputs, env_action
from jaxrl_agents.networks.memories import GRU
from jaxrl_agents.networks.models import ActorCritic
from jaxrl_agents.networks.normalizer import Moments
from jaxrl_envs.spaces import Box

KEY = jax.random.key(0)


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def test_categorical_matches_distrax():
    logits, mask = 3 * normal(50, 6), normal(6, 50).T > 0
    mask[:, 2] = True
    ours = Categorical.masked(logits, mask)
    theirs = distrax.Categorical(np.where(mask, logits, -np.inf))
    other = Categorical.masked(logits[::-1], mask)
    expected = theirs.kl_divergence(distrax.Categorical(other.logits))
    assert_trees_all_close(ours.kl_divergence(other), expected, atol=1e-4)
    action = ours.sample(seed=KEY)
    assert mask[np.arange(50), action].all()
    assert_trees_all_close(
        (ours.probs, ours.entropy(), ours.mode(), ours.log_prob(action)),
        (theirs.probs, theirs.entropy(), theirs.mode(), theirs.log_prob(action)),
        atol=1e-5,
    )


def test_convolution_by_slices_matches_xlas():
    def both(function):
        loss = jax.value_and_grad(lambda x, k: jnp.sin(function(x, k)).sum(), (0, 1))
        return loss(normal(2, 7, 5, 3), normal(3, 3, 3, 4))

    assert_trees_all_close(both(conv_by_matmul), both(conv), atol=1e-3)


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


def recurrent_model(inputs, agents):
    model = ActorCritic(Network(hidden=(8,), memory="gru", memory_size=6), 3)
    memory = model.initial_memory((2, agents))
    return model, jax.jit(model.init, static_argnums=3)(KEY, inputs, memory, True), memory


@pytest.mark.parametrize(("seats", "agents"), [(1, 1), (3, 3), (1, 2)])
def test_step_equals_sequence_across_episode_boundaries(seats, agents):
    first = normal(12, 2) > 0.7
    active = normal(12, 2, agents) > -1 if seats == agents else np.eye(2, dtype=bool)[first * 1]
    inputs = Inputs(normal(12, 2, seats, 4), None, first, active)
    model, params, start = recurrent_model(inputs, agents)
    memory, steps = jax.lax.scan(lambda m, x: model.apply(params, x, m)[::-1], start, inputs)
    assert first.any()
    assert_trees_all_close(model.apply(params, inputs, start, True), (steps, memory), atol=1e-5)


def test_a_player_remembers_only_its_own_turns_of_this_episode():
    active = np.broadcast_to(np.eye(2, dtype=bool)[np.arange(8) % 2, None], (8, 2, 2))
    first = np.broadcast_to((np.arange(8) == 6)[:, None], (8, 2))
    inputs = Inputs(normal(8, 2, 1, 4), None, first, active)
    model, params, memory = recurrent_model(inputs, 2)
    changed = inputs.obs.copy()
    changed[0] += 1
    a, b = (
        model.apply(params, x, memory, True)[0].value for x in (inputs, inputs.replace(obs=changed))
    )
    assert np.flatnonzero((a != b).any((1, 2))).tolist() == [0, 2, 4]


def test_moments_match_numpy_far_from_zero():
    batches, moments = (
        1000 + normal(6, 50, 3) * np.arange(1, 7)[:, None, None],
        Moments.create((3,)),
    )
    for batch in batches:
        moments = moments.update(jnp.float32(batch), lambda x: x)
    np.testing.assert_allclose(moments.mean, batches.mean((0, 1)), rtol=1e-6)
    np.testing.assert_allclose(moments.variance, batches.var((0, 1)), rtol=1e-4)


def test_actions_span_the_box():
    box = Box(np.float32([0, 0, -np.inf, 0]), np.float32([4, 4, np.inf, np.inf]), (4,))
    action = env_action(jnp.float32([[0.5, 7, -7, -7]]), box, "single_agent")
    assert action.tolist() == [3, 4, -7, 0]
