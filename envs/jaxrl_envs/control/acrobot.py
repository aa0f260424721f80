"""Swing up two links with a motor at the elbow (Sutton, 1996), as Gymnasium's Acrobot-v1."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREY, INK, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trig import sin_cos, wrap_angle
from jaxrl_envs.spaces import Box, Discrete

_MAX_SHOULDER_SPEED, _MAX_ELBOW_SPEED = 4 * math.pi, 9 * math.pi


class Joints(struct.PyTreeNode):
    """The shoulder's angle is 0 hanging down, and the elbow's is 0 when straight."""

    shoulder: Array
    elbow: Array
    shoulder_speed: Array
    elbow_speed: Array


class AcrobotState(struct.PyTreeNode):
    joints: Joints
    time: Array


class Acrobot(Env):
    """Actions 0, 1 and 2 turn the elbow back, not at all, and forward; others are clipped.

    Every step costs 1 until the tip of two unit links would be 1 above the shoulder. The
    observation is the cosine and sine of each joint, then both speeds.
    """

    gravity: float = setting(9.8, "m/s².")
    upper_length: float = setting(1.0, "From shoulder to elbow, m.", above=0)
    upper_mass: float = setting(1.0, "kg.", above=0)
    lower_mass: float = setting(1.0, "kg.", above=0)
    upper_center: float = setting(0.5, "From the shoulder to the centre of mass, m.", above=0)
    lower_center: float = setting(0.5, "From the elbow to the centre of mass, m.", above=0)
    inertia: float = setting(1.0, "Of each link about its centre of mass, kg m².", above=0)
    torque: float = setting(1.0, "The motor's strength, N m.", at_least=0)
    dt: float = setting(0.2, "The length of a step, s.", above=0)
    max_steps: int = setting(500, "The time limit.", at_least=1)

    cheap_reset = True

    @property
    def observation_space(self) -> Box:
        high = np.array([1, 1, 1, 1, _MAX_SHOULDER_SPEED, _MAX_ELBOW_SPEED], np.float32)
        return Box(-high, high, (6,))

    @property
    def action_space(self) -> Discrete:
        return Discrete(3)

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (-float(self.max_steps), -60.0) if self.max_steps > 60 else None

    def reset(self, key: Array) -> AcrobotState:
        return AcrobotState(Joints(*uniform(key, (4,), -0.1, 0.1)), jnp.int32(0))

    def step(self, key: Array, state: AcrobotState, action: Array) -> tuple[AcrobotState, Outcome]:
        moved = self._runge_kutta(state.joints, self.torque * (jnp.clip(action, 0, 2) - 1))
        joints = Joints(
            wrap_angle(moved.shoulder),
            wrap_angle(moved.elbow),
            jnp.clip(moved.shoulder_speed, -_MAX_SHOULDER_SPEED, _MAX_SHOULDER_SPEED),
            jnp.clip(moved.elbow_speed, -_MAX_ELBOW_SPEED, _MAX_ELBOW_SPEED),
        )
        height = -sin_cos(joints.shoulder)[1] - sin_cos(joints.shoulder + joints.elbow)[1]
        up, time = height > 1, state.time + 1
        reward = jnp.float32(up) - 1
        return AcrobotState(joints, time), Outcome(reward, up, time >= self.max_steps)

    def observe(self, state: AcrobotState) -> Array:
        joints = state.joints
        (sin1, cos1), (sin2, cos2) = sin_cos(joints.shoulder), sin_cos(joints.elbow)
        return jnp.stack([cos1, sin1, cos2, sin2, joints.shoulder_speed, joints.elbow_speed])

    def render(self, state: AcrobotState) -> np.ndarray:
        first, second = float(state.joints.shoulder), float(state.joints.elbow)
        elbow = np.array([np.sin(first), -np.cos(first)])
        tip = elbow + np.array([np.sin(first + second), -np.cos(first + second)])
        canvas = Canvas((-2.2, 2.2), (-2.2, 2.2))
        canvas.line([(-2.2, 1), (2.2, 1)], 0.02, GREY)
        canvas.line([(0, 0), elbow, tip], 0.14, BLUE)
        canvas.disc((0, 0), 0.09, INK)
        canvas.disc(elbow, 0.09, INK)
        return canvas.pixels()

    def _runge_kutta(self, start: Joints, torque: Array) -> Joints:
        def move(joints: Joints, rates: Joints, seconds: Array) -> Joints:
            return jax.tree.map(lambda x, rate: x + seconds * rate, joints, rates)

        # A loop, because XLA would otherwise repeat all four stages inside each output's kernel.
        def stage(carry: tuple[Joints, Joints], row: Array) -> tuple[tuple[Joints, Joints], None]:
            (probe, total), (weight, next_offset) = carry, row * self.dt
            rates = self._rates(probe, torque)
            return (move(start, rates, next_offset), move(total, rates, weight)), None

        tableau = jnp.float32([[1 / 6, 1 / 2], [1 / 3, 1 / 2], [1 / 3, 1], [1 / 6, 0]])
        return jax.lax.scan(stage, (start, start), tableau)[0][1]

    def _rates(self, joints: Joints, torque: Array) -> Joints:
        """Solves M(q) q̈ = τ − C(q, q̇) − G(q) for the two links."""
        (sin1, cos1), (sin2, cos2) = sin_cos(joints.shoulder), sin_cos(joints.elbow)
        speed1, speed2 = joints.shoulder_speed, joints.elbow_speed
        coupling = self.lower_mass * self.upper_length * self.lower_center
        upper = self.upper_mass * self.upper_center**2 + self.lower_mass * self.upper_length**2
        m22 = self.lower_mass * self.lower_center**2 + self.inertia
        m12 = m22 + coupling * cos2
        m11 = upper + self.inertia + m22 + 2 * coupling * cos2

        lever = self.upper_mass * self.upper_center + self.lower_mass * self.upper_length
        weight2 = self.gravity * self.lower_mass * self.lower_center * (sin1 * cos2 + cos1 * sin2)
        weight1 = self.gravity * lever * sin1 + weight2
        force1 = coupling * sin2 * speed2 * (speed2 + 2 * speed1) - weight1
        force2 = torque - coupling * sin2 * speed1**2 - weight2
        determinant = m11 * m22 - m12**2
        return Joints(
            speed1,
            speed2,
            (m22 * force1 - m12 * force2) / determinant,
            (m11 * force2 - m12 * force1) / determinant,
        )
