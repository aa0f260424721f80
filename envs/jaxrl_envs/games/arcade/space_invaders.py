"""Space Invaders: shoot waves of aliens before they land."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_envs.core.bits import bit, union
from jaxrl_envs.core.canvas import BLUE, GREEN, INK, ORANGE
from jaxrl_envs.core.settings import setting
from jaxrl_envs.games.arcade.base import (
    EDGE,
    ROWS,
    SIZE,
    ArcadeGame,
    ArcadeState,
    cell,
    picture,
    sideways,
)
from jaxrl_envs.spaces import Discrete

_LEFT, _RIGHT, _FIRE = 1, 2, 3
_WAVE = ((ROWS < 4) * 0b0011111100).astype("uint32")
_RELOAD, _ALIEN_RELOAD, _SLOWEST, _FASTEST = 5, 10, 12, 6


class SpaceInvadersState(ArcadeState):
    """`aliens`, `shots` and `bombs` are [rows]. `period` is the most frames between alien moves."""

    x: Array
    aliens: Array
    shots: Array
    bombs: Array
    rightward: Array
    period: Array
    move_timer: Array
    bomb_timer: Array
    shot_timer: Array


class SpaceInvaders(ArcadeGame):
    """Actions 1 and 2 move left and right, and 3 fires. An alien pays 1.

    The episode ends when the cannon is hit or the aliens land. The observation is
    [row, column, (cannon, alien, alien moving left, alien moving right, shot, bomb)].
    """

    ramping: bool = setting(True, "Each of the first six new waves is faster.")

    colors = (BLUE, GREEN, GREEN, GREEN, INK, ORANGE)
    action_space = Discrete(4)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 200.0

    def reset(self, key: Array) -> SpaceInvadersState:
        return SpaceInvadersState(
            x=jnp.int32(5),
            aliens=jnp.asarray(_WAVE),
            shots=jnp.zeros(SIZE, jnp.uint32),
            bombs=jnp.zeros(SIZE, jnp.uint32),
            rightward=jnp.array(False),
            period=jnp.int32(_SLOWEST),
            move_timer=jnp.int32(_SLOWEST),
            bomb_timer=jnp.int32(_ALIEN_RELOAD),
            shot_timer=jnp.int32(0),
        )

    def advance(
        self, state: SpaceInvadersState, action: Array, draws: Array
    ) -> tuple[SpaceInvadersState, Array, Array]:
        fires = (action == _FIRE) & (state.shot_timer == 0)
        x = jnp.clip(state.x + (action == _RIGHT) - (action == _LEFT), 0, EDGE)
        shots = jnp.pad(state.shots[1:], (0, 1)) | cell(EDGE - 1, x) * fires
        bombs = jnp.pad(state.bombs[:-1], (1, 0))

        moves, columns = state.move_timer == 0, union(state.aliens)
        turns = moves & ((columns & jnp.where(state.rightward, 1 << EDGE, 1).astype("uint32")) != 0)
        marches = moves & ~turns
        aliens = jnp.where(marches, sideways(state.aliens, state.rightward), state.aliens)
        aliens = jnp.where(turns, jnp.roll(state.aliens, 1), aliens)
        columns = jnp.where(marches, sideways(columns, state.rightward), columns)
        hit = ((bombs[EDGE] | state.aliens[EDGE] | aliens[EDGE]) & bit(x)) != 0
        landed = turns & (state.aliens[EDGE] != 0)

        drops, column = state.bomb_timer == 0, _nearest(columns, x)
        lowest = jnp.where(aliens & bit(column), ROWS, 0).max()
        before, killed = _count(state.aliens), _count(aliens & shots)
        cleared = killed == before
        state = state.replace(
            x=x,
            aliens=jnp.where(cleared, _WAVE, aliens & ~shots),
            shots=shots & ~aliens,
            bombs=bombs | cell(lowest, column) * drops,
            rightward=state.rightward ^ turns,
            period=jnp.maximum(state.period - (cleared & self.ramping), _FASTEST),
            move_timer=jnp.where(moves, jnp.minimum(before, state.period), state.move_timer) - 1,
            bomb_timer=jnp.where(drops, _ALIEN_RELOAD, state.bomb_timer) - 1,
            shot_timer=jnp.maximum(jnp.where(fires, _RELOAD, state.shot_timer) - 1, 0),
        )
        return state, killed, hit | landed

    def observe(self, state: SpaceInvadersState) -> Array:
        aliens, right = state.aliens, state.aliens * state.rightward
        return picture(
            [cell(EDGE, state.x), aliens, aliens ^ right, right, state.shots, state.bombs]
        )


def _count(cells: Array) -> Array:
    return jax.lax.population_count(cells).sum(dtype=jnp.int32)


def _nearest(columns: Array, x: Array) -> Array:
    """The set bit nearest to bit `x`, and of two the lower."""
    left = jnp.int32(jax.lax.clz(columns << jnp.uint32(31 - x)))
    above = columns >> jnp.uint32(x)
    right = jnp.int32(jax.lax.population_count(~above & (above - 1)))
    return jnp.where(left <= right, x - left, x + right)
