"""Proximal policy optimisation (Schulman et al., 2017), for every kind of environment."""

from dataclasses import replace
from typing import Any, Literal, Self

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.algorithms.agent import AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Choice, Segment, Slots
from jaxrl_agents.algorithms.groups import (
    Estimator,
    Group,
    check_groups,
    encoded,
    group_advantages,
    start_weights,
    usual_size,
    with_starts,
)
from jaxrl_agents.algorithms.learner import Batch, Learner
from jaxrl_agents.algorithms.on_policy import OnPolicyAgent
from jaxrl_agents.algorithms.returns import spread
from jaxrl_agents.algorithms.self_play import Past, copies, learner_moves
from jaxrl_agents.networks.builders import constructive_model, wiring
from jaxrl_agents.networks.heads import Categorical
from jaxrl_agents.networks.models import ActorCritic, Model, Prediction
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trees import select
from jaxrl_envs.spaces import Box, Discrete


class PPO(OnPolicyAgent):
    """Several agents learn by IPPO, and a game by self-play."""

    clip: float = setting(0.2, "How far the probability ratio may leave 1.", above=0)
    value_weight: float = setting(0.5, "Of half the critic's squared error.", at_least=0)
    entropy_weight: float = setting(0.01, "Of the entropy bonus.", at_least=0)
    advantage_floor: float = setting(
        0.0,
        "The least spread to divide advantages by, so that a solved task's noise stays small.",
        at_least=0,
    )
    critic: Literal["local", "central"] = setting(
        "local", "A `central` one also reads the global state."
    )
    estimator: Estimator = setting(
        "gae",
        "Of advantages: `gae` with a critic, or in a group `pomo`, `rloo`, `grpo`, `compass`.",
    )
    group_size: int = setting(
        0,
        "Episodes from each start; with `gae`, only for `attention`. 0 means one for each first "
        "action with `pomo`, 1 with `gae`, or else 8.",
        at_least=0,
    )
    greedy: bool = setting(True, "The trained policy takes its likeliest action, or else samples.")
    role_baseline: bool = setting(True, "Standardise the advantages of each opposing side apart.")
    pool_size: int = setting(
        0, "In a game, the past policies kept as opponents.", at_least=0, at_most=1024
    )
    pool_share: float = setting(0.5, "Of the games, against the pool.", at_least=0, at_most=1)
    pool_interval: int = setting(20, "Updates between two entries into the pool.", at_least=1)
    anchor_weight: float = setting(
        0.0, "In a game, of the KL divergence from a moving average of the policy.", at_least=0
    )
    anchor_updates: int = setting(
        0, "The horizon of that average, in updates; 0 keeps none.", at_least=0
    )

    def model(self, env: Env) -> Model:
        space = env.action_space
        if model := constructive_model(self.network, env):
            return model
        parts = {**wiring(self.network, env), "central": self.critic == "central"}
        if isinstance(space, Discrete):
            return ActorCritic(self.network, space.n, **parts)
        if isinstance(space, Box) and jnp.issubdtype(space.dtype, jnp.floating):
            return ActorCritic(self.network, space.shape, **parts)
        raise InputError(f"PPO needs discrete actions or a box of floats, not {space}.")

    def policy(self, state: AgentState, env: Env) -> NetworkPolicy:
        return state.shared.policy.replace(greedy=self.greedy, kind=env.kind)

    def init(self, key: Array, env: Env, run: Run) -> AgentState:
        agent, env = self._in_groups(env)
        return super(PPO, agent).init(key, env, run)

    def update(self, state: AgentState, env: Env, run: Run) -> tuple[AgentState, Metrics]:
        agent, env = self._in_groups(env)
        if agent.network.encoder != "attention":
            return super(PPO, agent).update(state, env, run)
        slots = encoded(state.per_env, state.shared.policy, self.estimator == "compass")
        after, metrics = super(PPO, agent).update(state.replace(per_env=slots), env, run)
        return after.replace(per_env=after.per_env.replace(memory=state.per_env.memory)), metrics

    def steps_per_update(self, env: Env) -> int:
        agent, env = self._in_groups(env)
        return self.num_envs * agent.rollout_steps * (env.size if isinstance(env, Group) else 1)

    def validate(self, env: Env) -> None:
        check_groups(self.estimator, self.group_size, self.network, env)
        if env.kind == "game" and self.num_envs % max(self.pool_size, 1):
            raise InputError(
                f"pool_size = {self.pool_size} must divide num_envs = {self.num_envs}."
            )
        if env.kind == "game" and self.anchor_weight > 0 and not self.anchor_updates:
            raise InputError(
                "anchor_weight needs a moving average. Set anchor_updates, such as 50."
            )
        if env.kind == "game" and self.anchor_updates and isinstance(env.action_space, Box):
            raise InputError("anchor_updates needs discrete actions.")
        wiring(self.network, env)
        agent, env = self._in_groups(env)
        if self.critic == "central" and isinstance(env, Group):
            raise InputError("Neither a group's estimator nor attention has a central critic.")
        super(PPO, agent).validate(env)

    def can_shard(self, env: Env, shards: int) -> bool:
        pooled = max(self.pool_size, 1) if env.kind == "game" else 1
        agent, env = self._in_groups(env)
        return super(PPO, agent).can_shard(env, shards) and self.num_envs // shards % pooled == 0

    def loss(
        self, params: Any, prediction: Prediction, batch: Batch, run: Run
    ) -> tuple[Array, Metrics]:
        """The clipped objective, the critic's error and the entropy bonus. Extend it by `super`."""
        log_ratio = prediction.distribution.log_prob(batch.action) - batch.log_prob
        ratio = jnp.exp(log_ratio)
        clipped = jnp.clip(ratio, 1 - self.clip, 1 + self.clip)
        gain = jnp.minimum(ratio * batch.advantage, clipped * batch.advantage)
        metrics = {
            "policy_loss": -jnp.mean(batch.acted * gain),
            "entropy": jnp.mean(batch.acted * prediction.distribution.entropy()),
            "kl": jnp.mean(batch.acted * (ratio - 1 - log_ratio)),
            "clip_fraction": jnp.mean(batch.acted * (ratio != clipped)),
        }
        loss = metrics["policy_loss"]
        if batch.target is not None:
            error = prediction.value - batch.target
            metrics["value_loss"] = 0.5 * jnp.mean(batch.valued * error**2)
            loss += self.value_weight * metrics["value_loss"]
        loss -= self.entropy_weight * metrics["entropy"]
        if batch.guide is not None:
            drift = prediction.distribution.kl_divergence(Categorical(batch.guide))
            metrics["anchor_kl"] = jnp.mean(batch.acted * drift)
            loss += self.anchor_weight * metrics["anchor_kl"]
        return loss, metrics

    def _in_groups(self, env: Env) -> tuple[Self, Env]:
        """This agent and `env` as they train. In groups, a rollout is one episode."""
        constructive = constructive_model(self.network, env) is not None
        if isinstance(env, Group) or (self.estimator == "gae" and not constructive):
            return self, env
        network = replace(self.network, encoder="attention") if constructive else self.network
        size = self.group_size or usual_size(self.estimator, env)
        return self.replace(rollout_steps=env.max_steps, network=network), Group(env, size)

    def _past(self, policy: NetworkPolicy) -> Past:
        if policy.kind != "game":
            return Past(None, None)
        average = jax.tree.map(jnp.copy, policy.params) if self.anchor_updates else None
        return Past(average, copies(policy, self.pool_size) if self.pool_size else None)

    def _choose(self, keys: Array, learner: Learner, slots: Slots, env: Env, run: Run) -> Choice:
        if self.estimator == "pomo":
            prediction, memory = learner.policy.predict(slots.inputs, slots.memory)
            return with_starts(
                self._sample(keys, prediction, memory, slots, run), prediction, slots
            )
        if learner.past.pool is None:
            return super()._choose(keys, learner, slots, env, run)
        own = learner_moves(slots, self.pool_share)
        ours, theirs = (
            learner.policy.predict(slots.inputs, slots.memory),
            learner.past.predict(slots),
        )
        prediction, memory = select(own, ours, theirs)
        return self._sample(keys, prediction, memory, slots, run).replace(own=own[:, None])

    def _batch(
        self, learner: Learner, segment: Segment, memory: Memory, env: Env, run: Run
    ) -> Batch:
        batch = super()._batch(learner, segment, memory, env, run)
        if self.estimator == "gae":
            advantage = batch.target - batch.value
        else:
            advantage = group_advantages(segment.rewards.reward.sum(0), self.estimator)
            batch = batch.replace(target=None, value=None)
        # [roles, time, env, seat]. One seat may be the better one, which says nothing of a move.
        roles = jnp.ones((1,) * 4)
        if self.role_baseline and env.kind == "game":
            roles = jnp.moveaxis(batch.inputs.active, -1, 0)[..., None]
        elif self.role_baseline and len(teams := sorted(set(env.teams))) > 1:
            roles = jnp.array([[[[own == team for own in env.teams]]] for team in teams])
        centered, variance = spread(advantage, roles * batch.acted, run.mean)
        scale = jax.lax.rsqrt(jnp.maximum(variance, self.advantage_floor**2))
        # A group's advantages are centred already, or like COMPASS's must not be.
        advantage = (roles * (centered if self.estimator == "gae" else advantage) * scale).sum(0)
        if self.estimator == "pomo":
            advantage *= start_weights(batch)
        batch = batch.replace(advantage=jnp.broadcast_to(advantage, batch.acted.shape))
        if learner.past.average is None:
            return batch
        average = learner.policy.replace(params=learner.past.average)
        prediction, _ = average.predict(batch.inputs, memory, sequence=True)
        return batch.replace(guide=prediction.distribution.logits)

    def _finish(self, learner: Learner, segment: Segment, run: Run) -> Learner:
        learner = super()._finish(learner, segment, run)
        horizon, interval = self.anchor_updates, self.pool_interval
        return learner.replace(
            past=learner.past.add(learner.policy, learner.updates, horizon, interval)
        )
