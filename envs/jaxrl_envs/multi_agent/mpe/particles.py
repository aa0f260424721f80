"""What the particle tasks share: physics for unit masses, and two forms of observation."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import Canvas
from jaxrl_envs.core.env import MultiAgentEnv, Observation
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Dict, Discrete, Entities, Space

DT = 0.1
_CONTACT_FORCE, _CONTACT_MARGIN = 100.0, 1e-3


class ParticleState(struct.PyTreeNode):
    """`position` and `velocity` are [agents, 2], and `landmarks` [landmarks, 2].

    Attributes:
        goal, message: [agents], where agents talk. A landmark, and the last word or −1.
    """

    position: Array
    velocity: Array
    landmarks: Array
    time: Array
    goal: Any = None
    message: Any = None

    @classmethod
    def at_rest(cls, position: Array, landmarks: Array) -> "ParticleState":
        return cls(position, jnp.zeros_like(position), landmarks, jnp.int32(0))

    @property
    def to_landmarks(self) -> Array:
        """[agents, landmarks, 2]."""
        return self.landmarks - self.position[:, None]

    @property
    def to_others(self) -> Array:
        """[agents, other agents, 2]."""
        return self.position[others(len(self.position))] - self.position[:, None]


class Particles(MultiAgentEnv):
    """A subclass defines `reset`, `step`, and both forms of its observation."""

    entities: bool = setting(False, "Observe sets of entities in place of one vector.")
    damping: float = setting(0.25, "The share of speed lost each step.", at_least=0, at_most=1)
    max_steps: int = setting(25, "The time limit.", at_least=1)

    def vector(self, state: ParticleState) -> Array:
        raise NotImplementedError

    def sets(self, state: ParticleState) -> dict[str, Any]:
        """The agent's `own` vector, and the others by `entity_set`."""
        raise NotImplementedError

    @property
    def action_space(self) -> Discrete:
        return Discrete(5)

    def observe(self, state: ParticleState) -> Observation:
        if not self.entities:
            return self.vector(state)
        space: Any = self.observation_space
        return {name: part for name, part in self.sets(state).items() if name in space.spaces}

    def global_state(self, state: ParticleState) -> Array:
        return self.vector(state)

    def _space(self, vector: int, own: int, **sets: tuple[int, int]) -> Space:
        """From the lengths of the two vectors, and each set's rows, if any, and columns."""

        def numbers(size: int) -> Box:
            return Box(-np.inf, np.inf, (size,))

        parts = {name: Entities(numbers(size), n) for name, (n, size) in sets.items() if n}
        return Dict({"own": numbers(own), **parts}) if self.entities else numbers(vector)

    def _pushed(self, state: ParticleState, force: Array) -> ParticleState:
        """Positions move by the old velocity."""
        return state.replace(
            position=state.position + DT * state.velocity,
            velocity=(1 - self.damping) * state.velocity + DT * force,
            time=state.time + 1,
        )


def entity_set(features: Array, mask: Any = True) -> dict[str, Array]:
    return {"features": features, "mask": jnp.broadcast_to(mask, features.shape[:2])}


def joined(*parts: Array) -> Array:
    """[agents, features], from arrays that lead with the agent axis."""
    return jnp.concatenate([part.reshape(len(part), -1) for part in parts], 1)


def move_direction(action: Array) -> Array:
    """[..., 2] for the actions none, −x, +x, −y and +y. Any other action is none."""
    choice = action[..., None]
    return jnp.float32(choice == np.array([2, 4])) - jnp.float32(choice == np.array([1, 3]))


def others(count: int) -> np.ndarray:
    """[count, count − 1]: for each particle, the numbers of all the others in order."""
    ranks = np.arange(count - 1)
    return ranks + (ranks >= np.arange(count)[:, None])


def norm(offset: Array) -> Array:
    """The length along the last axis of size 2, with a finite gradient at zero."""
    return jnp.sqrt(jnp.maximum(offset[..., 0] ** 2 + offset[..., 1] ** 2, 1e-24))


def contact_forces(offsets: Array, touching_distance: Any) -> Array:
    """The soft push on each particle, [particles, 2], from `offsets` [particles, others, 2]."""
    distance = norm(offsets)
    distance, overlap = settle((distance, touching_distance - distance))
    depth = _CONTACT_MARGIN * jax.nn.softplus(overlap / _CONTACT_MARGIN)
    return -jnp.sum(offsets * settle(_CONTACT_FORCE * depth / distance)[..., None], axis=1)


def draw_discs(*groups: tuple[Array, float, str]) -> np.ndarray:
    """Each group has its centres, [discs, 2], a radius and a colour."""
    canvas = Canvas((-1.6, 1.6), (-1.6, 1.6))
    for centers, radius, color in groups:
        for center in np.asarray(centers):
            canvas.disc(center, radius, color)
    return canvas.pixels()
