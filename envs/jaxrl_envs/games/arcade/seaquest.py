"""Seaquest: rescue divers, shoot enemies, and surface before the oxygen runs out."""

from typing import Self

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import bit, union
from jaxrl_envs.core.canvas import BLUE, GREEN, GREY, INK, ORANGE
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

_LEFT, _UP, _RIGHT, _DOWN, _FIRE = range(1, 6)
_OXYGEN, _FULL_BOAT = 200, 6
_RELOAD, _ENEMY_RELOAD, _DIVER_PERIOD, _DIVER_SPAWN = 5, 10, 5, 30
# No more can be alive. At the top level an enemy comes every frame, and crosses in 30.
_ENEMIES, _DIVERS, _SHOTS = 32, 2, 2


class Swimmers(struct.PyTreeNode):
    """Things that cross the grid, newest first. Each field is [capacity].

    Attributes:
        place: the bit of its column, or 0 once it is gone.
        timer, reload: frames until it moves, and until it fires. Only submarines have a `reload`
            of 0 or more.
    """

    place: Array
    row: Array
    rightward: Array
    timer: Array
    reload: Array

    @classmethod
    def none(cls, capacity: int) -> Self:
        zeros = jnp.zeros(capacity, jnp.int32)
        return cls(jnp.uint32(zeros), zeros, zeros != 0, zeros, zeros)

    def add(self, happens: Array, *fields: Array | int) -> Self:
        def push(queue: Array, new: Array) -> Array:
            return jnp.where(happens, jnp.append(jnp.asarray(new, queue.dtype), queue[:-1]), queue)

        return jax.tree.map(push, self, jax.tree.unflatten(jax.tree.structure(self), fields))

    def at(self, row: Array, place: Array) -> Array:
        return (self.row == row) & ((self.place & place) != 0)

    def without(self, gone: Array) -> Self:
        return self.replace(place=self.place * ~gone)

    def swim(self, period: Array | int) -> Self:
        due = self.timer == 0
        place = jnp.where(due, sideways(self.place, self.rightward), self.place)
        return self.replace(place=place, timer=jnp.where(due, period, self.timer - 1))

    def by_row(self, words: Array) -> Array:
        """The union of `words`, [capacity], in each row."""
        return union(jnp.where(self.row == ROWS[:, None], words, 0))

    @property
    def trail(self) -> Array:
        return sideways(self.place, ~self.rightward)


class SeaquestState(ArcadeState):
    """`torpedoes` is [rows]: the enemies' leftward shots, and from bit 10 their rightward ones.

    Attributes:
        rescued: the divers on board. As in MinAtar, it is −1 after six were delivered.
    """

    x: Array
    y: Array
    rightward: Array
    oxygen: Array
    rescued: Array
    surfaced: Array
    level: Array
    enemies: Swimmers
    divers: Swimmers
    shots: Swimmers
    torpedoes: Array
    enemy_timer: Array
    diver_timer: Array
    shot_timer: Array


