import jax
import numpy as np
import pytest

from jaxrl_agents.algorithms.minibatches import deal
from jaxrl_agents.algorithms.returns import Rewards, lambda_returns


def forward_view(steps, t, agent, discount, decay):
    """The λ-return by its definition, as a weighted sum of n-step returns. None if unknown."""
    total, decisions, n_step = 0.0, 0, []
    last_round = len(steps.reward) - steps.reward.shape[1] + 1
    if t >= last_round:
        return None
    for u in range(t, len(steps.reward)):
        total += discount**decisions * steps.reward[u, agent]
        if steps.cut[u, 0]:
            if steps.terminated[u, 0]:
                n_step.append(total)
            elif steps.has_final[u, agent]:
                n_step.append(total + discount ** (decisions + 1) * steps.final_value[u, 0])
            break
        if steps.decides[u + 1, agent]:
            decisions += 1
            n_step.append(total + discount**decisions * steps.value[u + 1, 0])
            if u + 1 >= last_round:
                break
    if not n_step:
        return None
    weights = [(1 - decay) * decay**n for n in range(len(n_step) - 1)]
    return np.dot([*weights, 1 - sum(weights)], n_step)


@pytest.mark.parametrize("players", [1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_returns_match_their_definition(players, seed):
    rng, length = np.random.default_rng(seed), 40
    movers = np.eye(players, dtype=bool)[rng.integers(players, size=length + 1)]
    cut = rng.random((length, 1)) < 0.15
    cut[-1] = True
    steps = Rewards(
        reward=np.float32(rng.normal(size=(length, players))),
        decides=movers[:-1],
        value=np.float32(rng.normal(size=(length, 1))),
        cut=cut,
        terminated=cut & (rng.random((length, 1)) < 0.5),
        final_value=np.float32(rng.normal(size=(length, 1))),
        has_final=movers[1:],
    )
    returns, known = jax.device_get(lambda_returns(steps, 0.9, 0.7))
    for t, agent in np.argwhere(steps.decides):
        expected = forward_view(steps, t, agent, 0.9, 0.7)
        assert known[t, agent] == (expected is not None)
        assert expected is None or returns[t, agent] == pytest.approx(expected, abs=1e-5)


def test_the_loser_learns_of_a_loss_that_arrives_on_the_winners_move():
    end, zero = np.array([[False], [True], [True]]), np.zeros((3, 1), np.float32)
    turns = np.eye(2, dtype=bool)[[0, 1, 0]]
    steps = Rewards(np.float32([[0, 0], [-1, 1], [0, 0]]), turns, zero, end, end, zero, turns)
    assert lambda_returns(steps, 0.5, 0.5)[0][turns].tolist()[:2] == [-1, 1]


@pytest.mark.parametrize("length", [2, 5])
def test_the_end_of_a_rollout_does_not_bias_a_game(length):
    """Each move wins with chance ½, so the mover's value v = ½ − ½ v is ⅓."""
    wins = np.random.default_rng(0).random((length, 50_000, 1)) < 0.5
    turns = np.eye(2, dtype=bool)[np.arange(length + 1) % 2, None].repeat(50_000, axis=1)
    value, last = np.full(wins.shape, 1 / 3, np.float32), np.arange(length) == length - 1
    reward, cut = np.float32(wins * np.where(turns[:-1], 1, -1)), wins | last[:, None, None]
    steps = Rewards(reward, turns[:-1], value, cut, wins, value, turns[1:])
    returns, known = jax.device_get(lambda_returns(steps, 1.0, 0.9))
    assert returns[known & turns[:-1]].mean() == pytest.approx(1 / 3, abs=0.015)


def test_every_epoch_uses_every_unit_once_on_any_number_of_devices():
    key = jax.random.key(0)
    whole = np.asarray(deal(key, 120, 3, 4, 0))
    assert (np.sort(whole.reshape(3, 120)) == np.arange(120)).all()
    assert (whole[0] != whole[4]).any()
    halves = [60 * shard + deal(key, 60, 3, 4, shard) for shard in (0, 1)]
    assert (np.concatenate(halves, axis=1) == whole).all()


@pytest.mark.parametrize("epochs", [1, 2])
def test_a_single_group_compiles(epochs):
    dealt = jax.jit(deal, static_argnums=(1, 2, 3))(jax.random.key(0), 16, epochs, 16, 1)
    assert (np.sort(dealt.reshape(epochs, 16)) == np.arange(16)).all()
