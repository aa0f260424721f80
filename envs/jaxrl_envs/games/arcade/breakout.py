"""Breakout: keep a ball in play, and break walls of bricks with it."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.bits import four_planes
from jaxrl_envs.core.canvas import BLUE, GREY, INK, ORANGE
from jaxrl_envs.core.random import uniform
from jaxrl_envs.games.arcade.base import EDGE, SIZE, ArcadeGame, ArcadeState
from jaxrl_envs.spaces import Discrete

_LEFT, _RIGHT = 1, 2
_ALL_BRICKS = (1 << 30) - 1
# Each cell's bit in `bricks`: rows 1 to 3 hold bits 0 to 29.
_BRICK_BITS = np.pad(1 << np.arange(30), (10, 60)).astype(np.int32)


class BreakoutState(ArcadeState):
    """The paddle is in the last row.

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


class Breakout(ArcadeGame):
    """Actions 1 and 2 move the paddle left and right. A brick pays 1.

    The episode ends when the ball passes the paddle. The observation is
    [row, column, (paddle, ball, trail, brick)].
    """

    cheap_reset = True
    colors = (BLUE, INK, GREY, ORANGE)
    action_space = Discrete(3)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 100.0

    def reset(self, key: Array) -> BreakoutState:
        from_right = (uniform(key) < 0.5).astype(jnp.int32)
        return BreakoutState(
            paddle=jnp.int32(4),
            x=EDGE * from_right,
            y=jnp.int32(3),
            dx=1 - 2 * from_right,
            dy=jnp.int32(1),
            trail=3 * SIZE + EDGE * from_right,
            bricks=jnp.int32(_ALL_BRICKS),
            striking=jnp.array(False),
        )

    def advance(
        self, state: BreakoutState, action: Array, draws: Array
    ) -> tuple[BreakoutState, Array, Array]:
        paddle = jnp.clip(state.paddle + (action == _RIGHT) - (action == _LEFT), 0, EDGE)

        x, y = jnp.clip(state.x + state.dx, 0, EDGE), state.y + state.dy
        at_wall, at_ceiling, at_floor = x == state.x, y < 0, y == EDGE
        brick = jnp.where((y >= 1) & (y <= 3), jnp.int32(1) << ((y - 1) * SIZE + x), 0)
        striking = (state.bricks & brick) != 0
        breaks = striking & ~state.striking
        bricks = jnp.where(breaks, state.bricks ^ brick, state.bricks)
        bricks = jnp.where(at_floor & (bricks == 0), _ALL_BRICKS, bricks)

        # A paddle under the ball sends it onward; one in its way sends it back.
        under = at_floor & (paddle == state.x)
        in_the_way = at_floor & ~under & (paddle == x)
        bounces = at_ceiling | breaks | under | in_the_way
        state = state.replace(
            paddle=paddle,
            x=x,
            y=jnp.where(bounces, state.y, y),
            dx=jnp.where(at_wall ^ in_the_way, -state.dx, state.dx),
            dy=jnp.where(bounces, -state.dy, state.dy),
            trail=state.y * SIZE + state.x,
            bricks=bricks,
            striking=striking,
        )
        return state, breaks, at_floor & ~bounces

    def observe(self, state: BreakoutState) -> Array:
        cells = jnp.arange(SIZE * SIZE)
        planes = four_planes(
            cells == EDGE * SIZE + state.paddle,
            cells == state.y * SIZE + state.x,
            cells == state.trail,
            (state.bricks & _BRICK_BITS) != 0,
        )
        return planes.reshape(SIZE, SIZE, 4)
