"""Sines and cosines that vectorise. On a CPU, XLA calls the C library once per element."""

import math

import jax.numpy as jnp
from jax import Array

# π in three parts, the first two short enough that their multiples are exact in float32.
_PI_PARTS = (3.140625, 0.0009675025939941406, 1.509957990978376e-07)
_SINE = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(7)]


def sin_cos(angle: Array) -> tuple[Array, Array]:
    """Both within 3e-7 for angles up to 10,000 radians, and never outside [−1, 1]."""
    half_turns = jnp.round(angle * (1 / math.pi))
    rest = angle
    for part in _PI_PARTS:
        rest = rest - half_turns * part
    sign = 1.0 - 2.0 * (half_turns.astype(jnp.int32) & 1)
    sine, cosine = rest * _series(_SINE, rest * rest), _series(_COSINE, rest * rest)
    return _unit(sign * sine), _unit(sign * cosine)


def wrap_angle(angle: Array) -> Array:
    """The same direction, in [−π, π]."""
    return angle - 2 * math.pi * jnp.round(angle * (0.5 / math.pi))


def _series(coefficients: list[float], square: Array) -> Array:
    total = coefficients[-1] * square
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * square
    return total + coefficients[0]


def _unit(x: Array) -> Array:
    return jnp.clip(x, -1.0, 1.0)
