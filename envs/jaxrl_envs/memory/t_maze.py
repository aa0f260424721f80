"""The Endless T-Maze (Shchendrigin et al., 2026)."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREY, ORANGE, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trees import select
from jaxrl_envs.spaces import Box, Discrete

FORWARD, LEFT, RIGHT = range(3)


class Corridor(struct.PyTreeNode):
    """`cue` is the action that its junction asks for."""

    length: Array
    cue: Array
    position: Array


class TMazeState(struct.PyTreeNode):
    corridor: Corridor
    turns: Array
    time: Array


class TMaze(Env):
    """Corridors in a row. Each shows a fresh cue in its first cell, and asks for it at its end.

    The actions are forward, left and right. The observation is the share of the corridor that is
    behind, and the left and right cues. A turn inside a corridor goes nowhere. At the end, the cued
    turn pays 1 and starts the next corridor, and any other action ends the episode. `success` is 1
    after all turns, and the time limit is 6 × (`length` + 1) × `corridors`.
    """

    length: int = setting(10, "Steps from a cue to its junction.", at_least=1, at_most=100_000)
    corridors: int = setting(5, "1 is the classic T-Maze.", at_least=1, at_most=1000)
    random_lengths: bool = setting(False, "Draw each length from 1 to `length`.")
    delay_cost: float = setting(0.01, "Of a turn inside a corridor.", at_least=0)
    failure_cost: float = setting(1.0, "Of a wrong action at a junction.", at_least=0)

    observation_space = Box(0.0, 1.0, (3,))
    action_space = Discrete(3)
    cheap_reset = True

    @property
    def max_steps(self) -> int:
        return 6 * (self.length + 1) * self.corridors

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, float(self.corridors)

    def reset(self, key: Array) -> TMazeState:
        return TMazeState(self._corridor(key), jnp.int32(0), jnp.int32(0))

    def step(self, key: Array, state: TMazeState, action: Array) -> tuple[TMazeState, Outcome]:
        corridor = state.corridor
        at_junction = corridor.position == corridor.length
        right, walks = at_junction & (action == corridor.cue), ~at_junction & (action == FORWARD)
        turns, time = state.turns + right, state.time + 1
        walked = corridor.replace(position=corridor.position + walks)
        state = TMazeState(select(right, self._corridor(key), walked), turns, time)
        cost = jnp.where(at_junction, self.failure_cost, self.delay_cost)
        reward = jnp.where(right, 1.0, jnp.where(walks, 0.0, -cost))
        success = turns == self.corridors
        over = success | (at_junction & ~right)
        info = {"success": jnp.float32(success), "turns": jnp.float32(turns)}
        return state, Outcome(reward, over, time >= self.max_steps, info)

    def observe(self, state: TMazeState) -> Array:
        corridor = state.corridor
        cues = (corridor.position == 0) & (corridor.cue == jnp.array([LEFT, RIGHT]))
        return jnp.append(jnp.float32(corridor.position / corridor.length), cues)

    def render(self, state: TMazeState) -> np.ndarray:
        corridor, canvas = state.corridor, Canvas((-0.1, 1.1), (-0.35, 0.3))
        canvas.line([(-0.04, 0), (1, 0)], 0.08, GREY)
        canvas.line([(1, -0.22), (1, 0.22)], 0.08, GREY)
        canvas.disc((1, 0.18 if corridor.cue == LEFT else -0.18), 0.03, ORANGE)
        canvas.disc((corridor.position / corridor.length, 0), 0.035, BLUE)
        canvas.line([(0, -0.3), (1, -0.3)], 0.015, GREY)
        canvas.line([(0, -0.3), (state.turns / self.corridors, -0.3)], 0.015, BLUE)
        return canvas.pixels()

    def _corridor(self, key: Array) -> Corridor:
        side, share = uniform(key, (2,))
        length = 1 + jnp.int32(share * self.length) if self.random_lengths else self.length
        return Corridor(jnp.int32(length), LEFT + jnp.int32(side < 0.5), jnp.int32(0))
