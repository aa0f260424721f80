"""Go. A set of points is a word for each row, with bit i for column i."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import bit, union, unpack
from jaxrl_envs.core.canvas import INK, Canvas
from jaxrl_envs.core.settings import setting
from jaxrl_envs.games.bitboard import fingerprint
from jaxrl_envs.games.board import BoardGame, cell_name, grid_text, marks
from jaxrl_envs.spaces import Box, Discrete

_LETTERS = "abcdefghjklmnopqrst"


def around(points: Array) -> Array:
    """The neighbours of [..., rows]. Some may lie past the last column."""
    padded = jnp.pad(points, [(0, 0)] * (points.ndim - 1) + [(1, 1)])
    return points << 1 | points >> 1 | padded[..., 2:] | padded[..., :-2]


def flood(seeds: Array, within: Array) -> Array:
    """The connected parts of `within` that hold a seed."""

    def grow(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        reached = carry[0] | (around(carry[0]) & within)
        # The carry of an addition runs along a row to the end of its stretch.
        reached |= ((within + reached) ^ within) & within
        return reached, (reached != carry[0]).any()

    seeds &= within
    return jax.lax.while_loop(lambda carry: carry[1], grow, (seeds, seeds.any()))[0]


def count(points: Array) -> Array:
    return jax.lax.population_count(points).sum(-1, dtype=jnp.int32)


class Position(struct.PyTreeNode):
    """The stones of the player to move and of the other.

    Attributes:
        atari: the stones of groups with one liberty. Keeping them spares a search of every group.
        ko: the point that may not be retaken now.
    """

    mine: Array
    theirs: Array
    atari: Array
    ko: Array

    @property
    def empty(self) -> Array:
        return ~(self.mine | self.theirs) & ((1 << len(self.mine)) - 1)

    def legal(self) -> Array:
        """Where a stone has a liberty, joins a group that keeps one, or captures."""
        breath = self.empty | (self.mine & ~self.atari) | (self.theirs & self.atari)
        return self.empty & ~self.ko & around(breath)

    def play(self, row: Array, column: Array) -> "Position":
        """The position for the other player. A row past the board passes."""
        rows = jnp.arange(len(self.mine))
        offsets = np.array([(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]).T[..., None]
        points = jnp.where(rows == row + offsets[0], bit(column + offsets[1]), 0) * (
            row < len(rows)
        )
        stone, mine = points[0], self.mine | points[0]
        groups = flood(points, jnp.where(np.arange(5)[:, None] == 0, mine, self.theirs))
        changed = union(groups, 0)
        captured = changed & self.theirs & self.atari
        empty = (self.empty & ~stone) | captured

        # A group in atari beside a captured stone gains a second liberty.
        relieved = flood(around(captured), self.mine & self.atari)
        in_atari = count(around(groups) & empty) == 1
        atari = (self.atari & ~changed & ~relieved) | union(groups * in_atari[:, None], 0)
        ko = (count(captured) == 1) & ~(around(stone) & (self.empty | self.mine)).any()
        return Position(self.theirs & ~captured, mine, atari & ~captured, captured * ko)

    def lead(self, wanted: Array) -> Array:
        """The mover's area minus the other's. Unless `wanted`, it skips the search."""
        stones = jnp.stack([self.mine, self.theirs])
        area = count(stones | flood(around(stones) * wanted, self.empty))
        return area[0] - area[1]


class GoState(struct.PyTreeNode):
    """`boards` is [rows, planes], and `seen` is [2, max_steps]: the hash after every move."""

    position: Position
    boards: Array
    seen: Array
    passed: Array
    time: Array

    @property
    def player(self) -> Array:
        return self.time % 2


class Go(BoardGame):
    """Black starts. An action is a point, counted along the rows from the bottom, or last a pass.

    Suicide and retaking a ko at once are illegal. Any longer cycle that repeats a board ends the
    game in a draw. After two passes in a row, or 2 × size² moves, the score is by area (Tromp and
    Taylor's): stones, and empty points that reach one colour only. No stone is removed as dead.

    The observation is [row, column, planes]: the mover's stones and the other's on each of the
    last boards, newest first, and whether the mover is white.
    """

    size: int = setting(9, "Points along a side.", at_least=2, at_most=19)
    komi: float = setting(7.5, "Added to white's area.")
    history: int = setting(8, "Boards in the observation.", at_least=1, at_most=32)

    cheap_reset = False

    @property
    def max_steps(self) -> int:
        return 2 * self.size**2

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (self.size, self.size, 2 * self.history + 1), "bool")

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.size**2 + 1)

    def reset(self, key: Array) -> GoState:
        position = Position(*jnp.zeros((4, self.size), jnp.uint32))
        boards = jnp.zeros((self.size, 2 * self.history + 1), jnp.uint32)
        seen = jnp.zeros((2, self.max_steps), jnp.uint32)
        return GoState(position, boards, seen, jnp.array(False), jnp.int32(0))

    def is_legal(self, state: GoState, action: Array) -> Array:
        row, column = jnp.divmod(action, self.size)
        point = jnp.where(jnp.arange(self.size) == row, bit(column), 0)
        return (action == self.size**2) | (point & state.position.legal()).any()

    def move(self, state: GoState, action: Array) -> tuple[GoState, Array, Array]:
        passes, time, white = action == self.size**2, state.time + 1, state.player == 1
        position = state.position.play(*jnp.divmod(action, self.size))
        stones = jnp.stack([position.mine, position.theirs], -1)
        board = fingerprint(jnp.where(white, stones, stones[:, ::-1]))
        repeats = ~passes & ((state.seen[0] == board[0]) & (state.seen[1] == board[1])).any()
        scored = ((passes & state.passed) | (time >= self.max_steps)) & ~repeats
        lead = jnp.where(white, self.komi, -self.komi) - position.lead(scored)

        older = state.boards[:, np.arange(2 * self.history - 2) ^ 1]
        boards = jnp.concatenate([stones, older, ~state.boards[:, -1:]], -1)
        seen = jnp.where(jnp.arange(self.max_steps) == state.time, board[:, None], state.seen)
        gain = jnp.where(scored, jnp.sign(lead), 0)
        return GoState(position, boards, seen, passes, time), gain, scored | repeats

    def observe(self, state: GoState) -> Array:
        return unpack(state.boards, self.size)

    def action_mask(self, state: GoState) -> Array:
        return jnp.append(unpack(state.position.legal(), self.size), True)

    def action_name(self, state: GoState, action: int) -> str:
        return "pass" if action == self.size**2 else cell_name(action, self.size, _LETTERS)

    def text(self, state: GoState) -> str:
        board = grid_text(marks(self.owners(state))[::-1], range(self.size, 0, -1), _LETTERS)
        if not state.passed:
            return board
        lead = int(state.position.lead(jnp.array(True))) * (1 - 2 * int(state.player))
        return f"{board}\nAfter this pass, x leads by {lead - self.komi:g} with komi."

    def render(self, state: GoState) -> np.ndarray:
        last = self.size - 1
        canvas = Canvas((-0.7, last + 0.7), (-0.7, last + 0.7), 400, background="#dcb35c")
        for i in range(self.size):
            canvas.line([(i, 0), (i, last)], 0.03, INK)
            canvas.line([(0, i), (last, i)], 0.03, INK)
        for (row, column), owner in np.ndenumerate(self.owners(state)):
            if owner >= 0:
                canvas.disc((column, row), 0.47, (INK, "white")[owner])
        return canvas.pixels()
