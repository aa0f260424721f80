"""Cover every landmark without colliding, as MPE2's simple_spread."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.canvas import BLUE, INK
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.multi_agent.mpe.particles import (
    Particles,
    ParticleState,
    contact_forces,
    draw_discs,
    entity_set,
    joined,
    move_direction,
    norm,
)
from jaxrl_envs.spaces import Space


class Spread(Particles):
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
    radius: float = setting(0.15, "Of an agent.", above=0)

    @property
    def observation_space(self) -> Space:
        n = self.num_agents
        return self._space(6 * n, 4, landmarks=(n, 2), agents=(n - 1, 2))

    @property
    def score_range(self) -> tuple[float, float] | None:
        standard = (self.num_agents, self.max_steps, self.local_ratio) == (3, 25, 0.5)
        return (-26.5, -8.0) if standard else None

    def reset(self, key: Array) -> ParticleState:
        return ParticleState.at_rest(*uniform(key, (2, self.num_agents, 2), -1.0, 1.0))

    def step(
        self, key: Array, state: ParticleState, action: Array
    ) -> tuple[ParticleState, Outcome]:
        contact = contact_forces(state.to_others, 2 * self.radius)
        state = self._pushed(state, self.force * move_direction(action) + contact)
        collisions = jnp.sum(norm(state.to_others) < 2 * self.radius, axis=1)
        distance = norm(state.to_landmarks).min(axis=0).sum()
        reward = -self.local_ratio * collisions - (1 - self.local_ratio) * distance
        timed_out = state.time >= self.max_steps
        return state, Outcome(reward, jnp.array(False), timed_out, {"distance": distance})

    def vector(self, state: ParticleState) -> Array:
        own, others = jnp.stack([state.velocity, state.position], axis=1), state.to_others
        parts = [own, state.to_landmarks, others, jnp.zeros_like(others)]
        return jnp.concatenate(parts, axis=1).reshape(self.num_agents, -1)

    def sets(self, state: ParticleState) -> dict[str, Any]:
        return {
            "own": joined(state.velocity, state.position),
            "landmarks": entity_set(state.to_landmarks),
            "agents": entity_set(state.to_others),
        }

    def render(self, state: ParticleState) -> np.ndarray:
        return draw_discs((state.position, self.radius, BLUE), (state.landmarks, 0.05, INK))
