"""A round robin between policies, with ratings."""

import contextlib
import functools
import itertools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_agents.report.markup import plain
from jaxrl_agents.report.tables import Table
from jaxrl_agents.stats import Estimate, ratings
from jaxrl_agents.training.evaluation import (
    ARENA,
    MAX_EPISODES,
    Seated,
    in_batches,
    play_out,
    seed_key,
)
from jaxrl_agents.training.exploitability import exploitability
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Policy, RandomPolicy
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.settings import convert

MAX_PLAYERS = 100


@dataclass(frozen=True)
class Standings:
    """The result of `arena`. Intervals are at 95%.

    Attributes:
        ratings: on the Elo scale with mean 0, best first.
        mean_returns: for each pair, the first one's mean return.
        game_returns: for each pair, the first one's return in [opening, seat].
        exploitability: each policy's, where it can be found exactly.
    """

    ratings: dict[str, Estimate]
    mean_returns: dict[tuple[str, str], Estimate]
    game_returns: dict[tuple[str, str], np.ndarray]
    exploitability: dict[str, float]

    def tally(self, pair: tuple[str, str]) -> list[int]:
        """The first one's wins, draws and losses."""
        return [int((np.sign(self.game_returns[pair]) == sign).sum()) for sign in (1, 0, -1)]

    def __str__(self) -> str:
        exact = self.exploitability
        players = Table(
            ["Policy", "Rating", *["Exploitability"] * bool(exact)],
            [[name, r, *[exact.get(name)] * bool(exact)] for name, r in self.ratings.items()],
        )
        pairs = Table(
            ["Policy", "Against", "Wins", "Draws", "Losses", "Mean return"],
            [[*pair, *map(str, self.tally(pair)), m] for pair, m in self.mean_returns.items()],
            labels=2,
        )
        return f"{plain(players)}\n\n{plain(pairs)}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def arena(
    policies: Mapping[str, Policy],
    env: Env,
    *,
    games: int = 200,
    opening_moves: int | None = None,
    seed: int = 0,
) -> Standings:
    """Every pair of `policies` plays `games` games: each opening or deal once from either seat.

    Args:
        opening_moves: the random ones that begin a game. By default up to 4, and none in poker.
    """
    if env.kind != "game" or env.num_agents != 2:
        raise InputError(f"An arena needs a game for two, not {type(env.unwrapped).__name__}.")
    if not 2 <= len(policies) <= MAX_PLAYERS:
        raise InputError(f"An arena needs 2 to {MAX_PLAYERS} policies, not {len(policies)}.")
    game: Any = env.unwrapped
    games = convert("games", games, int)
    if games % 2 or not 2 <= games <= MAX_EPISODES:
        raise InputError(f"games must be an even number from 2 to {MAX_EPISODES:,}, not {games}.")
    usual = 0 if hasattr(game, "deals") else min(4, env.max_steps // 4)
    opening = convert("opening_moves", usual if opening_moves is None else opening_moves, int)
    if not 0 <= opening < env.max_steps:
        raise InputError(f"An opening has from 0 to {env.max_steps - 1} moves, not {opening}.")
    for policy in policies.values():
        policy.check(env)

    played, key = {}, seed_key(seed, ARENA)
    for number, (a, b) in enumerate(itertools.combinations(policies, 2)):
        match = _match(policies[a], policies[b], env, derive(key, number), opening, games)
        played[a, b], lengths = (
            np.asarray(match[k], float).reshape(-1, 2) for k in ("return", "length")
        )
        if games > 2 and not opening and not np.ptp([played[a, b], lengths], axis=1).any():
            warnings.warn(
                f"{a} and {b} seem to replay one game from each seat, which makes their intervals "
                f"far too narrow. Give them opening moves.",
                stacklevel=2,
            )
    most = game.max_return
    if (largest := max(abs(returns).max() for returns in played.values())) > most:
        raise InputError(f"A game returned {largest:g}, but its max_return is {most:g}.")
    rated = ratings({pair: (1 + x.mean(1) / most) / 2 for pair, x in played.items()}, seed=seed)
    means = {
        pair: Estimate(*((2 * x - 1) * most for x in (share.value, share.low, share.high)))
        for pair, share in rated.pairs.items()
    }
    exact = {}
    for name, policy in policies.items():
        with contextlib.suppress(InputError):  # Few games have it, and not every policy.
            exact[name] = exploitability(policy, env)
    return Standings(rated.players, means, played, exact)


@functools.partial(jax.jit, static_argnames="games")
def _match(first: Policy, second: Policy, env: Env, key: Array, opening: int, games: int) -> Any:
    def play(number: Array) -> dict[str, Array]:
        seated = Seated(first, second, number % 2, RandomPolicy.create(env), opening)
        return play_out(seated, env, derive(key, number // 2), jnp.arange(2) == number % 2)

    return in_batches(play, jnp.arange(games))
