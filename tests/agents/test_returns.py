import jax
import numpy as np
import pytest

from jaxrl_agents.algorithms.minibatches import deal
from jaxrl_agents.algorithms.returns import Rewards, lambda_returns


def forward_view(steps, t, agent, discount, decay):
    """The λ-return by its definition, as a weighted sum of n-step returns. None if unknown."""
    total, decisions, n_step = 0.0, 0, []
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
    end, zero = np.array([[False], [True]]), np.zeros((2, 1), np.float32)
    turns = np.eye(2, dtype=bool)
    steps = Rewards(np.float32([[0, 0], [-1, 1]]), turns, zero, end, end, zero, turns)
    assert lambda_returns(steps, 0.5, 0.5)[0][turns].tolist() == [-1, 1]


def test_every_epoch_uses_every_unit_once_on_any_number_of_devices():
    key = jax.random.key(0)
    whole = np.asarray(deal(key, 120, 3, 4, 0))
    assert (np.sort(whole.reshape(3, 120)) == np.arange(120)).all()
    assert (whole[0] != whole[4]).any()
    halves = [60 * shard + deal(key, 60, 3, 4, shard) for shard in (0, 1)]
    assert (np.concatenate(halves, axis=1) == whole).all()
