"""Balance a pole on a cart (Barto, Sutton and Anderson, 1983), as Gymnasium's CartPole-v1."""

import math

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREY, INK, ORANGE, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trig import sin_cos
from jaxrl_envs.spaces import Box, Discrete


class CartPoleState(struct.PyTreeNode):
    position: Array
    velocity: Array
    angle: Array
    angular_velocity: Array
    time: Array


class CartPole(Env):
    """Action 0 pushes left and any other right. Every step pays 1, until the pole or cart strays.

    The observation is position, velocity, angle and angular velocity.
    """

    gravity: float = setting(9.8, "m/s².")
    cart_mass: float = setting(1.0, "kg.", above=0)
    pole_mass: float = setting(0.1, "kg.", above=0)
    half_length: float = setting(0.5, "From the pivot to the pole's middle, m.", above=0)
    force: float = setting(10.0, "The strength of a push, N.", at_least=0)
    dt: float = setting(0.02, "The length of a step, s.", above=0)
    max_position: float = setting(2.4, "The episode ends beyond it, m.", above=0)
    max_angle: float = setting(math.radians(12), "The episode ends beyond it, rad.", above=0)
    max_steps: int = setting(500, "The time limit.", at_least=1)

    cheap_reset = True

    @property
    def observation_space(self) -> Box:
        return Box(-np.inf, np.inf, (4,))

    @property
    def action_space(self) -> Discrete:
        return Discrete(2)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, float(self.max_steps)

    def reset(self, key: Array) -> CartPoleState:
        position, velocity, angle, angular_velocity = uniform(key, (4,), -0.05, 0.05)
        return CartPoleState(position, velocity, angle, angular_velocity, jnp.int32(0))

    def step(
        self, key: Array, state: CartPoleState, action: Array
    ) -> tuple[CartPoleState, Outcome]:
        sin, cos = sin_cos(state.angle)
        mass = self.cart_mass + self.pole_mass
        moment = self.pole_mass * self.half_length
        push = jnp.where(action == 0, -self.force, self.force)
        drive = (push + moment * state.angular_velocity**2 * sin) / mass
        angular_acceleration = (self.gravity * sin - cos * drive) / (
            self.half_length * (4 / 3 - self.pole_mass * cos**2 / mass)
        )
        acceleration = drive - moment * angular_acceleration * cos / mass
        state = CartPoleState(
            position=state.position + self.dt * state.velocity,
            velocity=state.velocity + self.dt * acceleration,
            angle=state.angle + self.dt * state.angular_velocity,
            angular_velocity=state.angular_velocity + self.dt * angular_acceleration,
            time=state.time + 1,
        )
        strayed = (abs(state.position) > self.max_position) | (abs(state.angle) > self.max_angle)
        return state, Outcome(jnp.float32(1), strayed, state.time >= self.max_steps)

    def observe(self, state: CartPoleState) -> Array:
        return jnp.stack([state.position, state.velocity, state.angle, state.angular_velocity])

    def render(self, state: CartPoleState) -> np.ndarray:
        reach, length = self.max_position + 0.4, 2 * self.half_length
        canvas = Canvas((-reach, reach), (-0.5, length + 0.5), width=480)
        x, angle = float(state.position), float(state.angle)
        canvas.line([(-reach, 0), (reach, 0)], 0.02, GREY)
        canvas.line([(x - 0.25, 0), (x + 0.25, 0)], 0.26, BLUE)
        canvas.line([(x, 0), (x + length * np.sin(angle), length * np.cos(angle))], 0.07, ORANGE)
        canvas.disc((x, 0), 0.05, INK)
        return canvas.pixels()
