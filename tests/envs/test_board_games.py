"""Board and card games against OpenSpiel."""

import jax
import numpy as np
import pyspiel
import pytest
from chex import assert_trees_all_equal

import jaxrl_envs as envs
from lockstep import KEY, random_games

GAMES = [name for name in envs.names() if envs.make(name).kind == "game"]


def test_tic_tac_toe_matches_open_spiel_in_every_position():
    env = envs.make("tic_tac_toe")
    step = jax.jit(jax.vmap(env.step, (None, 0, 0)))
    view = jax.jit(jax.vmap(lambda s: (env.observe(s), env.action_mask(s), env.current_player(s))))
    theirs = [pyspiel.load_game("tic_tac_toe").new_initial_state()]
    ours = jax.tree.map(lambda x: np.asarray(x)[None], env.reset(KEY))
    open_positions, results = 0, set()
    while theirs:
        open_positions += len(theirs)
        for state, obs, mask, player in zip(theirs, *jax.device_get(view(ours)), strict=True):
            assert player == state.current_player()
            assert list(np.flatnonzero(mask)) == state.legal_actions()
            board = np.array([list(row) for row in str(state).split()])
            assert (obs == (board[..., None] == list(("xo", "ox")[player]))).all()
        parents, actions = np.array(
            [(i, a) for i, s in enumerate(theirs) for a in s.legal_actions()]
        ).T
        children = [theirs[i].child(a) for i, a in zip(parents, actions, strict=True)]
        ours, outcome = jax.device_get(
            step(KEY, jax.tree.map(lambda x, p=parents: x[p], ours), actions)
        )
        assert outcome.terminated.tolist() == [child.is_terminal() for child in children]
        assert outcome.reward.tolist() == [child.returns() for child in children]
        results |= {tuple(child.returns()) for child in children if child.is_terminal()}
        kept = list({str(c): i for i, c in enumerate(children) if not c.is_terminal()}.values())
        theirs, ours = [children[i] for i in kept], jax.tree.map(lambda x, k=kept: x[k], ours)
    assert open_positions == 5478 - 958
    assert results == {(1, -1), (-1, 1), (0, 0)}


def lockstep(env, peer, games, check=lambda *_: None):
    """Our random games, replayed by OpenSpiel. Returns its final states."""
    theirs = [pyspiel.load_game(peer).new_initial_state() for _ in range(games)]
    # OpenSpiel's player 0 is black in chess.
    seats = [1, 0] if peer == "chess" else [0, 1]
    for ply in random_games(env, games):
        legal = np.zeros_like(ply.mask)
        players, ends, returns = [], [], []
        for row, (game, action) in enumerate(zip(ply.games, ply.action.tolist(), strict=True)):
            state = theirs[game]
            while state.is_chance_node():
                dealt = sum(entry.player < 0 for entry in state.full_history())
                state.apply_action(int(ply.state.cards[row]) >> 4 * dealt & 15)
            legal[row, state.legal_actions()] = True
            players.append(seats[state.current_player()])
            check(state, ply, row)
            state.apply_action(action)
            ends.append(state.is_terminal())
            returns.append(state.returns())
        assert (ply.mask == legal).all() and ply.player.tolist() == players
        assert ply.outcome.terminated.tolist() == ends and not ply.outcome.truncated.any()
        assert (ply.outcome.reward == np.array(returns)[:, seats]).all()
    assert all(state.is_terminal() for state in theirs)
    return theirs


def same_stones(symbols, flipped=False):
    def check(state, ply, row):
        if ply.games[row] < 20:
            drawn = [c for c in str(state).split("\n", symbols[3])[-1] if c in symbols[:3]]
            size = ply.obs.shape[1:3]
            board = np.reshape(drawn[: np.prod(size)], size)[:: -1 if flipped else 1]
            order = [symbols[ply.player[row]], symbols[1 - ply.player[row]]]
            assert (ply.obs[row, ..., :2] == (board[..., None] == order)).all()

    return check


@pytest.mark.parametrize(
    ("name", "settings", "peer", "check", "results"),
    [
        ("connect_four", {}, "connect_four", same_stones([*"xo.", 0]), {-1, 0, 1}),
        ("othello", {}, "othello", same_stones([*"xo-", 2]), {-1, 0, 1}),
        ("hex", {}, "hex", same_stones([*"xo.", 0]), {-1, 1}),
        ("hex", {"size": 3, "swap": True}, "hex(board_size=3,swap=true)", None, {-1, 1}),
        ("go", {}, "go(board_size=9)", same_stones([*"XO+", 2], flipped=True), {-1, 1}),
        ("go", {"size": 3, "komi": 1}, "go(board_size=3,komi=1.0)", None, {-1, 0, 1}),
    ],
)
def test_board_games_match_open_spiel(name, settings, peer, check, results):
    ended = lockstep(envs.make(name, **settings), peer, 2000, *filter(None, [check]))
    assert {state.returns()[0] for state in ended} >= results


