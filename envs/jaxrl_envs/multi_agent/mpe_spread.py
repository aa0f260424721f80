"""Cover every landmark without colliding, as MPE2's simple_spread_v4."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, INK, Canvas
from jaxrl_envs.core.env import MultiAgentEnv, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.multi_agent.particles import DT, contact_forces, move_direction, norm, others
from jaxrl_envs.spaces import Box, Discrete


class SpreadState(struct.PyTreeNode):
    """`position`, `velocity` and `landmarks` are [agents, 2]."""

    position: Array
    velocity: Array
    landmarks: Array
    time: Array


class Spread(MultiAgentEnv):
    """Actions 1 to 4 push toward −x, +x, −y and +y, and any other does nothing.

    An agent pays for its own collisions and for `distance`, the sum over landmarks of the nearest
    agent's distance. It sees its velocity and position, the offsets of the landmarks and of the
    other agents, and their messages, which are always zero.
    """

    num_agents: int = setting(3, "Also the number of landmarks.", at_least=1, at_most=256)
    local_ratio: float = setting(
        0.5, "The weight of collisions; distance has the rest.", at_least=0, at_most=1
    )
    force: float = setting(5.0, "The strength of a push.", at_least=0)
    damping: float = setting(0.25, "The share of speed lost each step.", at_least=0, at_most=1)
    radius: float = setting(0.15, "Of an agent.", above=0)
    max_steps: int = setting(25, "The time limit.", at_least=1)

    @property
    def observation_space(self) -> Box:
        return Box(-np.inf, np.inf, (6 * self.num_agents,))

    @property
    def action_space(self) -> Discrete:
        return Discrete(5)

    @property
    def score_range(self) -> tuple[float, float] | None:
        standard = (self.num_agents, self.max_steps, self.local_ratio) == (3, 25, 0.5)
        return (-26.5, -8.0) if standard else None

    def reset(self, key: Array) -> SpreadState:
        position, landmarks = uniform(key, (2, self.num_agents, 2), -1.0, 1.0)
        return SpreadState(position, jnp.zeros_like(position), landmarks, jnp.int32(0))

    def step(self, key: Array, state: SpreadState, action: Array) -> tuple[SpreadState, Outcome]:
        contact = contact_forces(self._neighbors(state), 2 * self.radius)
        force = self.force * move_direction(action) + contact
        state = state.replace(
            position=state.position + DT * state.velocity,
            velocity=(1 - self.damping) * state.velocity + DT * force,
            time=state.time + 1,
        )
        collisions = jnp.sum(norm(self._neighbors(state)) < 2 * self.radius, axis=1)
        distance = norm(state.landmarks - state.position[:, None]).min(axis=0).sum()
        reward = -self.local_ratio * collisions - (1 - self.local_ratio) * distance
        timed_out = state.time >= self.max_steps
        return state, Outcome(reward, jnp.array(False), timed_out, {"distance": distance})

    def observe(self, state: SpreadState) -> Array:
        landmarks = state.landmarks - state.position[:, None]
        neighbors = self._neighbors(state)
        own = jnp.stack([state.velocity, state.position], axis=1)
        parts = [own, landmarks, neighbors, jnp.zeros_like(neighbors)]
        return jnp.concatenate(parts, axis=1).reshape(self.num_agents, -1)

    def render(self, state: SpreadState) -> np.ndarray:
        canvas = Canvas((-1.6, 1.6), (-1.6, 1.6))
        for center in np.asarray(state.position):
            canvas.disc(center, self.radius, BLUE)
        for center in np.asarray(state.landmarks):
            canvas.disc(center, 0.05, INK)
        return canvas.pixels()

    def _neighbors(self, state: SpreadState) -> Array:
        """[agents, other agents, 2]: offsets from each agent to the others."""
        return state.position[others(self.num_agents)] - state.position[:, None]
