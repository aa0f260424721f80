"""Moves as OpenSpiel numbers them, and constant tables over their kinds.

The mover always plays up the board: for black, ranks are mirrored. A square is 8 × file + rank,
and a move is 73 × its square + its kind. The last two castle long and short.
"""

import numpy as np

from jaxrl_envs.games.bitboard import from_flags, landing

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
KINDS = 73
CASTLE_LONG, CASTLE_SHORT, ACTIONS = range(64 * KINDS, 64 * KINDS + 3)
FILES, RANKS = np.divmod(np.arange(64), 8)

# Offsets are in files and ranks.
_PAWN_STEPS = [(0, 1), (1, 1), (-1, 1)]
_AXES = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
JUMPS = np.array([(-2, -1), (-2, 1), (-1, -2), (-1, 2), (2, -1), (2, 1), (1, -2), (1, 2)])
DIRECTIONS = np.concatenate([_AXES, -_AXES])
"""Opposite directions lie four apart."""
DIAGONAL = DIRECTIONS.all(-1)

OFFSETS = np.array(
    [*_PAWN_STEPS * 3, *(axis * n for axis in _AXES for n in range(-7, 8) if n), *JUMPS]
)
PROMOTIONS = np.array([ROOK] * 3 + [BISHOP] * 3 + [KNIGHT] * 3 + [QUEEN] * 64, np.int32)
"""What a pawn becomes on the last rank."""

_KINDS = np.arange(KINDS)
_JUMPS, _UNDERPROMOTES = _KINDS >= 65, _KINDS < 9
_SLIDES = ~_JUMPS & ~_UNDERPROMOTES
DISTANCES = np.where(_JUMPS, 1, abs(OFFSETS).max(-1))
UNITS = OFFSETS // DISTANCES[:, None]
SIDEWAYS = OFFSETS[:, 0] != 0


def _pawn_origins() -> np.ndarray:
    steps = (OFFSETS[:, 1] == 1) & (DISTANCES == 1) & ~_JUMPS
    leaps = (np.array([0, 2]) == OFFSETS).all(-1)
    single = steps[:, None] & (~_UNDERPROMOTES[:, None] | (RANKS == 6))
    return single | (leaps[:, None] & (RANKS == 1))


_ON_BOARD = landing(-OFFSETS)
ORIGINS = [
    _ON_BOARD & from_flags(np.broadcast_to(squares, (KINDS, 64)))
    for squares in (
        _pawn_origins(),
        _JUMPS[:, None],
        (_SLIDES & OFFSETS.all(-1))[:, None],
        (_SLIDES & ~OFFSETS.all(-1))[:, None],
        _SLIDES[:, None],
        (_SLIDES & (DISTANCES == 1))[:, None],
    )
]
"""For each piece, [kinds]: the squares from which it has that move on an empty board."""

_FILE_GAPS, _RANK_GAPS = ((x - x[:, None])[:, None] for x in (FILES, RANKS))
LINES = from_flags((OFFSETS[:, 1:] * _FILE_GAPS == OFFSETS[:, :1] * _RANK_GAPS) & ~_JUMPS[:, None])
"""[square, kinds]: the line through a king there along which that kind moves."""
