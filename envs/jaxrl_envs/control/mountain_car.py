"""Rock a weak car out of a valley (Moore, 1990), as Gymnasium's two MountainCar tasks."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREY, ORANGE, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trig import sin_cos
from jaxrl_envs.spaces import Box, Discrete

_LEFT, _RIGHT, _MAX_SPEED = -1.2, 0.6, 0.07


class CarState(struct.PyTreeNode):
    position: Array
    velocity: Array
    time: Array


class _Valley(Env):
    """The physics of both tasks. The observation is position and velocity."""

    gravity: float = setting(0.0025, "The slope's largest pull, per step².")
    force: float = setting(0.001, "The engine's pull, per step².", at_least=0)
    goal: float = setting(0.5, "The position to reach.", above=_LEFT, at_most=_RIGHT)
    max_steps: int = setting(200, "The time limit.", at_least=1)

    cheap_reset = True

    @property
    def observation_space(self) -> Box:
        low, high = np.array([[_LEFT, -_MAX_SPEED], [_RIGHT, _MAX_SPEED]], np.float32)
        return Box(low, high, (2,))

    def reset(self, key: Array) -> CarState:
        return CarState(uniform(key, (), -0.6, -0.4), jnp.float32(0), jnp.int32(0))

    def observe(self, state: CarState) -> Array:
        return jnp.stack([state.position, state.velocity])

    def render(self, state: CarState) -> np.ndarray:
        def ground(x: np.ndarray | float, lift: float = 0) -> np.ndarray:
            return np.stack([x, 0.3 * np.sin(3 * x) + lift], axis=-1)

        canvas = Canvas((_LEFT - 0.1, _RIGHT + 0.1), (-0.45, 0.55), width=480)
        canvas.line(ground(np.linspace(_LEFT, _RIGHT, 80)), 0.012, GREY)
        canvas.line([ground(self.goal), ground(self.goal, 0.18)], 0.015, ORANGE)
        canvas.disc(ground(float(state.position), 0.055), 0.05, BLUE)
        return canvas.pixels()

    def _drive(self, state: CarState, throttle: Array) -> tuple[CarState, Array]:
        pull = throttle * self.force - self.gravity * sin_cos(3 * state.position)[1]
        velocity = jnp.clip(state.velocity + pull, -_MAX_SPEED, _MAX_SPEED)
        position = jnp.clip(state.position + velocity, _LEFT, _RIGHT)
        velocity = jnp.where((position <= _LEFT) & (velocity < 0), 0.0, velocity)
        arrived = (position >= self.goal) & (velocity >= 0)
        return CarState(position, velocity, state.time + 1), arrived


class MountainCar(_Valley):
    """Actions 0, 1 and 2 drive left, coast and drive right; others are clipped. A step costs 1."""

    @property
    def action_space(self) -> Discrete:
        return Discrete(3)

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (-float(self.max_steps), -97.0) if self.max_steps > 97 else None

    def step(self, key: Array, state: CarState, action: Array) -> tuple[CarState, Outcome]:
        state, arrived = self._drive(state, jnp.clip(action, 0, 2) - 1)
        return state, Outcome(jnp.float32(-1), arrived, state.time >= self.max_steps)


class MountainCarContinuous(_Valley):
    """The throttle is clipped to [−1, 1]. Arriving pays 100, and a step costs 0.1 action²."""

    force: float = setting(0.0015, "The engine's pull at full throttle, per step².", at_least=0)
    goal: float = setting(0.45, "The position to reach.", above=_LEFT, at_most=_RIGHT)
    max_steps: int = setting(999, "The time limit.", at_least=1)

    @property
    def action_space(self) -> Box:
        return Box(-1.0, 1.0, (1,))

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 100.0

    def step(self, key: Array, state: CarState, action: Array) -> tuple[CarState, Outcome]:
        state, arrived = self._drive(state, jnp.clip(action[0], -1, 1))
        reward = 100 * jnp.float32(arrived) - 0.1 * action[0] ** 2
        return state, Outcome(reward, arrived, state.time >= self.max_steps)
