"""What the games for two players share: the outcome of a move, and a board as text."""

from collections.abc import Iterable, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.env import Game, Outcome, State
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.trees import select

LETTERS = "abcdefghijklmnopqrs"


def zero_sum(player: Array, gain: Array, over: Array) -> Outcome:
    """`player` takes `gain` from the other."""
    gain = jnp.float32(gain)
    reward = jnp.where(jnp.arange(2) == player, gain, 0 - gain)
    return Outcome(reward, over, jnp.array(False), {"win": reward > 0, "loss": reward < 0})


class BoardGame(Game):
    """Nothing is hidden or drawn. The winner gets 1 and the loser −1.

    An illegal move loses and leaves the state as it was. The metrics `win` and `loss` are per
    player. A subclass's state has the `player` to move, and it defines `is_legal` and `move`.
    """

    perfect_information = True
    cheap_reset = True

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def is_legal(self, state: State, action: Array) -> Array:
        """For any integer."""
        raise NotImplementedError

    def move(self, state: State, action: Array) -> tuple[State, Array, Array]:
        """The next state, the mover's reward, and whether the game is over."""
        raise NotImplementedError

    def step(self, key: Array, state: State, action: Array) -> tuple[State, Outcome]:
        action = jnp.int32(action)
        legal = self.is_legal(state, action)
        after, gain, over = self.move(state, action)
        gain, over = settle((jnp.where(legal, jnp.float32(gain), -1), over | ~legal))
        return select(legal, after, state), zero_sum(state.player, gain, over)

    def current_player(self, state: State) -> Array:
        return state.player

    def owners(self, state: State) -> np.ndarray:
        """[row, column] on the host: the player on each cell, or −1."""
        mine, theirs = np.moveaxis(np.asarray(self.observe(state))[..., :2], -1, 0)
        return np.select([mine, theirs], [int(state.player), 1 - int(state.player)], -1)


def marks(owners: np.ndarray) -> np.ndarray:
    """`x` for player 0 and `o` for player 1."""
    return np.array(list("xo."))[owners]


def grid_text(cells: np.ndarray, rows: Iterable[object], columns: Sequence[str]) -> str:
    """Characters, [row, column], under the columns' names and beside the rows'."""
    lines = zip(["", *rows], [columns[: cells.shape[1]], *cells], strict=True)
    return "\n".join(f"{name!s:>2} {' '.join(line)}" for name, line in lines)


def cell_name(cell: int, size: int, letters: str = LETTERS) -> str:
    """The column's letter and the row's number, for cells counted along the rows."""
    return f"{letters[cell % size]}{cell // size + 1}"
