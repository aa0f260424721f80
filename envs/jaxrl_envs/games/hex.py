"""Hex. Every stone carries its group's label, so a move merges groups without a search."""

import functools

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import four_planes
from jaxrl_envs.core.canvas import BLUE, ORANGE, Canvas
from jaxrl_envs.core.settings import setting
from jaxrl_envs.games.board import LETTERS, BoardGame, cell_name, grid_text, marks
from jaxrl_envs.spaces import Box, Discrete

_NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))
# The labels of groups that touch their player's two edges. Others start at 3.
_NEAR, _FAR = 1, 2


class HexState(struct.PyTreeNode):
    """`labels` is [cells]: positive for the mover's groups, negative for the other's, or 0."""

    labels: Array
    first_move: Array
    time: Array

    @property
    def player(self) -> Array:
        return self.time % 2


class Hex(BoardGame):
    """Player 0 joins the top and bottom rows, and player 1 the left and right columns.

    An action is a cell, counted along the rows. The observation is
    [row, column, (the mover's stone, the other's, the mover is player 1, it may swap)].
    """

    size: int = setting(11, "Cells along a side.", at_least=2, at_most=19)
    swap: bool = setting(
        False, "A last action lets player 1 take over the first stone, mirrored, as its move."
    )

    @property
    def max_steps(self) -> int:
        return self.size**2 + self.swap

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (self.size, self.size, 4), "bool")

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.size**2 + self.swap)

    def reset(self, key: Array) -> HexState:
        labels = jnp.zeros(self.size**2, np.min_scalar_type(-(self.size**2) - 3))
        return HexState(labels, jnp.int32(0), jnp.int32(0))

    def is_legal(self, state: HexState, action: Array) -> Array:
        empty = (action >= 0) & (action < self.size**2) & (self._label(state, action) == 0)
        return empty | ((action == self.size**2) & self._may_swap(state))

    def move(self, state: HexState, action: Array) -> tuple[HexState, Array, Array]:
        size, dtype = self.size, state.labels.dtype
        swaps = self.swap & (action == size**2)
        cell = jnp.where(swaps, state.first_move % size * size + state.first_move // size, action)
        row, column = jnp.divmod(cell, size)
        along = jnp.where(state.player == 0, row, column)
        own = jnp.where(along == 0, _NEAR, jnp.where(along == size - 1, _FAR, cell + 3))

        joined = [own := own.astype(dtype)]
        for down, right in _NEIGHBOURS:
            inside = (jnp.uint32(row + down) < size) & (jnp.uint32(column + right) < size)
            label = self._label(state, cell + down * size + right)
            joined.append(jnp.where(inside & (label > 0), label, own))

        def among(labels: Array | int) -> Array:
            return functools.reduce(jnp.logical_or, (label == labels for label in joined))

        merged = among(state.labels) | (jnp.arange(size**2) == cell)
        labels = jnp.where(merged, functools.reduce(jnp.minimum, joined), state.labels * ~swaps)
        won = among(_NEAR) & among(_FAR)
        first_move = jnp.where(state.time == 0, action, state.first_move)
        return HexState(-labels, first_move, state.time + 1), won, won

    def observe(self, state: HexState) -> Array:
        planes = four_planes(
            state.labels > 0, state.labels < 0, state.player == 1, self._may_swap(state)
        )
        return planes.reshape(self.size, self.size, 4)

    def action_mask(self, state: HexState) -> Array:
        empty = state.labels == 0
        return jnp.append(empty, self._may_swap(state)) if self.swap else empty

    def action_name(self, state: HexState, action: int) -> str:
        return "swap" if action == self.size**2 else cell_name(action, self.size)

    def text(self, state: HexState) -> str:
        lines = grid_text(marks(self.owners(state)), range(1, self.size + 1), LETTERS).split("\n")
        slanted = "\n".join(" " * i + line for i, line in enumerate(lines))
        return f"{slanted}\nx joins top and bottom, and o left and right."

    def render(self, state: HexState) -> np.ndarray:
        def place(row: float, column: float) -> tuple[float, float]:
            return column + row / 2, -row * 3**0.5 / 2

        near, far = -0.85, self.size - 0.15
        canvas = Canvas((-1.6, 1.5 * far + 0.3), (place(far, 0)[1] - 0.3, 1.05), width=480)
        for edge in (near, far):
            canvas.line([place(edge, near), place(edge, far)], 0.14, BLUE)
            canvas.line([place(near, edge), place(far, edge)], 0.14, ORANGE)
        for (row, column), owner in np.ndenumerate(self.owners(state)):
            canvas.polygon(place(row, column), 0.54, 6, 30, (BLUE, ORANGE, "#e4e4e4")[owner])
        return canvas.pixels()

    def _may_swap(self, state: HexState) -> Array:
        return self.swap & (state.time == 1)

    def _label(self, state: HexState, cell: Array) -> Array:
        return state.labels.at[cell].get(mode="clip", wrap_negative_indices=False)