class Seaquest(ArcadeGame):
    """Actions 1 to 4 move left, up, right and down, and 5 fires. An enemy pays 1.

    Surfacing costs a diver and refills the oxygen; with six, it pays up to 10 for the oxygen left.
    The episode ends at a hit, without oxygen, or on surfacing with no diver. The observation is
    [row, column, (bow, stern, shot, trail, torpedo, fish, submarine, oxygen, rescued, diver)].
    """

    ramping: bool = setting(True, "After each surfacing, enemies come more often or move faster.")

    colors = (BLUE, "#56b4e9", INK, GREY, "#d55e00", ORANGE, "#882255", "#f0e442", GREEN, GREEN)
    draws = 5
    action_space = Discrete(6)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 100.0

    def reset(self, key: Array) -> SeaquestState:
        return SeaquestState(
            x=jnp.int32(5),
            y=jnp.int32(0),
            rightward=jnp.array(False),
            oxygen=jnp.int32(_OXYGEN),
            rescued=jnp.int32(0),
            surfaced=jnp.array(True),
            level=jnp.int32(0),
            enemies=Swimmers.none(_ENEMIES),
            divers=Swimmers.none(_DIVERS),
            shots=Swimmers.none(_SHOTS),
            torpedoes=jnp.zeros(SIZE, jnp.uint32),
            enemy_timer=jnp.int32(20),
            diver_timer=jnp.int32(_DIVER_SPAWN),
            shot_timer=jnp.int32(0),
        )

    def advance(
        self, state: SeaquestState, action: Array, draws: Array
    ) -> tuple[SeaquestState, Array, Array]:
        state = _rescue(_steer(_spawn(state, draws), action))
        state, kills, hit = _fight(state)
        arrives = (state.y == 0) & ~state.surfaced
        delivers, full = arrives & (state.rescued != 0), arrives & (state.rescued == _FULL_BOAT)
        reward = kills + full * (state.oxygen * 10 // _OXYGEN)
        over = hit | (state.oxygen <= 0) | (arrives & ~delivers)
        state = state.replace(
            oxygen=jnp.where(delivers, _OXYGEN, state.oxygen - (state.y > 0)),
            rescued=jnp.where(full, 0, state.rescued) - delivers,
            surfaced=(state.y == 0) & (state.surfaced | delivers),
            level=state.level + (delivers & self.ramping),
        )
        return state, reward, over

    def observe(self, state: SeaquestState) -> Array:
        enemies, divers, bow = state.enemies, state.divers, cell(state.y, state.x)
        # Planes ride in one word, ten bits apart, so that the enemies are gathered once.
        place = jnp.where(enemies.reload < 0, enemies.place, enemies.place << SIZE)
        foes = enemies.by_row(place | enemies.trail << 2 * SIZE)
        friends = divers.by_row(divers.place | divers.trail << 2 * SIZE)
        oxygen = bit(jnp.maximum(state.oxygen, 0) * 10 // _OXYGEN) - 1
        rescued = bit(EDGE) - bit(EDGE - jnp.maximum(state.rescued, 0))
        return picture(
            [
                bow,
                sideways(bow, ~state.rightward),
                state.shots.by_row(state.shots.place),
                (foes | friends) >> 2 * SIZE,
                state.torpedoes | state.torpedoes >> SIZE,
                foes,
                foes >> SIZE,
                oxygen * (ROWS == EDGE),
                rescued * (ROWS == EDGE),
                friends,
            ]
        )


def _enemy_period(state: SeaquestState) -> Array:
    return jnp.maximum(5 - state.level // 2, 2)


def _spawn(state: SeaquestState, draws: Array) -> SeaquestState:
    def entrance(side: Array, depth: Array) -> tuple[Array, Array, Array]:
        return bit(jnp.where(side < 1 / 2, 0, EDGE)), 1 + jnp.int32(depth * 8), side < 1 / 2

    enemies, enemy_due, diver_due = state.enemies, state.enemy_timer == 0, state.diver_timer == 0
    place, row, rightward = entrance(draws[0], draws[2])
    oncoming = (
        (enemies.place != 0) & (enemies.row == row) & (enemies.rightward != rightward)
    ).any()
    reload, period = jnp.where(draws[1] < 1 / 3, _ENEMY_RELOAD, -1), _enemy_period(state)
    return state.replace(
        enemies=enemies.add(enemy_due & ~oncoming, place, row, rightward, period, reload),
        divers=state.divers.add(diver_due, *entrance(draws[3], draws[4]), _DIVER_PERIOD, -1),
        enemy_timer=jnp.where(enemy_due, jnp.maximum(20 - state.level, 1), state.enemy_timer) - 1,
        diver_timer=jnp.where(diver_due, _DIVER_SPAWN, state.diver_timer) - 1,
    )


def _steer(state: SeaquestState, action: Array) -> SeaquestState:
    fires = (action == _FIRE) & (state.shot_timer == 0)
    return state.replace(
        x=jnp.clip(state.x + (action == _RIGHT) - (action == _LEFT), 0, EDGE),
        y=jnp.clip(state.y + (action == _DOWN) - (action == _UP), 0, 8),
        rightward=(state.rightward | (action == _RIGHT)) & (action != _LEFT),
        shots=state.shots.add(fires, bit(state.x), state.y, state.rightward, 0, -1).swim(0),
        shot_timer=jnp.maximum(jnp.where(fires, _RELOAD, state.shot_timer) - 1, 0),
    )


def _rescue(state: SeaquestState) -> SeaquestState:
    divers = state.divers.swim(_DIVER_PERIOD)
    met = state.divers.at(state.y, bit(state.x)) | divers.at(state.y, bit(state.x))
    # With room for one only, the newer diver boards.
    boards = met & (state.rescued + 1 + met[0] * jnp.arange(_DIVERS) <= _FULL_BOAT)
    return state.replace(divers=divers.without(boards), rescued=state.rescued + boards.sum())


def _fight(state: SeaquestState) -> tuple[SeaquestState, Array, Array]:
    """Also the enemies shot, and whether the player was hit."""
    enemies, shots, player = state.enemies, state.shots, (state.y, bit(state.x))
    armed = enemies.reload >= 0
    # Of enemies that share a cell, a shot takes the oldest fish. Of those that swim into it, the
    # newest submarine.
    rank = jnp.arange(_ENEMIES) + _ENEMIES * ~armed
    struck, spent = _shoot(enemies, shots, -rank, jnp.array(True))
    enemies, shots = enemies.without(struck), shots.without(spent)
    moved = enemies.swim(_enemy_period(state))
    rammed = moved.at(*player)
    met, used = _shoot(moved, shots, rank, (enemies.timer == 0) & ~rammed)

    launched = moved.place * (moved.reload == 0)
    torpedoes = state.torpedoes | moved.by_row(
        jnp.where(moved.rightward, launched << SIZE, launched)
    )
    flown = (torpedoes >> 1 & 0x1FF) | (torpedoes << 1 & 0x3FE << SIZE)
    paths = torpedoes | flown
    hit = (rammed | enemies.at(*player)).any() | (
        (paths | paths >> SIZE) & cell(state.y, state.x)
    ).any()
    reload = jnp.where(moved.reload == 0, _ENEMY_RELOAD, moved.reload - armed)
    state = state.replace(
        enemies=moved.without(met).replace(reload=reload),
        shots=shots.without(used),
        torpedoes=flown,
    )
    return state, (spent | used).sum(), hit


def _shoot(enemies: Swimmers, shots: Swimmers, rank: Array, exposed: Array) -> tuple[Array, Array]:
    """Each shot takes the enemy of lowest rank in its cell. Which enemies go, and which shots."""
    ranks = jnp.where(exposed & enemies.at(shots.row[:, None], shots.place[:, None]), rank, 1000)
    lowest = ranks.min(-1)
    return (rank == lowest[0]) | (rank == lowest[1]), lowest < 1000
