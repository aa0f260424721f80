"""Chess against python-chess and published perft counts."""

from pathlib import Path

import chess
import jax
import numpy as np
import pytest

import jaxrl_envs as envs
from jaxrl_envs.games.chess import notation, rules
from lockstep import KEY, random_games

ENV = envs.make("chess")
SHARED = Path(__file__).parents[3] / "shared/data/chess"
BATCH = 512
KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


def ending(board):
    ends = {
        "mate": board.is_checkmate(),
        "stalemate": board.is_stalemate(),
        "material": board.is_insufficient_material(),
        "repetition": board.is_repetition(3),
        "fifty moves": board.halfmove_clock >= 100,
    }
    return next((name for name, holds in ends.items() if holds), None)


def planes(board, mover):
    """One position's 13 planes, [file, rank, plane]."""
    sets = [board.pieces_mask(kind, side) for side in (mover, not mover) for kind in range(1, 7)]
    sets.append(chess.BB_ALL * board.is_repetition(2))
    flags = np.array([chess.SquareSet(squares).tolist() for squares in sets]).reshape(13, 8, 8).T
    return flags if mover == chess.WHITE else flags[:, ::-1]


@pytest.mark.usefixtures("optimized")
@pytest.mark.parametrize("games", [24, pytest.param(300, marks=pytest.mark.slow)])
def test_matches_python_chess(games):
    boards, ends = [chess.Board() for _ in range(games)], set()
    for ply in random_games(ENV, games):
        for row, game in enumerate(ply.games):
            board, state = boards[game], jax.tree.map(lambda x, row=row: x[row], ply.state)
            names = {ENV.action_name(state, int(a)) for a in np.flatnonzero(ply.mask[row])}
            assert names == {move.uci() for move in board.legal_moves}
            assert ENV.to_fen(state) == board.fen()
            if game < 2:
                past, obs = board.copy(), ply.obs["board"][row]
                for age in range(min(8, board.ply() + 1)):
                    assert (obs[..., 13 * age : 13 * age + 13] == planes(past, board.turn)).all()
                    past.move_stack and past.pop()
                sides = (board.has_queenside_castling_rights, board.has_kingside_castling_rights)
                rights = [has(side) for side in (board.turn, not board.turn) for has in sides]
                assert obs[0, 0, 104:].tolist() == [*rights, False, board.turn == chess.BLACK]
                assert obs[..., 108].sum() == board.has_legal_en_passant()
            board.push_uci(ENV.action_name(state, int(ply.action[row])))
            ends.add(end := ending(board))
            assert ply.outcome.terminated[row] == (end is not None)
            assert ply.outcome.reward[row, ply.player[row]] == (end == "mate")
    assert ends >= {"mate", "material", "fifty moves"}


@pytest.mark.parametrize(
    ("fen", "moves", "end"),
    [
        (chess.STARTING_FEN, "g1f3 g8f6 f3g1 f6g8 " * 2, "repetition"),
        # Rights to castle and to capture en passant make a position another; a pinned pawn's not.
        ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", "h1h2 e8e7 h2h1 e7e8 " * 2 + "h1h2", "repetition"),
        (
            "4k3/8/8/8/3p4/8/4P3/4K3 w - -",
            "e2e4 " + "e8e7 e1e2 e7e8 e2e1 " * 2 + "e8e7",
            "repetition",
        ),
        ("3k4/8/8/8/3p4/8/4P3/3RK3 w - -", "e2e4 " + "d8d7 e1e2 d7d8 e2e1 " * 2, "repetition"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8", "mate"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a7", "fifty moves"),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "f1f7", "stalemate"),
        ("2b4k/8/8/8/8/8/1r6/KB6 w - - 0 1", "a1b2", "material"),
        ("1b5k/8/8/8/8/8/1r6/KB6 w - - 0 1", "a1b2", None),
    ],
)
def test_games_end_when_python_chess_says(fen, moves, end):
    board, state = chess.Board(fen), jax.device_get(ENV.from_fen(fen))
    for move in moves.split():
        assert ending(board) is None
        legal = np.flatnonzero(ENV.action_mask(state)).tolist()
        (action,) = (a for a in legal if ENV.action_name(state, a) == move)
        state, outcome = jax.device_get(one_step(KEY, state, action))
        board.push_uci(move)
        assert outcome.terminated == (ending(board) is not None)
    assert ending(board) == end and outcome.reward.any() == (end == "mate")


one_step = jax.jit(ENV.step)
masks = jax.jit(jax.vmap(lambda position: rules.options(position).mask()))
children = jax.jit(jax.vmap(lambda position, action: rules.play(position, action)[0]))


def take(positions, rows):
    return jax.tree.map(lambda x: x[np.resize(rows, BATCH)], positions)


