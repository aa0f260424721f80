"""Positions as FEN, and moves as UCI. Everything here runs on the host."""

import re

import jax
import numpy as np

from jaxrl_envs.core.errors import InputError
from jaxrl_envs.games.bitboard import Bits, from_flags, stride
from jaxrl_envs.games.chess import moves, rules
from jaxrl_envs.games.chess.rules import Position

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_LETTERS, _FILES = "pnbrqk", "abcdefgh"
# Each right's king and rook, as (file, rank).
_RIGHTS = {
    "K": ((4, 0), (7, 0)),
    "Q": ((4, 0), (0, 0)),
    "k": ((4, 7), (7, 7)),
    "q": ((4, 7), (0, 7)),
}
_FIELDS = (
    ("side to move", "[wbWB]", "w or b"),
    ("castling rights", r"-|(?!.*(.).*\1)[KQkq]+", "some of KQkq once each, or -"),
    ("en passant square", "-|[a-hA-H][36]", "a square on rank 3 or 6, or -"),
    ("halfmove clock", "[0-9]{1,6}", "a number from 0 to 999999"),
    ("move number", "[0-9]{1,6}", "a number from 0 to 999999"),
)


def read_fen(text: str) -> tuple[Position, int, int]:
    """The position, its halfmove clock and its ply. The two counters may be left out."""
    if not isinstance(text, str):
        raise InputError(f"A FEN is text, not {type(text).__name__}.")
    try:
        return _read(text.split())
    except InputError as error:
        raise InputError(f"The FEN {text[:100]!r} {error}.") from None


def _read(fields: list[str]) -> tuple[Position, int, int]:
    if not 4 <= len(fields) <= 6:
        raise InputError(
            f"has {len(fields)} fields, but needs 6, of which the two counters are optional"
        )
    fields = [*fields, *("0", "1")[len(fields) - 4 :]]
    for field, (name, pattern, wanted) in zip(fields[1:], _FIELDS, strict=True):
        if len(field) > 6 or not re.fullmatch(pattern, field):
            raise InputError(f"has {field[:10]!r} as its {name}, which must be {wanted}")
    board, black = _read_board(fields[0]), fields[1].lower() == "b"
    _check_material(board)
    castling, passed = np.zeros((2, 8, 8), bool)
    for right in fields[2].strip("-"):
        king, rook = _RIGHTS[right]
        if board[king] + board[rook] != ("KR" if right.isupper() else "kr"):
            raise InputError(f"has the castling right {right}, but that king or rook has moved")
        castling[rook] = True

    own = np.char.islower(board) if black else np.char.isupper(board)
    if fields[3] != "-":
        file, rank = _FILES.index(fields[3][0].lower()), int(fields[3][1]) - 1
        leap = "".join(board[file, 1:4] if black else board[file, 4:7])
        if (rank, leap) != ((2, "..P") if black else (5, "p..")):
            raise InputError(f"has the en passant square {fields[3]}, which no pawn just leapt")
        passed[file, rank] = True

    def seen(squares: np.ndarray) -> Bits:
        return from_flags(
            (squares[..., ::-1] if black else squares).reshape(*squares.shape[:-2], 64)
        )

    pieces = np.char.lower(board) == np.array(list(_LETTERS))[:, None, None]
    position = Position(*map(seen, (pieces, own, (board != ".") & ~own, castling, passed)))
    _check_kings(position, board)
    return position, int(fields[4]), 2 * (max(int(fields[5]), 1) - 1) + black


def _read_board(field: str) -> np.ndarray:
    """Letters, [file, rank]."""
    if strange := re.search("[^1-8/pnbrqkPNBRQK]", field):
        raise InputError(f"has {strange[0]!r} on its board, which is no piece and no gap of 1 to 8")
    if digits := re.search("[1-8]{2}", field):
        raise InputError(f"has the two gaps {digits[0]} in a row")
    ranks = field.split("/")
    if len(ranks) != 8:
        raise InputError(f"has {len(ranks)} ranks, not 8")
    ranks = [re.sub("[1-8]", lambda gap: "." * int(gap[0]), rank) for rank in reversed(ranks)]
    for number, rank in enumerate(ranks, 1):
        if len(rank) != 8:
            raise InputError(f"has {len(rank)} squares on rank {number}, not 8")
    return np.array([list(rank) for rank in ranks]).T


