"""Sokoban, with Boxoban's rewards."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.formats.puzzles import MAX_LEVEL, read_levels
from jaxrl_envs.combinatorial.grid import MOVES, lookup, offset, only
from jaxrl_envs.combinatorial.problem import FileProblem
from jaxrl_envs.core.bits import four_planes
from jaxrl_envs.core.canvas import BLUE, GREEN, INK, ORANGE, Tiles
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import below, bits, derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Discrete

_WALL, _TARGET, _BOX = 1, 2, 4
_ROW = 1 << 8  # The generator numbers a cell as row × this + column.
_NEVER = 2**20


class SokobanInstance(struct.PyTreeNode):
    """`walls`, `targets` and `boxes` are flags, [rows, columns]. `player` is a row and a column."""

    walls: Array
    targets: Array
    boxes: Array
    player: Array


class SokobanState(struct.PyTreeNode):
    """`cells` has bits for a wall, a target and a box. `loose` counts the boxes off a target."""

    cells: Array
    player: Array
    loose: Array
    time: Array


class Sokoban(FileProblem):
    """Actions move up, right, down and left, and push one box. An illegal one stays in place.

    A step costs 0.1. A box earns 1 on reaching a target and costs 1 on leaving it, and the last
    one also earns 10. A random level is made by pulling the boxes off their targets, so it can be
    solved in time. A file is in Boxoban's format. The observation's planes are the walls, the
    targets, the boxes and the player.
    """

    num_rows: int = setting(10, "With the outer walls.", at_least=3, at_most=MAX_LEVEL)
    num_columns: int = setting(10, "With the outer walls.", at_least=3, at_most=MAX_LEVEL)
    num_boxes: int = setting(4, "In a random level.", at_least=1, at_most=64)
    max_steps: int = setting(120, "The time limit.", at_least=1)
    action_space = Discrete(4)

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (self.num_rows, self.num_columns, 4), "bool")

    @property
    def score_range(self) -> tuple[float, float]:
        return -0.1 * self.max_steps, 10 + self.num_boxes / 2

    def validate(self) -> None:
        super().validate()
        rows, columns = self.num_rows - 2, self.num_columns - 2
        if not self.file and (columns < 3 or 3 * self.num_boxes > rows * columns):
            raise InputError(
                "A random level needs 5 columns, and 3 cells inside its walls for each box."
            )

    def draw(self, key: Array) -> SokobanInstance:
        return self.scramble(key)[0]

    def scramble(self, key: Array) -> tuple[SokobanInstance, Array]:
        """A level, and moves that solve it. Any that are −1 are to be skipped.

        The player walks backwards through rock, which becomes floor. It seeks the boxes that are
        on a target, and pulls them.
        """
        width, (targets, player) = self.num_columns, self._solved(derive(key, 0))

        def retreat(carry: tuple[Array, ...], luck: Array) -> tuple[Any, Array]:
            boxes, player, heading = carry
            idle = _among(boxes, targets)
            move = settle(self._wander(boxes, idle, player, heading, luck))
            stride = (move == 1) * 1 - (move == 3) + _ROW * ((move == 2) * 1 - (move == 0))
            pulled = (move >= 0) & (boxes == player - stride) & (idle | (luck >> 24 < 192))
            boxes, player = boxes + pulled * stride, player + stride
            return (boxes, player, move), jnp.concatenate([boxes, player[None], move[None]])

        luck = bits(derive(key, 1), (min(self.max_steps, 12 * self.num_boxes),))
        history = jax.lax.scan(retreat, (targets, player, jnp.int32(1)), luck)[1]
        boxes, players, moves = history[:, :-2], history[:, -2], history[:, -1]
        # The last moment at which the most boxes are off a target.
        loose, time = (~_among(boxes, targets)).sum(1), jnp.arange(len(luck))
        end = (loose * len(luck) + time).argmax()

        def flags(cells: Array) -> Array:
            flat = jnp.zeros(self.num_rows * width, bool)
            return flat.at[cells // _ROW * width + cells % _ROW].set(True).reshape(-1, width)

        floor = flags(jnp.concatenate([targets, player[None], players]))
        start = jnp.stack(jnp.divmod(players[end], _ROW))
        level = SokobanInstance(~floor, flags(targets), flags(boxes[end]), start)
        return level, jnp.where((time <= end) & (moves >= 0), (moves + 2) % 4, -1)[::-1]

    def read(self, path: Path) -> dict[str, Any]:
        arrays: Any = read_levels(path)
        levels = SokobanInstance(*arrays)
        sizes = dict(zip(["num_rows", "num_columns"], levels.walls.shape[1:], strict=True))
        return {**sizes, "instances": levels}

    def reset_to(self, key: Array, instance: SokobanInstance) -> SokobanState:
        shape = self.num_rows, self.num_columns
        self.check_shapes(instance, walls=shape, targets=shape, boxes=shape, player=(2,))
        cells = jnp.uint8(
            _WALL * instance.walls + _TARGET * instance.targets + _BOX * instance.boxes
        )
        player = jnp.asarray(instance.player, jnp.int32)
        return SokobanState(cells, player, (cells == _BOX).sum(), jnp.int32(0))

    def step(self, key: Array, state: SokobanState, action: Array) -> tuple[SokobanState, Outcome]:
        near, far = (state.player + k * offset(action) for k in (1, 2))
        first, second = (lookup(state.cells, cell, _WALL) for cell in (near, far))
        moves = _passable(first, second)
        pushes = moves & (first & _BOX != 0)
        gain = pushes * (jnp.int32(second & _TARGET != 0) - (first & _TARGET != 0))
        changed = pushes & (only(near, state.cells.shape) | only(far, state.cells.shape))
        state = SokobanState(
            jnp.where(changed, state.cells ^ _BOX, state.cells),
            jnp.where(moves, near, state.player),
            state.loose - gain,
            state.time + 1,
        )
        solved, late = state.loose == 0, state.time >= self.max_steps
        return state, Outcome(gain + 10.0 * solved - 0.1, solved, late, {"solved": solved})

    def observe(self, state: SokobanState) -> Array:
        planes = (state.cells & kind != 0 for kind in (_WALL, _TARGET, _BOX))
        return four_planes(*planes, only(state.player, state.cells.shape))

    def action_mask(self, state: SokobanState) -> Array:
        legal = _passable(*(lookup(state.cells, state.player + k * MOVES, _WALL) for k in (1, 2)))
        return legal | ~legal.any()

    def render(self, state: SokobanState) -> np.ndarray:
        tiles, cells = Tiles(self.num_rows, self.num_columns), np.asarray(state.cells)
        tiles.squares(cells & _WALL, INK)
        tiles.squares(cells == _BOX, ORANGE, 0.8)
        tiles.squares(cells == _BOX | _TARGET, GREEN, 0.8)
        for cell in np.argwhere(cells == _TARGET):
            tiles.piece(cell, 3, GREEN, 0.2)
        tiles.piece(state.player, 0, BLUE)
        return tiles.pixels()

    def _solved(self, key: Array) -> tuple[Array, Array]:
        """The targets, and a player who can pull the first one to the right."""
        rows, columns = self.num_rows - 2, self.num_columns - 2
        row, column = below(derive(key, 0), (2,), jnp.array([rows, columns - 2]))
        first, cells = row * columns + column, jnp.arange(rows * columns)
        luck = jnp.where(
            (cells >= first) & (cells <= first + 2), 0, bits(derive(key, 1), cells.shape) | 1
        )

        def take(luck: Array, _: None) -> tuple[Array, Array]:
            return jnp.where(cells == luck.argmax(), 0, luck), luck.argmax()

        chosen = jnp.append(first, jax.lax.scan(take, luck, length=self.num_boxes - 1)[1])
        targets = (chosen // columns + 1) * _ROW + chosen % columns + 1
        return targets, targets[0] + 1

    def _wander(
        self, boxes: Array, idle: Array, player: Array, heading: Array, luck: Array
    ) -> Array:
        """A random free move, or else −1. It favours pulls, `idle` boxes and going straight."""
        strides, moves = MOVES @ np.array([_ROW, 1], np.int32), jnp.arange(4)
        ahead, behind = player + strides[:, None], player - strides[:, None]
        away = abs((ahead >> 8) - (boxes >> 8)) + abs((ahead & 255) - (boxes & 255))
        appeal = jnp.where(idle, 200 * (boxes == behind) - 25 * away, -_NEVER)
        appeal = jnp.where(away == 0, _NEVER, appeal).max(1)
        row, column = ahead[:, 0] >> 8, ahead[:, 0] & 255
        inside = (
            (row > 0) & (row < self.num_rows - 1) & (column > 0) & (column < self.num_columns - 1)
        )
        wish = appeal + jnp.int32(luck >> jnp.uint32(6 * moves) & 63) + 30 * (moves == heading)
        # The move rides in the low bits, as an argmax is several times slower.
        best = jnp.where(inside & (appeal < _NEVER), (wish + _NEVER) * 4 + moves, -1).max()
        return jnp.where(best < 0, -1, best & 3)


def _passable(first: Array, second: Array) -> Array:
    return (first & _WALL == 0) & ((first & _BOX == 0) | (second & (_WALL | _BOX) == 0))


def _among(cells: Array, others: Array) -> Array:
    return (cells[..., None] == others).any(-1)