def perft(positions, roots, counts):
    """Adds to `counts`, [depth, root], the sequences that follow each position."""
    parents, actions = np.divmod(np.flatnonzero(np.asarray(masks(positions))[: len(roots)]), 4674)
    counts[0] += np.bincount(roots[parents], minlength=counts.shape[1])
    for i in range(0, len(parents) if len(counts) > 1 else 0, BATCH):
        rows, played = parents[i : i + BATCH], np.resize(actions[i : i + BATCH], BATCH)
        perft(jax.device_get(children(take(positions, rows), played)), roots[rows], counts[1:])


def check_perft(lines, depth):
    for i in range(0, len(lines), BATCH):
        entries = [line.split(";") for line in lines[i : i + BATCH]]
        positions = [notation.read_fen(entry[0])[0] for entry in entries]
        roots, counts = np.arange(len(entries)), np.zeros((depth, len(entries)), int)
        perft(take(jax.tree.map(lambda *x: np.stack(x), *positions), roots), roots, counts)
        for (fen, *fields), found in zip(entries, counts.T, strict=True):
            wanted = {int(d[1:]): int(n) for d, n in map(str.split, fields) if int(d[1:]) <= depth}
            assert {d: found[d - 1] for d in wanted} == wanted, fen


@pytest.mark.usefixtures("optimized")
def test_perft_of_well_known_positions():
    start = f"{chess.STARTING_FEN};D1 20;D2 400;D3 8902"
    check_perft([start, f"{KIWIPETE};D1 48;D2 2039;D3 97862"], 3)


@pytest.mark.usefixtures("optimized")
@pytest.mark.skipif(not SHARED.exists(), reason="needs the perft suites beside the checkout")
@pytest.mark.parametrize(
    ("name", "every", "depth"),
    [
        ("standard.epd", 1, 3),
        ("perft-marcel.epd", 50, 3),
        pytest.param("standard.epd", 1, 4, marks=pytest.mark.slow),
        pytest.param("perft-marcel.epd", 1, 3, marks=pytest.mark.slow),
    ],
)
def test_perft_suites(name, every, depth):
    lines = (SHARED / name).read_text(encoding="ascii").replace("\0", "").splitlines()
    check_perft([line for line in lines if line.strip()][::every], depth)


@pytest.mark.parametrize(
    "typed",
    [
        KIWIPETE,
        f" {KIWIPETE}\r\n".replace(" ", " \t"),
        KIWIPETE[:-4],
        KIWIPETE.replace(" w ", " W "),
    ],
)
def test_a_fen_is_read_as_people_type_it(typed):
    assert ENV.to_fen(ENV.from_fen(typed)) == KIWIPETE


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("", "has 0 fields"),
        (None, "is text"),
        ("8/8/8/8/8/8/K6k w - - 0 1", "7 ranks"),
        ("8/8/8/8/8/8/8/K7k w - - 0 1", "9 squares on rank 1"),
        ("8/8/8/8/8/8/8/K5xk w - - 0 1", "'x' on its board"),
        ("8/8/8/8/8/8/8/K6k x - - 0 1", "side to move"),
        ("8/8/8/8/8/8/8/K6k w HAha - 0 1", "castling rights"),
        ("8/8/8/8/8/8/8/K6k w - - -1 1", "halfmove clock"),
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "0 black kings"),
        ("8/8/8/8/8/8/8/KK5k w - - 0 1", "2 white kings"),
        ("8/8/8/8/8/8/8/Kk6 w - - 0 1", "side by side"),
        ("P7/8/8/8/8/8/8/K6k w - - 0 1", "pawn on the first or last"),
        ("7k/8/8/8/8/8/PPPPPPPP/KQQ5 w - - 0 1", "more than 8 white"),
        ("4k3/8/8/8/8/8/8/4K3 w K - 0 1", "castling right K"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6 0 1", "no pawn just leapt"),
        ("4k3/8/8/8/4P3/8/8/4K3 w - e3 0 1", "no pawn just leapt"),
        ("4k3/8/8/8/8/8/4R3/4K3 w - - 0 1", "not to move in check"),
        ("4k3/8/44/8/8/8/8/4K3 w - - 0 1", "two gaps 44"),
        ("k3r3/8/8/2pP4/8/8/8/4K3 w - c6 0 2", "leap cannot have given"),
        ("k7/8/8/8/8/8/PPPPPPPP/B1B1K3 w - - 0 1", "more than 8 white"),
        ("4k3/8/8/8/8/3n1n2/8/4K3 w - - 0 1", "no move can give"),
    ],
)
def test_a_bad_fen_is_refused_with_its_cause(fen, cause):
    with pytest.raises(envs.InputError, match=cause):
        ENV.from_fen(fen)
