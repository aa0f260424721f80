"""The rules of chess. All moves of one kind are found at once, as the squares that they leave."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.bits import unpack
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.games.bitboard import Bits, fingerprint, from_flags, slide, step, stride
from jaxrl_envs.games.chess import moves
from jaxrl_envs.games.chess.moves import (
    BISHOP,
    CASTLE_LONG,
    CASTLE_SHORT,
    DIRECTIONS,
    FILES,
    JUMPS,
    KINDS,
    KING,
    KNIGHT,
    OFFSETS,
    PAWN,
    QUEEN,
    RANKS,
    ROOK,
)

KING_HOME = 32
_PIECES = np.arange(6)
_CAPTURES = np.array([(1, 1), (-1, 1)])
_LIGHT = from_flags((FILES + RANKS) % 2)


def _first_rank(*groups: str) -> Bits:
    return Bits.of([sum(1 << 8 * "abcdefgh".index(file) for file in files) for files in groups])


# For castling long and short.
CORNERS = _first_rank("a", "h")
_BETWEEN, _KING_PATH = _first_rank("bcd", "fg"), _first_rank("cde", "efg")
_ROOK_MOVES = _first_rank("ad", "fh")


def mirror(squares: Bits) -> Bits:
    """Ranks in reverse order."""

    def reverse(word: Array) -> Array:
        for shift, lower in ((4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
            word = (word & lower) << shift | (word >> shift & lower)
        return word

    return jax.tree.map(reverse, squares)


class Position(struct.PyTreeNode):
    """A board from the mover's side.

    Attributes:
        pieces: [6]; the squares of each piece, of either colour.
        castling: the rooks that still may.
        passed: the square that a pawn has just leapt over, if any.
    """

    pieces: Bits
    mine: Bits
    theirs: Bits
    castling: Bits
    passed: Bits

    def turned(self) -> "Position":
        """The same board from the other side."""
        boards = (self.pieces, self.theirs, self.mine, self.castling, self.passed)
        return Position(*map(mirror, boards))

    def fingerprint(self, player: Array) -> Array:
        words = [jnp.ravel(word) for word in jax.tree.leaves(self)]
        return fingerprint(jnp.concatenate([*words, jnp.uint32(player)[None]]))

    def is_dead(self) -> Array:
        """Whether the material is too little for any mate."""
        pawns, knights, bishops, rooks, queens = (self.pieces[i] for i in range(KING))
        one_color = ~(bishops & _LIGHT).any() | ~(bishops & ~_LIGHT).any()
        harmless = ((knights | bishops).count() <= 1) | (~knights.any() & one_color)
        return harmless & ~(pawns | rooks | queens).any()


class Options(struct.PyTreeNode):
    """What the mover may do.

    Attributes:
        origins: [kinds]; the squares from which each kind of move is legal.
        castles: [2]; long and short.
        checkers: the pieces that give check.
        en_passant: whether such a capture is legal.
    """

    origins: Bits
    castles: Array
    checkers: Bits
    en_passant: Array

    def any(self) -> Array:
        # A king that may castle may also step aside.
        return self.origins.any().any()

    def mask(self) -> Array:
        return jnp.append(settle(unpack(self.origins.words(), 32)), self.castles)

    def allow(self, action: Array) -> Array:
        square, kind = jnp.divmod(action, KINDS)
        castles = self.castles & (action == np.array([CASTLE_LONG, CASTLE_SHORT]))
        return (self.origins[kind] & Bits.at(square)).any() | castles.any()


def _rays(squares: Bits, empty: Bits) -> Bits:
    """[..., directions]: up to and including the first piece."""
    return step(slide(squares, empty, DIRECTIONS), DIRECTIONS)


@jax.jit
def options(position: Position) -> Options:
    mine, theirs, pieces = position.mine, position.theirs, position.pieces
    empty, king = ~(mine | theirs), mine & pieces[KING]
    pawns, knights = theirs & pieces[PAWN], theirs & pieces[KNIGHT]
    sliders = theirs & (pieces[QUEEN] | pieces[np.where(moves.DIAGONAL, BISHOP, ROOK)])

    # Their rays pass through the king, which cannot hide behind itself.
    fire, sight = _rays(sliders, empty | king), _rays(king, empty)
    attacked = (fire | step(knights, JUMPS) | step(theirs & pieces[KING], DIRECTIONS)).union()
    attacked |= step(pawns, -_CAPTURES).union()
    close = (step(king, JUMPS).union() & knights) | (step(king, _CAPTURES).union() & pawns)
    checks = sight.only((sight & sliders).any()).union() | close
    checkers = checks & theirs
    targets = (~mine).only(~checkers.any()) | checks.only(checkers.count() == 1)
    pinned = (sight & fire[(np.arange(8) + 4) % 8]).union()

    def origin(squares: Bits, offsets: np.ndarray = OFFSETS) -> Bits:
        return squares.rotate(-stride(offsets))

    # A pawn captures if and only if it moves sideways.
    movers = origin(theirs).only(moves.SIDEWAYS) | origin(empty).only(~moves.SIDEWAYS)
    movers &= pieces[PAWN] & moves.ORIGINS[PAWN]
    for piece in (KNIGHT, BISHOP, ROOK, QUEEN):
        movers |= pieces[piece] & moves.ORIGINS[piece]
    for n in range(1, 7):
        movers &= ~origin(~empty, n * moves.UNITS).only(n < moves.DISTANCES)
    movers &= mine & origin(targets) & (~pinned | moves.LINES[_square(king)])
    movers |= king & moves.ORIGINS[KING] & origin(~mine & ~attacked)

    # En passant empties two squares, so the king looks round again after each of the two.
    takers = step(position.passed, -_CAPTURES) & mine & pieces[PAWN]
    taken = position.passed.rotate(-1)
    cleared = (empty | takers | taken) & ~position.passed
    exposed = (_rays(king, cleared[:, None]) & sliders).any().any(-1) | (close & ~taken).any()
    takers = takers.only(~exposed).union()
    movers |= takers & moves.ORIGINS[PAWN] & origin(position.passed).only(moves.SIDEWAYS)

    hindered = (_BETWEEN & ~empty) | (_KING_PATH & attacked)
    castles = (CORNERS & position.castling).any() & ~hindered.any()
    return Options(movers, castles, checkers, takers.any())


@jax.jit
def play(position: Position, action: Array) -> tuple[Position, Array]:
    """The position for the other player, and whether a pawn moved or a piece was taken."""
    castles = action == np.array([CASTLE_LONG, CASTLE_SHORT])
    square, kind = jnp.divmod(action, KINDS)
    square = jnp.where(action >= CASTLE_LONG, KING_HOME, square)
    way = jnp.select(list(castles), [-16, 16], jnp.asarray(stride(OFFSETS))[kind])
    start, end, pieces = Bits.at(square), Bits.at(square + way), position.pieces

    pawn = (pieces[PAWN] & start).any()
    promotes = pawn & (square % 8 == 6)
    becomes = jnp.where(
        promotes, jnp.asarray(moves.PROMOTIONS)[kind] == _PIECES, (pieces & start).any()
    )
    taken = (end | (end & position.passed).rotate(-1).only(pawn)) & position.theirs
    rook = _ROOK_MOVES.only(castles).union()
    spoiled = start | end | CORNERS.union().only((pieces[KING] & start).any())
    after = Position(
        pieces=((pieces & ~(start | taken)) | end.only(becomes)) ^ rook.only(_PIECES == ROOK),
        mine=position.mine ^ start ^ end ^ rook,
        theirs=position.theirs ^ taken,
        castling=position.castling & ~spoiled,
        passed=start.rotate(1).only(pawn & (way == 2)),
    )
    return after.turned(), pawn | taken.any()


def _square(single: Bits) -> Array:
    return jnp.where(single.low != 0, 31 - jax.lax.clz(single.low), 63 - jax.lax.clz(single.high))
