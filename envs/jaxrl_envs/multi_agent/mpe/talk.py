"""Two agents, one of whom knows where the other must go: simple_reference and speaker_listener."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.canvas import INK, PALETTE
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.multi_agent.mpe.particles import (
    Particles,
    ParticleState,
    draw_discs,
    entity_set,
    joined,
    move_direction,
    norm,
)
from jaxrl_envs.spaces import Discrete, Space

_LANDMARKS = 3


class Talk(Particles):
    """An agent's `goal` is the landmark for its partner. Nothing collides."""

    force: float = setting(5.0, "The strength of a push.", at_least=0)
    num_agents = 2
    words: ClassVar[int]

    def reset(self, key: Array) -> ParticleState:
        draws = uniform(key, (12,))
        points = (2 * draws[2:] - 1).reshape(-1, 2)
        goal, silence = jnp.int32(_LANDMARKS * draws[:2]), jnp.full(2, -1, jnp.int32)
        return ParticleState.at_rest(points[:2], points[2:]).replace(goal=goal, message=silence)

    def render(self, state: ParticleState) -> np.ndarray:
        """An agent's centre has the colour of the landmark that it should reach."""
        goal = np.asarray(state.goal)[::-1]
        return draw_discs(
            *((state.landmarks[i, None], 0.1, PALETTE[i]) for i in range(_LANDMARKS)),
            (state.position, 0.075, INK),
            *((state.position[i, None], 0.04, PALETTE[goal[i]]) for i in self._movers),
        )

    @property
    def _movers(self) -> list[int]:
        return [0, 1]

    def _misses(self, state: ParticleState) -> Array:
        """[agents]: how far its partner is from the goal that it knows."""
        known = jax.nn.one_hot(state.goal, _LANDMARKS)
        return (known * norm(state.to_landmarks[::-1])).sum(1)

    def _heard(self, state: ParticleState) -> Array:
        return jax.nn.one_hot(state.message[::-1], self.words)

    def _named_landmarks(self, state: ParticleState, mask: Any = True) -> dict[str, Array]:
        names = jnp.broadcast_to(jnp.eye(_LANDMARKS), (2, _LANDMARKS, _LANDMARKS))
        return entity_set(jnp.concatenate([state.to_landmarks, names], -1), mask)


class Reference(Talk):
    """Action move + 5 × word pushes (none, −x, +x, −y, +y) and says one of ten words.

    Each agent pays for its partner's distance from the goal, and for the mean `distance` of both.
    It sees its velocity, the landmarks' offsets, the colour of its partner's goal, and the word.
    """

    local_ratio: float = setting(
        0.5, "The weight of the partner's distance; the mean has the rest.", at_least=0, at_most=1
    )
    words: ClassVar[int] = 10

    @property
    def observation_space(self) -> Space:
        return self._space(21, 15, landmarks=(_LANDMARKS, 5))

    @property
    def action_space(self) -> Discrete:
        return Discrete(5 * self.words)

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (-28.2, -6.0) if self.max_steps == 25 else None

    def step(
        self, key: Array, state: ParticleState, action: Array
    ) -> tuple[ParticleState, Outcome]:
        word, move = jnp.divmod(jnp.int32(action), 5)
        state = self._pushed(state, self.force * move_direction(move)).replace(message=word)
        misses, timed_out = self._misses(state), state.time >= self.max_steps
        reward = -self.local_ratio * misses - (1 - self.local_ratio) * misses.mean()
        return state, Outcome(reward, jnp.array(False), timed_out, {"distance": misses.mean()})

    def vector(self, state: ParticleState) -> Array:
        return joined(state.velocity, state.to_landmarks, self._told(state))

    def sets(self, state: ParticleState) -> dict[str, Any]:
        own = joined(state.velocity, self._told(state))
        return {"own": own, "landmarks": self._named_landmarks(state)}

    def _told(self, state: ParticleState) -> Array:
        return joined(0.25 + 0.5 * jax.nn.one_hot(state.goal, _LANDMARKS), self._heard(state))


class SpeakerListener(Talk):
    """Agent 0 stands still and says one of three words. Agent 1 pushes: none, −x, +x, −y or +y.

    Both pay the square of the listener's `distance` from the goal. The speaker sees only the goal's
    colour, followed by zeros. The listener sees its velocity, the landmarks' offsets and the word.
    The speaker's actions 3 and 4 are masked, and say nothing.
    """

    words: ClassVar[int] = 3

    @property
    def observation_space(self) -> Space:
        return self._space(11, 8, landmarks=(_LANDMARKS, 5))

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (-38.6, -7.0) if self.max_steps == 25 else None

    def step(
        self, key: Array, state: ParticleState, action: Array
    ) -> tuple[ParticleState, Outcome]:
        listens = np.array([False, True])
        state = self._pushed(state, self.force * move_direction(action * listens))
        state = state.replace(message=jnp.where(listens, -1, jnp.int32(action)))
        distance, timed_out = self._misses(state)[0], state.time >= self.max_steps
        reward = jnp.full(2, -(distance**2))
        return state, Outcome(reward, jnp.array(False), timed_out, {"distance": distance})

    def action_mask(self, state: ParticleState) -> Array:
        return jnp.arange(5) < np.array([[self.words], [5]])

    def vector(self, state: ParticleState) -> Array:
        listener = joined(state.velocity, state.to_landmarks, self._heard(state))[1]
        return jnp.stack([jnp.pad(self._color(state), (0, 8)), listener])

    def sets(self, state: ParticleState) -> dict[str, Any]:
        color = jnp.stack([self._color(state), jnp.zeros(_LANDMARKS)])
        return {
            "own": joined(state.velocity, color, self._heard(state)),
            "landmarks": self._named_landmarks(state, np.array([[False], [True]])),
        }

    @property
    def _movers(self) -> list[int]:
        return [1]

    def _color(self, state: ParticleState) -> Array:
        return 0.15 + 0.5 * jax.nn.one_hot(state.goal[0], _LANDMARKS)
