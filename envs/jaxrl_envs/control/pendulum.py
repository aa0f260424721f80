"""Swing up and hold a pendulum, as Gymnasium's Pendulum-v1."""

import math

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, INK, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trig import sin_cos, wrap_angle
from jaxrl_envs.spaces import Box

_MAX_SPEED = 8.0


class PendulumState(struct.PyTreeNode):
    """The angle is 0 upright."""

    angle: Array
    speed: Array
    time: Array


class Pendulum(Env):
    """The action is a torque, clipped to its limit.

    A step costs angle² + 0.1 speed² + 0.001 torque². The observation is cosine, sine and speed.
    """

    gravity: float = setting(10.0, "m/s².")
    mass: float = setting(1.0, "kg.", above=0)
    length: float = setting(1.0, "m.", above=0)
    max_torque: float = setting(2.0, "N m.", above=0)
    dt: float = setting(0.05, "The length of a step, s.", above=0)
    max_steps: int = setting(200, "The time limit.", at_least=1)

    cheap_reset = True

    @property
    def observation_space(self) -> Box:
        high = np.array([1, 1, _MAX_SPEED], np.float32)
        return Box(-high, high, (3,))

    @property
    def action_space(self) -> Box:
        return Box(-self.max_torque, self.max_torque, (1,))

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (-6.0 * self.max_steps, -140.0) if self.max_steps >= 100 else None

    def reset(self, key: Array) -> PendulumState:
        angle, speed = uniform(key, (2,), -1.0, 1.0)
        return PendulumState(math.pi * angle, speed, jnp.int32(0))

    def step(
        self, key: Array, state: PendulumState, action: Array
    ) -> tuple[PendulumState, Outcome]:
        torque = jnp.clip(action[0], -self.max_torque, self.max_torque)
        cost = wrap_angle(state.angle) ** 2 + 0.1 * state.speed**2 + 0.001 * torque**2
        falling = 1.5 * self.gravity / self.length * sin_cos(state.angle)[0]
        acceleration = falling + 3 / (self.mass * self.length**2) * torque
        speed = jnp.clip(state.speed + self.dt * acceleration, -_MAX_SPEED, _MAX_SPEED)
        state = PendulumState(wrap_angle(state.angle + self.dt * speed), speed, state.time + 1)
        return state, Outcome(-cost, jnp.array(False), state.time >= self.max_steps)

    def observe(self, state: PendulumState) -> Array:
        sin, cos = sin_cos(state.angle)
        return jnp.stack([cos, sin, state.speed])

    def render(self, state: PendulumState) -> np.ndarray:
        tip = (-np.sin(float(state.angle)), np.cos(float(state.angle)))
        canvas = Canvas((-1.3, 1.3), (-1.3, 1.3))
        canvas.line([(0, 0), tip], 0.12, BLUE)
        canvas.disc(tip, 0.06, BLUE)
        canvas.disc((0, 0), 0.08, INK)
        return canvas.pixels()
