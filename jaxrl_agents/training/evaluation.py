"""Scores: whole episodes on their own keys, never whichever finish first."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxrl_agents.networks.best_of import BestOf
from jaxrl_agents.networks.constructive import Constructive
from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Decision, Memory, Policy, RandomPolicy
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.rollout import Episode
from jaxrl_envs.core.settings import convert
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.core.trees import select

MAX_EPISODES = 10_000_000
_EPISODES_AT_ONCE = 1024
_PAIRS_AT_ONCE = 2**24  # of nodes, whose attention an encoder holds

# A seed's streams. Scores during training and later evaluations share no episode with each other.
TRAINING, SCORING, EVALUATION, ARENA = range(4)


def seed_key(seed: ArrayLike, stream: int) -> Array:
    return derive(jax.random.key(seed), stream)


class Seated(Policy):
    """`policy` in one seat of a game, and `opponent` in the others.

    An `opener` makes the first `opening` moves of all seats. Given the key, they are the same
    whoever sits where.
    """

    policy: Policy
    opponent: Policy
    seat: ArrayLike
    opener: Policy | None = None
    opening: ArrayLike = 0

    def initial_memory(self, timestep: TimeStep) -> Memory:
        memories = (player.initial_memory(timestep) for player in (self.policy, self.opponent))
        return *memories, jnp.int32(0)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        ours, our_memory = self.policy.act(derive(key, 0), memory[0], timestep, state)
        theirs, their_memory = self.opponent.act(derive(key, 1), memory[1], timestep, state)
        # Both follow every move, as in `rollout`: a reward may come on the other's turn.
        action = select(timestep.active[self.seat], ours.action, theirs.action)
        if self.opener is not None:
            opened, _ = self.opener.act(derive(key, 2), None, timestep, state)
            action = select(memory[2] < self.opening, opened.action, action)
        return Decision(action), (our_memory, their_memory, memory[2] + 1)


class Lineup(Policy):
    """`second` acts for the agents that are `others`, and `first` for the rest."""

    first: Policy
    second: Policy
    others: Array

    def initial_memory(self, timestep: TimeStep) -> Memory:
        return self.first.initial_memory(timestep), self.second.initial_memory(timestep)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        ours, our_memory = self.first.act(derive(key, 0), memory[0], timestep, state)
        theirs, their_memory = self.second.act(derive(key, 1), memory[1], timestep, state)
        return Decision(select(self.others, theirs.action, ours.action)), (our_memory, their_memory)


def play_episode(
    policy: Policy, env: Env, key: Array, number: Array, opponent: Policy | None = None
) -> dict[str, Array]:
    """The return, length and last `info` of episode `number`, averaged over the scored team.

    Other teams play at random by default. In a game, the policy's seat goes round with the number.
    """
    key, scored = derive(key, number), jnp.array(env.teams) == 0
    if env.kind == "game":
        seat = number % env.num_agents
        policy = Seated(policy, opponent or RandomPolicy.create(env), seat)
        scored = jnp.arange(env.num_agents) == seat
    elif any(env.teams):
        policy = Lineup(policy, opponent or RandomPolicy.create(env), ~scored)
    return play_out(policy, env.numbered(number), key, scored)


def play_out(policy: Policy, env: Env, key: Array, scored: Array) -> dict[str, Array]:
    """One episode's metrics, averaged over the `scored` agents."""

    def of_team(x: Array) -> Array:
        return jnp.float32(x).mean(where=scored) if jnp.ndim(x) else jnp.float32(x)

    episode, total = finish_episode(policy, env, key, of_team)
    info = {name: of_team(value) for name, value in episode.timestep.info.items()}
    return {**info, "return": total, "length": jnp.float32(episode.time)}


def finish_episode(
    policy: Policy, env: Env, key: Array, worth: Callable[[Array], Array] = jnp.mean
) -> tuple[Episode, Array]:
    """An episode at its end, and the total `worth` of its rewards. It keeps no other step."""

    def step(carry: tuple[Episode, Array]) -> tuple[Episode, Array]:
        episode, _ = carry[0].advance(env, policy, key)
        return episode, carry[1] + worth(episode.timestep.reward)

    return jax.lax.while_loop(
        lambda carry: ~carry[0].done & (carry[0].time < env.max_steps),
        step,
        (Episode.start(env, policy, key), jnp.float32(0)),
    )


def play_episodes(
    policy: Policy, env: Env, key: Array, numbers: Array, opponent: Policy | None = None
) -> dict[str, Array]:
    model = getattr(policy.policy if isinstance(policy, BestOf) else policy, "model", None)
    pairs = model.tokens(env.observation_space) ** 2 if isinstance(model, Constructive) else 1
    play = functools.partial(play_episode, policy, env, key, opponent=opponent)
    return in_batches(play, numbers, int(np.clip(_PAIRS_AT_ONCE // pairs, 1, _EPISODES_AT_ONCE)))


def in_batches(
    function: Callable[[Array], Any], numbers: Array, at_once: int = _EPISODES_AT_ONCE
) -> Any:
    """`function` of each of `numbers`, in batches that bound the memory."""
    play = jax.vmap(function)
    batches = -(-len(numbers) // at_once)
    if batches == 1:
        return play(numbers)
    padded = jnp.resize(numbers, (batches, -(-len(numbers) // batches)))
    return jax.tree.map(lambda x: x.ravel()[: len(numbers)], jax.lax.map(play, padded))


_play_episodes = jax.jit(play_episodes)


def check_episodes(episodes: int) -> int:
    if not 1 <= (episodes := convert("episodes", episodes, int)) <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, not {episodes}.")
    return episodes


def evaluate(
    policy: Policy, env: Env, *, episodes: int = 128, seed: int = 0, opponent: Policy | None = None
) -> dict[str, np.ndarray]:
    """The `return`, `length` and each `info` metric of every episode, as arrays [episodes].

    The same `seed` gives every policy the same episodes. With several agents, values are means
    over the first team. `opponent` plays any other, by default at random. In a game the policy
    takes each seat in turn. Where the environment holds tasks out, it plays those.
    """
    env.validate()
    env, episodes = env.split("test"), check_episodes(episodes)
    policy.check(env)
    if opponent is not None:
        if not any(env.teams):
            name = type(env.unwrapped).__name__
            raise InputError(f"Only games and opposing teams have an opponent, not {name}.")
        opponent.check(env)
    key = seed_key(seed, EVALUATION)
    return jax.device_get(_play_episodes(policy, env, key, np.arange(episodes), opponent))
