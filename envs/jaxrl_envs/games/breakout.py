"""Breakout on a 10 × 10 grid, by the rules of MinAtar (Young and Tian, 2019)."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Discrete

_SIZE, _EDGE = 10, 9
_LEFT, _RIGHT = 1, 2
_ALL_BRICKS = (1 << 30) - 1
# Each cell's bit in `bricks`: rows 1 to 3 hold bits 0 to 29.
_BRICK_BITS = np.pad(1 << np.arange(30), (10, 60)).astype(np.int32)
_COLORS = np.array([[0, 114, 178], [34, 34, 34], [184, 184, 184], [230, 159, 0]], np.uint8)


class BreakoutState(struct.PyTreeNode):
    """Rows count downward, and the paddle is in the last.

    Attributes:
        trail: the cell, row × 10 + column, that the ball came from.
        striking: the ball met a brick in the last step. It then passes through the next.
    """

    paddle: Array
    x: Array
    y: Array
    dx: Array
    dy: Array
    trail: Array
    bricks: Array
    striking: Array
    last_action: Array
    time: Array


class Breakout(Env):
    """Actions 1 and 2 move the paddle left and right, and any other waits. A brick pays 1.

    The episode ends when the ball passes the paddle. The observation is
    [row, column, (paddle, ball, trail, brick)].
    """

    sticky_actions: float = setting(
        0.1, "The chance that the last action is repeated instead.", at_least=0, at_most=1
    )
    max_steps: int = setting(10_000, "The time limit. MinAtar has none.", at_least=1)

    cheap_reset = True

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (_SIZE, _SIZE, 4), "bool")

    @property
    def action_space(self) -> Discrete:
        return Discrete(3)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 100.0

    def reset(self, key: Array) -> BreakoutState:
        from_right = (uniform(key) < 0.5).astype(jnp.int32)
        return BreakoutState(
            paddle=jnp.int32(4),
            x=_EDGE * from_right,
            y=jnp.int32(3),
            dx=1 - 2 * from_right,
            dy=jnp.int32(1),
            trail=3 * _SIZE + _EDGE * from_right,
            bricks=jnp.int32(_ALL_BRICKS),
            striking=jnp.array(False),
            last_action=jnp.int32(0),
            time=jnp.int32(0),
        )

    def step(
        self, key: Array, state: BreakoutState, action: Array
    ) -> tuple[BreakoutState, Outcome]:
        action = jnp.where(uniform(key) < self.sticky_actions, state.last_action, jnp.int32(action))
        paddle = jnp.clip(state.paddle + (action == _RIGHT) - (action == _LEFT), 0, _EDGE)

        x, y = jnp.clip(state.x + state.dx, 0, _EDGE), state.y + state.dy
        at_wall, at_ceiling, at_floor = x == state.x, y < 0, y == _EDGE
        brick = jnp.where((y >= 1) & (y <= 3), jnp.int32(1) << ((y - 1) * _SIZE + x), 0)
        striking = (state.bricks & brick) != 0
        breaks = striking & ~state.striking
        bricks = jnp.where(breaks, state.bricks ^ brick, state.bricks)
        bricks = jnp.where(at_floor & (bricks == 0), _ALL_BRICKS, bricks)

        # A paddle under the ball sends it onward; one in its way sends it back.
        under = at_floor & (paddle == state.x)
        in_the_way = at_floor & ~under & (paddle == x)
        bounces = at_ceiling | breaks | under | in_the_way
        state = BreakoutState(
            paddle=paddle,
            x=x,
            y=jnp.where(bounces, state.y, y),
            dx=jnp.where(at_wall ^ in_the_way, -state.dx, state.dx),
            dy=jnp.where(bounces, -state.dy, state.dy),
            trail=state.y * _SIZE + state.x,
            bricks=bricks,
            striking=striking,
            last_action=action,
            time=state.time + 1,
        )
        return state, Outcome(
            jnp.float32(breaks), at_floor & ~bounces, state.time >= self.max_steps
        )

    def observe(self, state: BreakoutState) -> Array:
        # One word per cell and one byte per plane: a last axis of 4 would not vectorise.
        cells = jnp.arange(_SIZE * _SIZE)
        planes = (
            cells == _EDGE * _SIZE + state.paddle,
            cells == state.y * _SIZE + state.x,
            cells == state.trail,
            (state.bricks & _BRICK_BITS) != 0,
        )
        words = sum(plane.astype(jnp.uint32) << (8 * i) for i, plane in enumerate(planes))
        return jax.lax.bitcast_convert_type(words, jnp.uint8).reshape(_SIZE, _SIZE, 4) != 0

    def render(self, state: BreakoutState) -> np.ndarray:
        planes = np.asarray(self.observe(state))
        cells = np.where(planes.any(-1, keepdims=True), _COLORS[planes.argmax(-1)], np.uint8(255))
        return cells.repeat(24, axis=0).repeat(24, axis=1)