def _check_material(board: np.ndarray) -> None:
    if np.isin(board[:, [0, 7]], ["p", "P"]).any():
        raise InputError("has a pawn on the first or last rank")
    light = np.indices((8, 8)).sum(0) % 2 == 1
    for color, letters in (("white", _LETTERS.upper()), ("black", _LETTERS)):
        pawns, knights, bishops, rooks, queens, kings = (board == letter for letter in letters)
        if kings.sum() != 1:
            raise InputError(f"has {kings.sum()} {color} kings")
        officers = np.sum([knights, rooks, queens, bishops & light, bishops & ~light], (1, 2))
        if pawns.sum() + np.maximum(officers - np.array([2, 2, 1, 1, 1]), 0).sum() > 8:
            raise InputError(f"has more than 8 {color} pawns and promoted pieces")


def _check_kings(position: Position, board: np.ndarray) -> None:
    position = jax.device_get(position)
    kings = np.argwhere(np.char.lower(board) == "k")
    if abs(kings[0] - kings[1]).max() == 1:
        raise InputError("has the kings side by side")
    if int(rules.options(position.turned()).checkers):
        raise InputError("has the side that is not to move in check")
    # Two checks along one line cannot arise either, but the standard perft suite has them.
    checkers = int(rules.options(position).checkers)
    leapers = int(position.pieces[moves.PAWN] | position.pieces[moves.KNIGHT])
    if checkers.bit_count() > 2 or (checkers & leapers).bit_count() > 1:
        raise InputError("has a check by several pieces that no move can give")
    leap = position.passed.rotate(1) | position.passed.rotate(-1)
    earlier = position.replace(
        pieces=position.pieces ^ leap.only(np.arange(6) == moves.PAWN),
        theirs=position.theirs ^ leap,
    )
    if int(leap) and int(rules.options(earlier).checkers):
        raise InputError("has a check that the pawn's leap cannot have given")


def _squares(bits: Bits, black: bool) -> np.ndarray:
    """Flags, [..., file, rank], from white's side."""
    words = np.stack([bits.low, bits.high], -1)[..., None] >> np.arange(32, dtype=np.uint32) & 1
    return words.reshape(*words.shape[:-2], 8, 8)[..., :: -1 if black else 1] == 1


def letters(position: Position, black: bool) -> np.ndarray:
    """[rank from the eighth, file]: capitals for white, and a dot for an empty square."""
    board = np.select(list(_squares(position.pieces, black)), list(_LETTERS), ".")
    white = _squares(position.theirs if black else position.mine, black)
    return np.where(white, np.char.upper(board), board).T[::-1]


def write_fen(position: Position, clock: int, ply: int) -> str:
    black = ply % 2 == 1
    ranks = "/".join("".join(rank) for rank in letters(position, black))
    rooks = _squares(position.castling, black)
    rights = "".join(right for right, (_, rook) in _RIGHTS.items() if rooks[rook])
    passed = "".join(
        _name(int(square)) for square in np.flatnonzero(_squares(position.passed, black))
    )
    board = re.sub(r"\.+", lambda gap: str(len(gap[0])), ranks)
    return f"{board} {'wb'[black]} {rights or '-'} {passed or '-'} {clock} {ply // 2 + 1}"


def uci(position: Position, black: bool, action: int) -> str:
    """Such as `e2e4`, `e1g1` or `a7a8q`."""
    if action >= moves.CASTLE_LONG:
        start, way, promotion = rules.KING_HOME, -16 if action == moves.CASTLE_LONG else 16, ""
    else:
        start, kind = divmod(action, moves.KINDS)
        promotes = start % 8 == 6 and _squares(position.pieces, False)[moves.PAWN].flat[start]
        way = int(stride(moves.OFFSETS[kind]))
        promotion = _LETTERS[moves.PROMOTIONS[kind]] if promotes else ""
    return _name(start ^ 7 * black) + _name((start + way) ^ 7 * black) + promotion


def _name(square: int) -> str:
    return f"{_FILES[square // 8]}{square % 8 + 1}"
