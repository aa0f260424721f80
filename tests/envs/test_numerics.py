"""The fast replacements for library functions give the libraries' results."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from jaxrl_envs.core.random import choose, derive, fused
from jaxrl_envs.core.trig import sin_cos, wrap_angle


@pytest.mark.parametrize("seed", [0, 1, 2**31 - 1])
def test_fused_keys_give_jaxs_own_bits(seed):
    key, data = jax.random.key(seed), jax.random.key_data
    assert (data(derive(key, 7)) == data(jax.random.fold_in(key, 7))).all()
    assert (data(derive(key, 7, 1)) != data(derive(key, 1, 7))).all()
    for draw in (
        lambda k: jax.random.uniform(k, (3, 5)),
        lambda k: jax.random.normal(k, (4,)),
        lambda k: jax.random.randint(k, (9,), 0, 1000),
        lambda k: jax.random.bits(k, (5,), jnp.uint8),
        lambda k: data(jax.random.split(jax.random.fold_in(k, 3), 3)),
    ):
        assert (draw(fused(key)) == draw(key)).all()


def test_choose_follows_its_weights():
    weights = np.array([0, 1, 0, 0, 3, 6, 0])
    counts = np.bincount(choose(jax.random.key(0), jnp.tile(weights, (100_000, 1))), minlength=7)
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], 10_000 * weights[weights > 0]).pvalue > 1e-3


def test_sin_cos_matches_numpy():
    angles = np.float32([np.linspace(-7, 7, 100_001), np.linspace(-1e4, 1e4, 100_001)])
    exact = np.float64(angles)
    sin, cos = jax.jit(sin_cos)(angles)
    np.testing.assert_allclose([sin, cos], [np.sin(exact), np.cos(exact)], atol=3e-7, rtol=0)
    assert np.abs([sin, cos]).max() <= 1
    slope = jax.vmap(jax.grad(lambda x: sin_cos(x)[0]))(angles[0])
    np.testing.assert_allclose(slope, np.cos(exact[0]), atol=1e-3)
    np.testing.assert_allclose(np.cos(wrap_angle(angles[0])), np.cos(exact[0]), atol=1e-6)
