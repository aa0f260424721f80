"""Search at test time: play an instance many times, and keep the best solution."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.networks.heads import nth_legal
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.combinatorial.problem import Problem
from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Decision, Memory, Policy, plan_once
from jaxrl_envs.core.random import derive, fused
from jaxrl_envs.core.registry import ENVS
from jaxrl_envs.core.settings import convert
from jaxrl_envs.core.timestep import TimeStep, first_timestep, make_timestep
from jaxrl_envs.core.trees import same_tree

Search = Literal["greedy", "sampling", "starts", "latent"]

MAX_BUDGET = 1_000_000
_USUAL_BUDGET, _AT_ONCE, _POPULATION = 128, 64, 16


def best_of(
    policy: Policy,
    env: Env,
    search: Search = "greedy",
    *,
    budget: int | None = None,
    symmetries: bool = False,
) -> Policy:
    """A policy for `env` that tries `policy` many times at an episode's start, and plays the best.

    Args:
        search: one `greedy` episode, `sampling`, a greedy one from each of the `starts`, or an
            evolution strategy over the `latent` of a policy that COMPASS has trained.
        budget: the episodes for each symmetry. By default 128, or all starts.
        symmetries: repeat the search in all eight of the square's, for `tsp` and `cvrp`.
    """
    search, symmetries = convert("search", search, Search), convert("symmetries", symmetries, bool)
    name = ENVS.name_of(type(env.unwrapped))
    if not isinstance(env, Problem):
        raise InputError(
            f"A search needs a combinatorial problem without wrappers, not this {name}."
        )
    policy.check(env)
    if symmetries and env.symmetries == 1:
        raise InputError(f"{name} has no symmetries.")
    network = policy.model.network if isinstance(policy, NetworkPolicy) else None
    if search == "latent" and not (network and network.latent_size):
        raise InputError("A latent search needs a policy that compass has trained.")
    most = {"greedy": 1, "starts": env.starts}.get(search)
    budget = (most or _USUAL_BUDGET) if budget is None else convert("budget", budget, int)
    limit = 1 if search == "greedy" else MAX_BUDGET
    if not 1 <= budget <= limit:
        raise InputError(
            f"The budget of a {search} search must be from 1 to {limit:,}, not {budget}."
        )
    if isinstance(policy, NetworkPolicy):
        policy = policy.replace(greedy=search in ("greedy", "starts"))
    return BestOf(
        policy, env, search, min(budget, most or budget), env.symmetries if symmetries else 1
    )


class BestOf(Policy):
    """Its memory is the best episode's actions, and how many of them it has played."""

    policy: Any
    env: Problem
    search: Search = struct.field(pytree_node=False)
    budget: int = struct.field(pytree_node=False)
    views: int = struct.field(pytree_node=False)

    def check(self, env: Env) -> None:
        if not same_tree(env, self.env):
            raise InputError("A search plays only the environment that `best_of` was given.")

    def initial_memory(self, timestep: TimeStep) -> Memory:
        return jnp.zeros(self.env.max_steps, jnp.int32), jnp.int32(0)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        def plan() -> Array:
            returns, plans = jax.lax.map(
                lambda view: self._best(derive(key, view), self.env.symmetric(state, view)),
                jnp.arange(self.views),
            )
            return plans[returns.argmax()]

        actions, time = plan_once(memory[1] == 0, memory[0], plan), memory[1]
        space: Any = self.env.action_space
        return Decision.certain(actions[time], space.n), (actions, time + 1)

    def _best(self, key: Array, state: State) -> tuple[Array, Array]:
        """The best return and its actions. A network encodes the instance once for all episodes."""
        timestep = first_timestep(self.env, state)
        memory = self.policy.initial_memory(timestep)
        rounds = -(-self.budget // (_POPULATION if self.search == "latent" else _AT_ONCE))
        width = -(-self.budget // rounds)
        size = memory["latent"].shape[-1] if self.search == "latent" else 0

        def play(number: Array, latent: Array) -> tuple[Array, Array]:
            own = {**memory, "latent": latent[None]} if size else memory
            start = None
            if self.search == "starts":
                everything = jnp.ones(self.env.starts, bool)
                mask = everything if timestep.action_mask is None else timestep.action_mask
                start = nth_legal(mask, number)
            return self._play(derive(key, number), state, timestep, own, start)

        def round_(carry: tuple[Array, Array, _Strategy], first: Array) -> tuple[Any, None]:
            best, plan, strategy = carry
            numbers, latents = first + jnp.arange(width), strategy.ask(derive(key, first, 1), width)
            returns, plans = jax.vmap(play)(numbers, latents)
            returns = jnp.where(numbers < self.budget, returns, -jnp.inf)
            plan = jnp.where(returns.max() > best, plans[returns.argmax()], plan)
            return (jnp.maximum(best, returns.max()), plan, strategy.tell(latents, returns)), None

        start = jnp.float32(-jnp.inf), self.initial_memory(timestep)[0], _Strategy.create(size)
        return jax.lax.scan(round_, start, width * jnp.arange(rounds))[0][:2]

    def _play(
        self, key: Array, state: State, timestep: TimeStep, memory: Memory, start: Array | None
    ) -> tuple[Array, Array]:
        def step(carry: tuple[Any, ...], time: Array) -> tuple[tuple[Any, ...], Array]:
            state, timestep, memory, playing, total = carry
            decision, memory = self.policy.act(derive(key, time), memory, timestep, state)
            action = (
                decision.action if start is None else jnp.where(time == 0, start, decision.action)
            )
            state, outcome = self.env.step(derive(key, time, 1), state, action)
            total += jnp.where(playing, outcome.reward, 0)
            playing &= ~(outcome.terminated | outcome.truncated)
            timestep = make_timestep(self.env, state, outcome, jnp.array(False))
            return (state, timestep, memory, playing, total), action

        carry = state, timestep, memory, jnp.array(True), jnp.float32(0)
        (*_, total), actions = jax.lax.scan(step, carry, jnp.arange(self.env.max_steps))
        return total, actions


class _Strategy(struct.PyTreeNode):
    """An evolution strategy on the cube from −1 to 1, with a spread for each axis."""

    mean: Array
    spread: Array

    @classmethod
    def create(cls, size: int) -> "_Strategy":
        return cls(jnp.zeros(size), jnp.ones(size))

    def ask(self, key: Array, count: int) -> Array:
        noise = jax.random.normal(fused(key), (count, len(self.mean)))
        return jnp.clip(self.mean + self.spread * noise, -1, 1)

    def tell(self, latents: Array, returns: Array) -> "_Strategy":
        """Moves part of the way to the best quarter. Narrowing fast would repeat solutions."""
        elite = latents[jax.lax.top_k(returns, -(-len(returns) // 4))[1]]
        variance = jnp.square(elite - self.mean).mean(0)
        spread = jnp.sqrt(0.9 * self.spread**2 + 0.1 * variance)
        return _Strategy(0.7 * self.mean + 0.3 * elite.mean(0), jnp.maximum(spread, 0.5))
