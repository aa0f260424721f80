"""Agents that trained apart, scored together."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxrl_agents.report.markup import plain
from jaxrl_agents.report.tables import Table
from jaxrl_agents.training.evaluation import (
    EVALUATION,
    Lineup,
    check_episodes,
    play_episodes,
    seed_key,
)
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError, unknown
from jaxrl_envs.core.policy import Policy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POLICIES = 100


@dataclass(frozen=True)
class CrossPlay:
    """The result of `cross_play`.

    Attributes:
        scores: [policies, policies, episodes]. The row's policy has the first agents.
    """

    names: list[str]
    scores: np.ndarray

    @property
    def matrix(self) -> np.ndarray:
        return self.scores.mean(-1, dtype=float)

    @property
    def together(self) -> float:
        """The mean of the diagonal, where agents have the partners that they trained with."""
        return float(self.matrix.diagonal().mean())

    @property
    def mixed(self) -> float:
        """The mean of the rest."""
        return float(self.matrix[~np.eye(len(self.names), dtype=bool)].mean())

    def figure(self) -> "Figure":
        """The matrix as a heat map."""
        from jaxrl_agents.report.canvas import Plot, compose, short

        def panel(ax: Any) -> None:
            image, numbers = ax.imshow(self.matrix), range(1, len(self.names) + 1)
            ax.set_xticks(range(len(numbers)), map(str, numbers))
            labels = [f"{short(name, 32)}  {i}" for i, name in enumerate(self.names, 1)]
            ax.set_yticks(range(len(numbers)), labels)
            ax.set(xlabel="The other agents", ylabel="The first agents")
            for (row, column), x in np.ndenumerate(self.matrix) if len(numbers) <= 12 else ():
                color = "black" if image.norm(x) > 0.5 else "white"
                ax.text(column, row, f"{x:.3g}", color=color, ha="center", va="center")
            ax.figure.colorbar(image, ax=ax)

        side = max(3.0, min(0.5 * len(self.names), 16))
        return compose(Plot({"cross_play": panel}, height=side + 0.5, width=side + 4))

    def __str__(self) -> str:
        numbers = [str(i) for i in range(1, len(self.names) + 1)]
        rows = zip(numbers, self.names, self.matrix.tolist(), strict=True)
        table = Table(["", "Policy", *numbers], [[i, name, *row] for i, name, row in rows], 2)
        summary = f"Trained together: {self.together:.4g}. Mixed: {self.mixed:.4g}."
        if (episodes := self.scores.shape[-1]) > 1:
            error = self.scores.std(-1, float, ddof=1).max() / episodes**0.5
            summary += f" No cell's standard error is above {error:.2g}."
        return f"{plain(table)}\n\n{summary}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def cross_play(
    policies: Mapping[str, Policy],
    env: Env,
    *,
    episodes: int = 128,
    seed: int = 0,
    score: str = "return",
) -> CrossPlay:
    """Every ordered pair of `policies` plays the same episodes, those of `evaluate`.

    The first of a pair has the first half of the agents, or among opposing teams the first team.

    Args:
        score: `return`, `length` or one of the environment's metrics.
    """
    env.validate()
    env, episodes = env.split("test"), check_episodes(episodes)
    if env.kind != "multi_agent" or env.num_agents < 2:
        name = type(env.unwrapped).__name__
        raise InputError(f"Cross-play needs agents that act at once, not {name}. Try an arena.")
    if not 2 <= len(policies) <= MAX_POLICIES:
        raise InputError(
            f"Cross-play needs 2 to {MAX_POLICIES} policies or seeds, not {len(policies)}."
        )
    for policy in policies.values():
        policy.check(env)
    key, numbers = seed_key(seed, EVALUATION), np.arange(episodes)
    first = next(iter(policies.values()))
    if score not in (metrics := _play.eval_shape(first, first, env, key, numbers)):
        raise unknown("metric", score, metrics)
    pairs = itertools.product(policies.values(), repeat=2)
    scores = np.array([_play(*pair, env, key, numbers)[score] for pair in pairs])
    return CrossPlay(list(policies), scores.reshape(len(policies), len(policies), -1))


@jax.jit
def _play(first: Policy, second: Policy, env: Env, key: jax.Array, numbers: Any) -> Any:
    if any(env.teams):
        return play_episodes(first, env, key, numbers, second)
    others = jnp.arange(env.num_agents) >= env.num_agents / 2
    return play_episodes(Lineup(first, second, others), env, key, numbers)
