"""Asterix: collect gold and dodge enemies, which cross in lanes."""

import jax.numpy as jnp
from jax import Array

from jaxrl_envs.core.bits import bit
from jaxrl_envs.core.canvas import BLUE, GREY, INK, ORANGE
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.settings import setting
from jaxrl_envs.games.arcade.base import EDGE, ROWS, ArcadeGame, ArcadeState, cell, picture
from jaxrl_envs.spaces import Discrete

_LEFT, _UP, _RIGHT, _DOWN = 1, 2, 3, 4
_FRAMES_PER_LEVEL = 102
# The lowest bit of each lane's four.
_LANES = 0x11111111


class AsterixState(ArcadeState):
    """Rows 1 to 8 are lanes with at most one entity each. A word has four bits for every lane.

    Attributes:
        travelled: the columns that each entity has come from its edge.
        present, rightward, gold: a lane's lowest bit.
    """

    x: Array
    y: Array
    travelled: Array
    present: Array
    rightward: Array
    gold: Array
    spawn_timer: Array
    move_timer: Array

    def columns(self) -> Array:
        rightward, from_right = self.rightward * 15, EDGE * jnp.uint32(_LANES) - self.travelled
        return (self.travelled & rightward) | (from_right & ~rightward)


class Asterix(ArcadeGame):
    """Actions 1 to 4 move left, up, right and down. Gold pays 1, and an enemy ends the episode.

    The observation is [row, column, (player, enemy, trail, gold)].
    """

    ramping: bool = setting(True, "Every 102 frames, entities come more often or move faster.")

    cheap_reset = True
    colors, draws = (BLUE, INK, GREY, ORANGE), 3
    action_space = Discrete(5)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 50.0

    def reset(self, key: Array) -> AsterixState:
        middle, none = jnp.int32(5), jnp.uint32(0)
        return AsterixState(middle, middle, none, none, none, none, jnp.int32(10), jnp.int32(5))

    def advance(
        self, state: AsterixState, action: Array, draws: Array
    ) -> tuple[AsterixState, Array, Array]:
        spawns, moves = state.spawn_timer == 0, state.move_timer == 0
        free = state.present ^ _LANES
        # Multiplying by ones leaves in each lane the number of free ones up to it.
        wanted = jnp.uint32(draws[2] * jnp.bitwise_count(free)) + 1
        new = settle((free & _equal(free * _LANES, wanted)) * spawns)
        rightward, gold = settle((draws[0] < 1 / 2, draws[1] < 1 / 3))
        level = self.ramping * (state.time // _FRAMES_PER_LEVEL)
        state = state.replace(
            x=jnp.clip(state.x + (action == _RIGHT) - (action == _LEFT), 0, EDGE),
            y=jnp.clip(state.y + (action == _DOWN) - (action == _UP), 1, 8),
            present=state.present | new,
            rightward=(state.rightward & ~new) | new * rightward,
            gold=(state.gold & ~new) | new * gold,
            spawn_timer=jnp.where(spawns, jnp.maximum(10 - level, 1), state.spawn_timer) - 1,
            move_timer=jnp.where(moves, jnp.maximum(5 - level // 2, 1), state.move_timer) - 1,
        )

        lane = bit(4 * (state.y - 1))
        met = lane & state.present & _equal(state.columns(), state.x)
        present = state.present & ~(met & state.gold) & ~(_equal(state.travelled, EDGE) * moves)
        state = state.replace(travelled=(state.travelled + present * moves) & present * 15)
        met = settle(met | lane & present & _equal(state.columns(), state.x))
        present &= ~(met & state.gold)
        state = state.replace(present=present, travelled=state.travelled & present * 15)
        return state, (met & state.gold) != 0, (met & ~state.gold) != 0

    def observe(self, state: AsterixState) -> Array:
        def by_row(word: Array) -> Array:
            return word >> (4 * (ROWS - 1)).astype("uint32") & 15

        entity = by_row(state.present) << by_row(state.columns())
        trail = jnp.where(by_row(state.rightward), entity >> 1, entity << 1)
        gold = entity * by_row(state.gold)
        return picture([cell(state.y, state.x), entity ^ gold, trail, gold])


def _equal(word: Array, value: Array | int) -> Array:
    """The lanes whose four bits are `value`."""
    differs = word ^ jnp.uint32(value) * _LANES
    return ~(differs | differs >> 1 | differs >> 2 | differs >> 3) & _LANES