@pytest.mark.parametrize("games", [10, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["go", "hex"])
def test_the_largest_boards_match_open_spiel(name, games):
    lockstep(envs.make(name, size=19), f"{name}(board_size=19)", games)


@pytest.mark.usefixtures("optimized")
@pytest.mark.parametrize("games", [100, pytest.param(2000, marks=pytest.mark.slow)])
def test_chess_matches_open_spiel(games):
    assert {s.returns()[0] for s in lockstep(envs.make("chess"), "chess", games)} == {-1, 0, 1}


@pytest.mark.parametrize(("name", "situations"), [("kuhn_poker", 12), ("leduc_poker", 936)])
def test_poker_matches_open_spiel_and_shows_just_what_a_player_knows(name, situations):
    pairs = set()

    def check(state, ply, row):
        pairs.add((state.information_state_string(), ply.obs[row].tobytes()))

    ended = lockstep(envs.make(name), name, 3000 if name == "kuhn_poker" else 30_000, check)
    assert max(abs(state.returns()[0]) for state in ended) == envs.make(name).max_return
    assert (
        len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs}) > 0.98 * situations
    )


def test_go_remembers_boards_and_draws_a_long_cycle():
    env = envs.make("go", size=2, history=2)
    step, state = jax.jit(env.step), env.reset(KEY)
    for action in (0, 3, 1, 2, 0, 1, 0):  # Two stones fall, then one, and then three.
        before = np.asarray(env.observe(state))
        state, outcome = step(KEY, state, action)
        after = np.asarray(env.observe(state))
        assert (after[..., 2:4] == before[..., 1::-1]).all()
        assert (after[..., 4] == state.player).all()
        assert outcome.terminated == (state.time == 7)
    assert outcome.reward.tolist() == [0, 0]


@pytest.mark.parametrize("name", GAMES)
def test_an_illegal_move_loses_and_changes_nothing(name):
    env = envs.make(name)
    plies = list(zip(range(30), random_games(env, 16), strict=False))
    step = jax.jit(jax.vmap(env.step, (None, 0, 0)))
    for _, ply in plies:
        n, rows = ply.mask.shape[1], np.arange(16) % len(ply.games)
        masked = np.where(
            ply.mask.all(-1), n, (np.random.default_rng(0).random(n) * ~ply.mask).argmax(-1)
        )
        outside = [-1, -n, n, n + 1, 64 + n, 2**31 - 1, -(2**31), 2**16]
        state = jax.tree.map(lambda x, rows=rows: x[rows], ply.state)
        after, outcome = jax.device_get(step(KEY, state, np.int32([*masked[rows[:8]], *outside])))
        assert_trees_all_equal(after, state)
        assert outcome.terminated.all() and (outcome.reward.sum(-1) == 0).all()
        assert (outcome.reward[np.arange(16), ply.player[rows]] <= -1).all()
    state = jax.tree.map(lambda x: x[0], ply.state)
    names = [env.action_name(state, int(action)) for action in np.flatnonzero(ply.mask[0])]
    assert len(set(names)) == len(names) and env.text(state) != env.text(env.reset(KEY))


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [
        ("go", 20, "'size' must be at most 19"),
        ("hex", 1, "'size' must be at least 2"),
        ("othello", 6, "Unknown Othello setting 'size'"),
    ],
)
def test_an_unsupported_size_is_refused(name, size, message):
    with pytest.raises(envs.InputError, match=message):
        envs.make(name, size=size)


def test_2048_matches_open_spiel():
    env, games = envs.make("game_2048"), 1000
    theirs, tiles = [pyspiel.load_game("2048").new_initial_state() for _ in range(games)], []

    def values(obs):
        return ((1 << obs.argmax(-1)) & ~1).reshape(-1, 16)

    for ply in random_games(env, games):
        rows = zip(values(ply.obs), values(ply.next_obs), ply.action.tolist(), strict=True)
        for row, (before, after, action) in enumerate(rows):
            state = theirs[ply.games[row]]
            for cell in np.flatnonzero(before) if state.is_chance_node() else ():
                state.apply_action(2 * cell + (before[cell] == 4))
            # OpenSpiel's list misses some moves that only merge, though it plays them rightly.
            legal, board = state.legal_actions(), str(state)
            legal += [a for a in {0, 1, 2, 3} - {*legal} if str(state.child(a)) != board]
            assert sorted(legal) == np.flatnonzero(ply.mask[row]).tolist()
            earned = state.returns()[0]
            state.apply_action(action)
            slid = np.array(str(state).split(), int)
            (cell,) = np.flatnonzero(after != slid)
            state.apply_action(2 * cell + (after[cell] == 4))
            assert state.returns()[0] - earned == ply.outcome.reward[row]
            assert state.is_terminal() == ply.outcome.terminated[row]
            tiles.append((after[cell], ((slid[:cell] == 0).sum() + 0.5) / (slid == 0).sum()))
        assert (ply.outcome.info["max_tile"] == values(ply.next_obs).max(-1)).all()
    assert np.mean(tiles, axis=0) == pytest.approx([2.2, 0.5], abs=0.006)


def test_2048_merges_the_largest_tiles_and_ends_at_an_idle_move():
    env = envs.make("game_2048")
    rows = tuple(np.uint32([0x0F0F1010, 0, 0, 0]))
    state, step = env.reset(KEY).replace(rows=rows, moves=np.uint32(0b1110)), jax.jit(env.step)
    after, outcome = step(KEY, state, 3)
    assert outcome.reward == 2**17 + 2**16 and after.exponents[0, :2].tolist() == [17, 16]
    for action in (0, 4, -1):
        after, outcome = step(KEY, state, action)
        assert outcome.terminated and outcome.reward == 0 and after.rows == rows
