"""Chess as an environment: the draws that need a history, and the observation."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import INK, Canvas
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.settings import setting
from jaxrl_envs.games.bitboard import Bits
from jaxrl_envs.games.board import LETTERS, BoardGame, grid_text
from jaxrl_envs.games.chess import moves, notation, rules
from jaxrl_envs.games.chess.rules import Options, Position
from jaxrl_envs.spaces import Box, Dict, Discrete

_FIFTY_MOVES = 100
_PER_BOARD, _OTHERS = 13, 6
_ALL = Bits.of(2**64 - 1)
_ROOK_HOMES = Bits.of([1 << square for square in (0, 56, 7, 63)])
_GLYPHS = dict(zip("pnbrqk", zip("♟♞♝♜♛♚", "♙♘♗♖♕♔", strict=True), strict=True))


class ChessState(struct.PyTreeNode):
    """A game so far.

    Attributes:
        planes: [planes] of the observation.
        seen: [2, 100]; the hash of the position at each value of `clock`.
        clock: the plies since a capture or a pawn's move.
        ply: counted from the start of the game, and `time` from that of the episode.
    """

    position: Position
    options: Options
    planes: Bits
    seen: Array
    clock: Array
    ply: Array
    time: Array

    @property
    def player(self) -> Array:
        return self.ply % 2


class Chess(BoardGame):
    """Player 0 is white. Actions are OpenSpiel's 4,674, with the ranks mirrored for black.

    Stalemate, too little material, a third repetition and fifty moves draw at once, with no claim.

    The observation's `board` is [file, rank from the mover's side, planes]. For each of the last
    positions, newest first, it has the mover's six pieces from pawn to king, the other's, and
    whether that position had occurred before. Then come the mover's rights to castle long and
    short, the other's, the en passant square, and whether the mover is black. `clocks` holds the
    plies since a capture or a pawn's move over 100, and all plies over 512.
    """

    history: int = setting(8, "Positions in the observation.", at_least=1, at_most=32)
    max_steps: int = setting(11_800, "The time limit. By default no game reaches it.", at_least=1)

    cheap_reset = False
    action_space = Discrete(moves.ACTIONS)

    @property
    def observation_space(self) -> Dict:
        board = Box(0, 1, (8, 8, _PER_BOARD * self.history + _OTHERS), "bool")
        return Dict({"board": board, "clocks": Box(0.0, np.inf, (2,))})

    def from_fen(self, text: str) -> ChessState:
        """The state of a position. A malformed or impossible one raises `InputError`."""
        with jax.ensure_compile_time_eval():
            position, clock, ply = notation.read_fen(text)
            return _start(position, np.int32(clock), np.int32(ply), self.history)

    def to_fen(self, state: ChessState) -> str:
        """It names an en passant square only if the capture is legal."""
        return notation.write_fen(state.position, int(state.clock), int(state.ply))

    def reset(self, key: Array) -> ChessState:
        return jax.tree.map(jnp.asarray, _opening(self.history))

    def is_legal(self, state: ChessState, action: Array) -> Array:
        return state.options.allow(action)

    def move(self, state: ChessState, action: Array) -> tuple[ChessState, Array, Array]:
        position, progress = rules.play(state.position, action)
        # The earlier positions, with the two sides' pieces exchanged.
        exchanged = np.r_[6:12, 0:6, 12] + _PER_BOARD * np.arange(self.history - 1)[:, None]
        earlier = rules.mirror(state.planes[exchanged.ravel()])
        clock = jnp.where(progress, 0, state.clock + 1)
        after, repeats = _arrive(position, earlier, state.seen, clock, state.ply + 1)
        stuck = ~after.options.any()
        drawn = position.is_dead() | (repeats >= 2) | (clock >= _FIFTY_MOVES)
        mate = stuck & after.options.checkers.any()
        return after.replace(time=state.time + 1), mate, stuck | drawn

    def step(self, key: Array, state: ChessState, action: Array) -> tuple[ChessState, Outcome]:
        state, outcome = super().step(key, state, action)
        return state, outcome.replace(truncated=state.time >= self.max_steps)

    def observe(self, state: ChessState) -> dict[str, Array]:
        clocks = jnp.stack([state.clock / _FIFTY_MOVES, state.ply / 512])
        return {"board": state.planes.flags().reshape(8, 8, -1), "clocks": jnp.float32(clocks)}

    def action_mask(self, state: ChessState) -> Array:
        return state.options.mask()

    def action_name(self, state: ChessState, action: int) -> str:
        return notation.uci(state.position, bool(state.player), action)

    def text(self, state: ChessState) -> str:
        board = notation.letters(state.position, bool(state.player))
        return grid_text(board, range(8, 0, -1), LETTERS)

    def render(self, state: ChessState) -> np.ndarray:
        canvas = Canvas((-0.5, 7.5), (-7.5, 0.5), 400)
        board = notation.letters(state.position, bool(state.player))
        for (row, file), letter in np.ndenumerate(board):
            canvas.rectangle((file, -row), (1, 1), "#b58863" if (row + file) % 2 else "#f0d9b5")
            if letter != ".":
                solid, outline = _GLYPHS[letter.lower()]
                canvas.text((file, -row), solid, 0.95, "white" if letter.isupper() else INK)
                if letter.isupper():
                    canvas.text((file, -row), outline, 0.95, INK)
        return canvas.pixels()


def _arrive(
    position: Position, earlier: Bits, seen: Array, clock: Array, ply: Array
) -> tuple[ChessState, Array]:
    """The state in `position`, and how often that has occurred before."""
    options = rules.options(position)
    # Positions are the same if they allow the same moves.
    position = position.replace(passed=position.passed.only(options.en_passant))
    current, clocks = position.fingerprint(ply % 2), jnp.arange(_FIFTY_MOVES)
    repeats = ((seen[0] == current[0]) & (seen[1] == current[1]) & (clocks < clock)).sum()
    parts = (
        position.pieces & position.mine,
        position.pieces & position.theirs,
        _ALL.only(repeats > 0),
        earlier,
        _ALL.only((_ROOK_HOMES & position.castling).any()),
        position.passed,
        _ALL.only(ply % 2 == 1),
    )
    planes = jax.tree.map(lambda *words: jnp.hstack(words), *parts)
    seen = jnp.where(clocks == clock, current[:, None], seen)
    return ChessState(position, options, planes, seen, clock, ply, jnp.int32(0)), repeats


@functools.partial(jax.jit, static_argnums=3)
def _start(position: Position, clock: Array, ply: Array, history: int) -> ChessState:
    earlier = Bits.of(np.zeros(_PER_BOARD * (history - 1)))
    return _arrive(position, earlier, jnp.zeros((2, _FIFTY_MOVES), jnp.uint32), clock, ply)[0]


@functools.cache
def _opening(history: int) -> ChessState:
    """A constant, so that a reset compiles to a copy."""
    return jax.device_get(Chess(history=history).from_fen(notation.START))
