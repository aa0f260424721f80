"""Freeway: cross eight lanes of traffic, again and again."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.bits import unpack
from jaxrl_envs.core.canvas import BLUE, INK
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.games.arcade.base import EDGE, FULL_ROW, ROWS, SIZE, ArcadeGame, ArcadeState, cell
from jaxrl_envs.spaces import Discrete

_UP, _DOWN = 1, 2
_COLUMN, _WAIT = 4, 3


class FreewayState(ArcadeState):
    """`cars`, `timers` and `periods` are [rows]. A car's period is negative if it drives left."""

    y: Array
    move_timer: Array
    cars: Array
    timers: Array
    periods: Array


class Freeway(ArcadeGame):
    """Actions 1 and 2 move up and down, at most every third frame. A crossing pays 1.

    It also gives the cars new speeds. A car sends the chicken back. The observation is
    [row, column, (chicken, car, a trail for each of five speeds from the fastest)].
    """

    max_steps: int = setting(2501, "The time limit, which is the only end.", at_least=1)

    colors = (BLUE, INK, "#d55e00", "#e69f00", "#f0e442", "#b8b8b8", "#e4e4e4")
    draws = SIZE
    action_space = Discrete(3)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 70.0

    def reset(self, key: Array) -> FreewayState:
        periods, cars = _periods(uniform(key, (SIZE,))), jnp.uint32((ROWS > 0) & (ROWS < EDGE))
        return FreewayState(jnp.int32(EDGE), jnp.int32(_WAIT), cars, abs(periods), periods)

    def advance(
        self, state: FreewayState, action: Array, draws: Array
    ) -> tuple[FreewayState, Array, Array]:
        walks = (state.move_timer == 0) & ((action == _UP) | (action == _DOWN))
        y = jnp.minimum(state.y + walks * jnp.where(action == _UP, -1, 1), EDGE)
        crossed = y == 0
        periods = jnp.where(crossed, _periods(draws), state.periods)
        timers = jnp.where(crossed, abs(periods), state.timers)
        cars = jnp.where(timers == 0, _drive(state.cars, periods > 0), state.cars)
        hit = ((state.cars | cars) & cell(y, _COLUMN)).any()
        state = state.replace(
            y=jnp.where(crossed | hit, EDGE, y),
            move_timer=jnp.maximum(jnp.where(walks, _WAIT, state.move_timer) - 1, 0),
            cars=cars,
            timers=jnp.where(timers == 0, abs(periods), timers - 1),
            periods=periods,
        )
        return state, crossed, jnp.array(False)

    def observe(self, state: FreewayState) -> Array:
        planes, trail = np.arange(7), _drive(state.cars, state.periods < 0)
        rows = (
            cell(state.y, _COLUMN)[:, None] * (planes == 0)
            | state.cars[:, None] * (planes == 1)
            | trail[:, None] * (planes == 1 + abs(state.periods)[:, None])
        )
        return unpack(rows, SIZE)


def _periods(draws: Array) -> Array:
    """From −5 to 5, without 0."""
    tenth = jnp.int32(draws * 10)
    return tenth - 5 + (tenth >= 5)


def _drive(cars: Array, rightward: Array) -> Array:
    """One column on, and round the edge."""
    return jnp.where(rightward, cars << 1 | cars >> EDGE, cars >> 1 | cars << EDGE) & FULL_ROW
