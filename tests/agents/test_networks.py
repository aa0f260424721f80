import distrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from chex import assert_trees_all_close

from jaxrl_agents import Network
from jaxrl_agents.networks.encoders import SetEncoder, encoder_class
from jaxrl_agents.networks.heads import Categorical
from jaxrl_agents.networks.layers import Readout, conv, conv_by_matmul
from jaxrl_agents.networks.layout import EntitySet, env_action
from jaxrl_agents.networks.normalizer import Moments, Normalizer
from jaxrl_envs.spaces import Box, Entities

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


def test_a_set_encoder_ignores_order_and_masked_entities_and_takes_any_number():
    def obs(features, mask):
        others = EntitySet(normal(2, 2, 5), np.ones((2, 2), bool))
        return {"own": normal(2, 3), "a": EntitySet(features, mask), "b": others}

    encoder, features = (
        SetEncoder(Network(set_size=8, attention_heads=2, set_layers=2)),
        normal(2, 4, 6),
    )
    mask = np.array([[True, False, True, True], [False] * 4])
    params = jax.jit(encoder.init)(KEY, obs(features, mask))
    encode = jax.jit(lambda *parts: encoder.apply(params, obs(*parts)))
    plain = encode(features, mask)
    padded = (
        np.concatenate([99 * features, features[:, ::-1]], 1),
        np.c_[mask & False, mask[:, ::-1]],
    )
    assert_trees_all_close(encode(*padded), plain, atol=1e-5)
    assert (abs(encode(features + 1, mask) - plain).max(1) > 1e-3).tolist() == [True, False]


def test_entities_share_moments_that_skip_the_masked():
    features, mask = normal(3, 20, 4, 2) + 5, normal(3, 20, 4) > np.array([9, 0, -1])[:, None, None]
    normalizer = Normalizer.create(Entities(Box(-9, 9, (2,)), 4), standardize=True)
    for batch in zip(np.where(mask[..., None], features, 1e9), mask, strict=True):
        normalizer = normalizer.update(
            dict(zip(("features", "mask"), batch, strict=True)), lambda x: x
        )
    scaled = np.asarray(normalizer({"features": features, "mask": mask}).features)
    assert_trees_all_close(
        (scaled[mask].mean(0), scaled[mask].std(0) - 1), (np.zeros(2),) * 2, atol=1e-4
    )
    assert not scaled[~mask].any()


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


@pytest.mark.parametrize("outputs", [1, 7])
def test_a_readout_scales_a_signal_by_its_gain(outputs):
    x = jax.random.normal(jax.random.key(0), (512, 256))
    y, _ = Readout(outputs, 0.5).init_with_output(jax.random.key(1), x)
    assert y.std() == pytest.approx(0.5, rel=0.15)


@pytest.mark.parametrize("encoder", ["resnet", "board_transformer"])
def test_a_board_encoder_reads_every_cell_and_the_rest_of_the_observation(encoder):
    network = Network(encoder=encoder, board_channels=8, board_layers=2, hidden=(16,))
    obs = {"board": jax.random.normal(jax.random.key(0), (2, 3, 4, 5)), "clock": np.ones((2, 1))}
    module = encoder_class(network, obs)(network)
    params = jax.jit(module.init)(jax.random.key(1), obs)
    slopes = jax.jit(jax.grad(lambda obs: module.apply(params, obs)[0].sum()))(obs)
    assert slopes["board"][0].all() and slopes["clock"][0].all() and not slopes["board"][1].any()
