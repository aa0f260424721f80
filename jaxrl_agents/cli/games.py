"""`jaxrl arena`, and `jaxrl play` against a person."""

import dataclasses
import json
from typing import Any

import jax
import numpy as np

from jaxrl_agents.experiments.parsing import parse_env
from jaxrl_agents.experiments.policies import every_policy, find_policies
from jaxrl_agents.training.evaluation import Seated
from jaxrl_envs.core.env import Game, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Decision, Memory, Policy
from jaxrl_envs.core.rollout import Episode
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Discrete

_COLUMNS = ("policy", "against", "wins", "draws", "losses", "return")


def arena(
    task: str, names: list[str], games: int, opening: int | None, seed: int, as_json: bool
) -> None:
    from jaxrl_agents.experiments.arena import arena

    env = parse_env(task)
    policies = every_policy(names, env, task)
    standings = arena(policies, env, games=games, opening_moves=opening, seed=seed)
    if not as_json:
        print(f"{games:,} games of {task} for each pair, with 95% intervals\n\n{standings}")
        return
    pairs = [
        dict(zip(_COLUMNS, (*pair, *standings.tally(pair), dataclasses.asdict(mean)), strict=True))
        for pair, mean in standings.mean_returns.items()
    ]
    ratings = {name: dataclasses.asdict(rating) for name, rating in standings.ratings.items()}
    print(
        json.dumps({"ratings": ratings, "pairs": pairs, "exploitability": standings.exploitability})
    )


class _Typed(Policy):
    action: Any

    def act(
        self, key: jax.Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        return Decision(self.action), memory


def play(policy: str, task: str, seat: int, seed: int) -> None:
    env = parse_env(task)
    if not isinstance(env, Game) or not isinstance(env.action_space, Discrete):
        raise InputError(f"--human needs a turn-based game with discrete actions, not {task}.")
    if not 0 <= seat < env.num_agents:
        raise InputError(f"--human must be a seat from 0 to {env.num_agents - 1}, not {seat}.")
    (named,) = find_policies(policy, env, task, every_seed=False)

    def table(action: int) -> Seated:
        return Seated(_Typed(np.int32(action)), named.policy, np.int32(seat))

    key, advance, total = jax.random.key(seed), jax.jit(Episode.advance), 0.0
    episode = jax.device_get(Episode.start(env, table(0), key))
    print(f"You are player {seat}. Type a move, `moves` for the legal ones, or `quit`.")
    while not episode.done:
        before, yours = episode.state, episode.timestep.active[seat]
        typed = _ask(env, before, episode.timestep.action_mask) if yours else 0
        if typed is None:
            return
        episode, action = jax.device_get(advance(episode, env, table(typed), key))
        total += float(episode.timestep.reward[seat])
        if not yours:
            print(f"{named.algorithm} plays {env.action_name(before, int(action))}.")
    # After a fold nothing has changed, and the text would show the folder's card.
    if env.text(episode.state) != env.text(before):
        print(f"\n{env.text(episode.state)}\n")
    print(
        f"{('You lose', 'A draw', 'You win')[int(np.sign(total)) + 1]}. Your return is {total:g}."
    )


def _ask(env: Game, state: State, mask: np.ndarray | None) -> int | None:
    """A legal action, or None to stop."""
    legal = range(env.action_space.n) if mask is None else np.flatnonzero(mask).tolist()  # type: ignore[attr-defined]
    moves = {env.action_name(state, action).lower(): action for action in legal}
    choices = ", ".join(moves)
    print(f"\n{env.text(state)}\n")
    while True:
        try:
            typed = input(f"Your move{f' ({choices})' * (len(choices) < 40)}: ").strip().lower()
        except EOFError:
            return None
        if typed in moves or typed == "quit":
            return moves.get(typed)
        mistake = "" if typed in ("", "moves") else f"{typed!r} is no legal move. "
        print(f"{mistake}You may play {choices}.")
