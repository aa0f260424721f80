"""Groups of episodes from one start, and the advantages that compare their members."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_agents.algorithms.collector import Choice, Slots
from jaxrl_agents.algorithms.learner import Batch
from jaxrl_agents.networks.builders import constructive_model
from jaxrl_agents.networks.heads import nth_legal
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.models import Prediction
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Env, MultiAgentEnv, Observation, Outcome, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.trees import select
from jaxrl_envs.spaces import Discrete, Space

Estimator = Literal["gae", "pomo", "rloo", "grpo", "compass"]

# A time that no episode reaches, so its key is free.
_LATENTS = np.uint32(2**32 - 1)


class GroupState(struct.PyTreeNode):
    """`members` and `playing` lead with the group's axis."""

    members: State
    playing: Array
    time: Array


class Group(MultiAgentEnv):
    """`size` episodes of a single-agent `env` from one first state, as agents that never meet.

    It always takes `env.max_steps` steps, so that a rollout is one episode. Those that have
    finished wait and earn nothing.
    """

    env: Env
    size: int = struct.field(pytree_node=False)

    @property
    def num_agents(self) -> int:
        return self.size

    @property
    def max_steps(self) -> int:
        return self.env.max_steps

    @property
    def observation_space(self) -> Space:
        return self.env.observation_space

    @property
    def action_space(self) -> Space:
        return self.env.action_space

    def reset(self, key: Array) -> GroupState:
        members = jax.vmap(lambda: self.env.reset(key), axis_size=self.size)()
        return GroupState(members, jnp.ones(self.size, bool), jnp.int32(0))

    def step(self, key: Array, state: GroupState, action: Array) -> tuple[GroupState, Outcome]:
        keys = jax.vmap(derive, (None, 0))(key, jnp.arange(self.size))
        members, outcome = jax.vmap(self.env.step)(keys, state.members, action)
        reward = jnp.where(state.playing, outcome.reward, 0.0)
        state = GroupState(
            select(state.playing, members, state.members),
            state.playing & ~(outcome.terminated | outcome.truncated),
            state.time + 1,
        )
        return state, Outcome(reward, state.time == self.max_steps, jnp.array(False))

    def observe(self, state: GroupState) -> Observation:
        return jax.vmap(self.env.observe)(state.members)

    def action_mask(self, state: GroupState) -> Any:
        return jax.vmap(self.env.action_mask)(state.members)

    def active(self, state: GroupState) -> Array:
        return state.playing


def group_advantages(returns: Array, estimator: Estimator) -> Array:
    """For episodes' `returns`, [..., group].

    POMO (Kwon et al., 2020) subtracts the group's mean, and RLOO (Kool et al., 2019) the mean of
    the others. GRPO (Shao et al., 2024) also divides by the group's standard deviation. COMPASS
    (Chalumeau et al., 2023) reinforces only the best, and here those that tie share that.
    """
    size = returns.shape[-1]
    # Measured from the best, returns that differ only by rounding can count as equal.
    behind = returns.max(-1, keepdims=True) - returns
    behind = jnp.where(behind <= 1e-6 * abs(returns), 0, behind)
    advantage = behind.mean(-1, keepdims=True) - behind
    if estimator == "rloo":
        return advantage * size / (size - 1)
    if estimator == "grpo":
        return advantage / jnp.maximum(behind.std(-1, keepdims=True), 1e-30)
    if estimator == "compass":
        return advantage * (behind == 0) / (behind == 0).sum(-1, keepdims=True)
    return advantage


def usual_size(estimator: Estimator, env: Env) -> int:
    if estimator == "pomo":
        return getattr(env.unwrapped, "starts", None) or getattr(env.action_space, "n", 0)
    return 1 if estimator == "gae" else 8


def check_groups(estimator: Estimator, size: int, network: Network, env: Env) -> None:
    constructive = constructive_model(network, env) is not None
    if (estimator == "compass") != bool(network.latent_size) or (
        network.latent_size and not constructive
    ):
        raise InputError(
            "compass needs the attention model and a network.latent_size, which nothing else uses."
        )
    if estimator == "gae":
        return
    if env.kind != "single_agent":
        raise InputError(f"The {estimator} estimator needs a single agent, not a {env.kind} task.")
    if estimator == "pomo" and not isinstance(env.action_space, Discrete):
        raise InputError("The pomo estimator needs discrete actions. Use rloo or grpo.")
    if (size or usual_size(estimator, env)) < 2:
        raise InputError(f"The {estimator} estimator needs a group_size of at least 2.")


def encoded(slots: Slots, policy: NetworkPolicy, latents: bool) -> Slots:
    """At the start of the groups' episodes: with their encodings, and if asked random latents."""
    memory = policy.predict(slots.inputs, slots.memory)[1]
    if latents:
        keys = jax.vmap(derive, (0, None, 0))(slots.envs.stream, _LATENTS, slots.envs.episode)
        shape = memory["latent"].shape[1:]
        memory["latent"] = jax.vmap(lambda key: uniform(key, shape, -1.0, 1.0))(keys)
    return slots.replace(memory=memory)


def with_starts(choice: Choice, prediction: Prediction, slots: Slots) -> Choice:
    """`choice`, except that a group's first actions go round the legal ones."""
    legal = _legal(slots.inputs, prediction.distribution.probs.shape)
    starts = nth_legal(legal, jnp.arange(choice.action.shape[-1]))
    action = jnp.where(slots.inputs.first[:, None], starts, choice.action)
    return choice.replace(action=action, log_prob=prediction.distribution.log_prob(action))


def start_weights(batch: Batch) -> Array:
    """[time, env, group]: 1, and for a forced start its importance weight.

    POMO leaves the first action untrained. With this weight, one greedy episode starts well too.
    """
    chance = jnp.exp(batch.log_prob)
    weight = chance / jnp.maximum(chance.mean(-1, keepdims=True), 1e-30)
    return jnp.where(batch.inputs.first[..., None], weight, 1.0)


def _legal(inputs: Inputs, shape: tuple[int, ...]) -> Array:
    return jnp.ones(shape, bool) if inputs.action_mask is None else inputs.action_mask
