import jax
import minatar
import numpy as np
import pyspiel
import pytest
from scipy import stats

import jaxrl_agents as rl
import jaxrl_envs as envs

KEY = jax.random.key(0)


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


@pytest.mark.parametrize("action", [4, -1, 9, 40])
def test_an_illegal_move_loses(action):
    env = envs.make("tic_tac_toe")
    before, _ = env.step(KEY, env.reset(KEY), 4)
    after, outcome = env.step(KEY, before, action)
    assert outcome.terminated and outcome.reward.tolist() == [1, -1]
    assert (env.action_mask(after) == env.action_mask(before)).all()


def test_breakout_matches_minatar():
    env = envs.make("breakout", sticky_actions=0)
    peer = minatar.Environment("breakout", sticky_action_prob=0.0)
    peer.seed(0)
    moves, rng = peer.minimal_action_set(), np.random.default_rng(0)
    step, observe = jax.jit(env.step), jax.jit(env.observe)
    starts = [env.reset(jax.random.key(i)) for i in range(8)]
    returns, deaths = [], 0
    for episode in range(90):
        peer.reset()
        state = next(s for s in starts if (observe(s) == peer.state()).all())
        total, mistakes = 0, (1.0, 0.05, 0.002)[episode % 3]
        for _ in range(1000):
            # Follow the ball, aiming now under it and now ahead of it.
            now = jax.device_get(state)
            aim = np.clip(now.x + now.dx * (now.y < 8 or rng.random() < 0.5), 0, 9)
            action = (0, 2, 1)[np.sign(aim - now.paddle)]
            action = rng.integers(3) if rng.random() < mistakes else action
            state, outcome = step(KEY, state, np.int32(action))
            reward, terminated = peer.act(moves[action])
            assert (np.asarray(observe(state)) == peer.state()).all()
            assert (float(outcome.reward), bool(outcome.terminated)) == (reward, terminated)
            total += reward
            if terminated:
                deaths += 1
                break
        returns.append(total)
    assert max(returns) > 30, "the wall must have been rebuilt"
    assert deaths >= 30


def test_sticky_breakout_has_minatars_distribution_under_random_play():
    env, peer = envs.make("breakout"), minatar.Environment("breakout")
    peer.seed(0)
    rng, theirs = np.random.default_rng(0), []
    for _ in range(3000):
        peer.reset()
        rewards, over = [], False
        while not over:
            reward, over = peer.act(rng.choice(peer.minimal_action_set()))
            rewards.append(reward)
        theirs.append((sum(rewards), len(rewards)))
    ours = rl.evaluate(envs.controller("random", env), env, episodes=3000)
    for name, values in zip(("return", "length"), np.array(theirs).T, strict=True):
        assert stats.mannwhitneyu(ours[name], values).pvalue > 1e-3


def test_one_action_in_ten_sticks():
    vector = envs.vectorize(envs.make("breakout"), 20_000)
    state, _ = jax.jit(lambda: vector.step(vector.reset(KEY)[0], np.ones(20_000, int)))()
    assert np.mean(state.env.paddle == 4) == pytest.approx(0.1, abs=0.007)
