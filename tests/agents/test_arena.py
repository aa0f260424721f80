"""Ratings, the round robin and exploitability."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import exploitability as peer
from open_spiel.python.policy import TabularPolicy
from scipy import optimize, special

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_envs.core.timestep import first_timestep
from probes import TINY, FirstLegal

KEY, ELO = jax.random.key(0), 400 / np.log(10)


def test_two_ratings_follow_from_the_score():
    found = rl.stats.ratings({("a", "b"): [1] * 74 + [0] * 24 + [0.5]})
    rated, scores = found.players, found.pairs
    assert rated["a"].value == pytest.approx(200 * np.log10(3)) == -rated["b"].value
    assert scores["a", "b"].value == pytest.approx(74.5 / 99)


def test_a_perfect_score_has_jeffreys_interval():
    found = rl.stats.ratings({("a", "b"): [1] * 20}, resamples=40_000)
    rated, scores = found.players, found.pairs
    assert scores["a", "b"].low == pytest.approx(special.betaincinv(20.5, 0.5, 0.025), abs=0.004)
    assert 0 < rated["a"].low < rated["a"].value < rated["a"].high < np.inf


def test_ratings_maximise_the_likelihood():
    rng = np.random.default_rng(0)
    pairs = [(0, 1), (2, 1), (2, 3), (0, 3), (4, 0), (1, 0)]
    matches = {(str(a), str(b)): rng.random(rng.integers(5, 50)) < rng.random() for a, b in pairs}

    def cost(x):
        return x.sum() ** 2 - sum(
            (won.sum() + 0.5) * special.log_expit(x[a] - x[b])
            + ((~won).sum() + 0.5) * special.log_expit(x[b] - x[a])
            for (a, b), won in zip(pairs, matches.values(), strict=True)
        )

    rated = rl.stats.ratings(matches).players
    best = ELO * optimize.minimize(cost, np.zeros(5)).x
    assert [rated[str(i)].value for i in range(5)] == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("openings", [10, 100])
def test_intervals_cover_the_true_ratings(openings):
    rng, truth, covered = np.random.default_rng(0), np.array([300, 50, -50, -300]), []
    for seed in range(250):
        matches = {
            (a, b): rng.binomial(2, special.expit((truth[a] - truth[b]) / ELO), openings) / 2
            for a, b in itertools.combinations(range(4), 2)
        }
        rated = rl.stats.ratings(matches, resamples=500, seed=seed).players
        covered += [rated[i].low <= truth[i] <= rated[i].high for i in range(4)]
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize(
    ("matches", "message"),
    [
        ({("a", "b"): [1], ("c", "d"): [0]}, "linked"),
        ({}, "linked"),
        ({("a", "b"): [-1]}, "from 0 to 1"),
        ({("a", "b"): []}, "from 0 to 1"),
    ],
)
def test_ratings_refuse_what_they_cannot_rate(matches, message):
    with pytest.raises(ValueError, match=message):
        rl.stats.ratings(matches)


def test_twins_tie_exactly_because_both_seats_get_each_opening():
    env = envs.make("connect_four")
    players = {"left": FirstLegal(), "twin": FirstLegal(), "random": envs.controller("random", env)}
    standings = rl.arena(players, env, games=400)
    twins = standings.game_returns["left", "twin"]
    assert twins.shape == (200, 2) and not twins.sum(1).any() and set(twins[:, 0]) >= {-1, 1}
    assert (
        list(standings.ratings)[-1] == "random" and standings.mean_returns["left", "random"].low > 0
    )
    with pytest.warns(match="replay one game"):
        fixed = rl.arena({"a": FirstLegal(), "b": FirstLegal()}, env, games=400, opening_moves=0)
    assert (fixed.game_returns["a", "b"] == [1, -1]).all()


@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker"])
def test_exploitability_matches_open_spiel(name):
    env, game = envs.make(name), pyspiel.load_game(name)
    policy = jax.jit(rl.PPO.preset(env, **TINY).init)(KEY, env, rl.Run()).shared.policy
    policy = policy.replace(params=jax.tree.map(lambda x: 100 * x, policy.params), greedy=False)
    table, cards = TabularPolicy(game), env.deals().shape[1]

    def probs(deal, actions):
        def step(state, action):
            return env.step(KEY, state, action)[
                0
            ], None  # The padding is illegal and changes nothing.

        state, _ = jax.lax.scan(step, env.reset_to(KEY, deal), actions)
        timestep = first_timestep(env, state)
        return policy.act(KEY, policy.initial_memory(timestep), timestep, state)[0].probs

    deals, histories = (
        np.zeros((len(table.states), cards), int),
        np.full((len(table.states), 8), -1),
    )
    for row, state in enumerate(table.states):
        for into, chance in ((deals, True), (histories, False)):
            entries = [e.action for e in state.full_history() if (e.player < 0) == chance]
            into[row, : len(entries)] = entries
    table.action_probability_array[:] = jax.jit(jax.vmap(probs))(jnp.array(deals), histories)
    assert table.action_probability_array.std(0).min() > 0.1
    assert rl.exploitability(policy, env) == pytest.approx(
        peer.exploitability(game, table), abs=1e-5
    )


class Equilibrium(envs.Policy):
    """Kuhn's (1950) solution with α = 1/6: the chance to bet or call, by bets so far and card."""

    def act(self, key, memory, timestep, state):
        chances = jnp.array([[1 / 6, 0, 1 / 2], [1 / 3, 0, 1], [0, 1 / 3, 1], [0, 1 / 2, 1]])
        bet = chances[state.turn + state.owed, state.card(state.turn % 2)]
        return envs.Decision(
            jnp.int32(jax.random.uniform(key) < bet), jnp.array([1 - bet, bet])
        ), None


def test_kuhns_equilibrium_cannot_be_exploited_and_beats_random_play():
    env = envs.make("kuhn_poker")
    players = {"nash": Equilibrium(), "random": envs.controller("random", env)}
    standings = rl.arena(players, env, games=20_000)
    assert standings.exploitability == pytest.approx({"nash": 0, "random": 11 / 24}, abs=1e-6)
    assert standings.ratings["nash"].low > 0 and "Exploitability" in str(standings)
