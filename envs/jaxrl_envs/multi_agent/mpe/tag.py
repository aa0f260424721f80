"""Predators chase faster prey round obstacles, as MPE2's simple_tag."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.canvas import GREEN, GREY, ORANGE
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
    others,
)
from jaxrl_envs.spaces import Space

# Of a predator, and of the prey.
_RADIUS, _FORCE, _TOP_SPEED = np.array([[0.075, 0.05], [3, 4], [1, 1.3]], np.float32)
_OBSTACLE_RADIUS = 0.2


class Tag(Particles):
    """The predators are team 0 and come first. Actions 1 to 4 push toward −x, +x, −y and +y.

    Each contact earns every predator 10 and costs that prey 10. Prey also pay for going past ±0.9.
    An agent sees its velocity and position, the offsets of the obstacles and of the others, and the
    other prey's velocities. A prey's observation ends in two zeros.
    """

    num_predators: int = setting(3, "Slow and large.", at_least=1, at_most=128)
    num_prey: int = setting(1, "Fast and small.", at_least=1, at_most=128)
    num_obstacles: int = setting(2, "Solid and fixed.", at_least=0, at_most=128)

    @property
    def num_agents(self) -> int:
        return self.num_predators + self.num_prey

    @property
    def teams(self) -> tuple[int, ...]:
        return (0,) * self.num_predators + (1,) * self.num_prey

    @property
    def observation_space(self) -> Space:
        return self._space(
            2 * (1 + self.num_obstacles + self.num_agents + self.num_prey),
            5,
            obstacles=(self.num_obstacles, 2),
            predators=(self.num_predators, 2),
            prey=(self.num_prey, 4),
        )

    @property
    def score_range(self) -> tuple[float, float] | None:
        standard = (self.num_predators, self.num_prey, self.max_steps) == (3, 1, 25)
        return (4.0, 200.0) if standard else None

    def reset(self, key: Array) -> ParticleState:
        n = self.num_agents
        points = uniform(key, (2 * (n + self.num_obstacles),), -1.0, 1.0).reshape(-1, 2)
        return ParticleState.at_rest(points[:n], 0.9 * points[n:])

    def step(
        self, key: Array, state: ParticleState, action: Array
    ) -> tuple[ParticleState, Outcome]:
        team, first = np.array(self.teams), self.num_predators
        radius = _RADIUS[team, None]
        force = _FORCE[team, None] * move_direction(action)
        force += contact_forces(state.to_others, radius + radius[others(len(team)), 0])
        force += contact_forces(state.to_landmarks, radius + _OBSTACLE_RADIUS)
        state = self._pushed(state, force)
        slowed = jnp.minimum(_TOP_SPEED[team] / norm(state.velocity), 1)
        state = state.replace(velocity=state.velocity * slowed[:, None])

        prey = state.position[first:]
        caught = (norm(prey[:, None] - state.position[:first]) < _RADIUS.sum()).sum(1)
        far = abs(prey)
        straying = jnp.where(far < 1, 10 * jnp.maximum(far - 0.9, 0), jnp.exp(2 * far - 2))
        fleeing = -10 * caught - jnp.minimum(straying, 10).sum(1)
        reward = jnp.concatenate([jnp.full(first, 10.0 * caught.sum()), fleeing])
        return state, Outcome(reward, jnp.array(False), state.time >= self.max_steps)

    def vector(self, state: ParticleState) -> Array:
        first, still = self.num_predators, self.num_agents
        prey = np.arange(first, still)
        watched = np.vstack(
            [np.tile(prey, (first, 1)), np.c_[prey[others(len(prey))], [still] * len(prey)]]
        )
        velocities = jnp.pad(state.velocity, ((0, 1), (0, 0)))[watched]
        own = jnp.stack([state.velocity, state.position], axis=1)
        return joined(jnp.concatenate([own, state.to_landmarks, state.to_others, velocities], 1))

    def sets(self, state: ParticleState) -> dict[str, Any]:
        first, offsets = self.num_predators, state.position - state.position[:, None]
        moving = jnp.concatenate([offsets, jnp.broadcast_to(state.velocity, offsets.shape)], -1)
        other = ~np.eye(self.num_agents, dtype=bool)
        return {
            "own": joined(state.velocity, state.position, jnp.float32(self.teams)),
            "obstacles": entity_set(state.to_landmarks),
            "predators": entity_set(offsets[:, :first], other[:, :first]),
            "prey": entity_set(moving[:, first:], other[:, first:]),
        }

    def render(self, state: ParticleState) -> np.ndarray:
        return draw_discs(
            (state.landmarks, _OBSTACLE_RADIUS, GREY),
            (state.position[: self.num_predators], _RADIUS[0], ORANGE),
            (state.position[self.num_predators :], _RADIUS[1], GREEN),
        )
