"""Proximal policy optimisation (Schulman et al., 2017), for every kind of environment."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.algorithms.agent import AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Choice, Segment, Slots
from jaxrl_agents.algorithms.learner import Batch, Learner
from jaxrl_agents.algorithms.on_policy import OnPolicyAgent
from jaxrl_agents.algorithms.returns import spread
from jaxrl_agents.algorithms.self_play import Past, copies, learner_moves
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
    """All agents share one network, so several agents learn by IPPO and a game by self-play."""

    clip: float = setting(0.2, "How far the probability ratio may leave 1.", above=0)
    value_weight: float = setting(0.5, "Of half the critic's squared error.", at_least=0)
    entropy_weight: float = setting(0.01, "Of the entropy bonus.", at_least=0)
    advantage_floor: float = setting(
        0.0,
        "The least spread to divide advantages by, so that a solved task's noise stays small.",
        at_least=0,
    )
    greedy: bool = setting(True, "The trained policy takes its likeliest action, or else samples.")
    role_baseline: bool = setting(True, "In a game, standardise each seat's advantages apart.")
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
        if isinstance(space, Discrete):
            return ActorCritic(self.network, space.n)
        if isinstance(space, Box) and jnp.issubdtype(space.dtype, jnp.floating):
            return ActorCritic(self.network, space.shape)
        raise InputError(f"PPO needs discrete actions or a box of floats, not {space}.")

    def policy(self, state: AgentState, env: Env) -> NetworkPolicy:
        return state.shared.policy.replace(greedy=self.greedy)

    def validate(self, env: Env) -> None:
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
        super().validate(env)

    def can_shard(self, env: Env, shards: int) -> bool:
        pooled = max(self.pool_size, 1) if env.kind == "game" else 1
        return super().can_shard(env, shards) and self.num_envs // shards % pooled == 0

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
            "value_loss": 0.5 * jnp.mean(batch.valued * (prediction.value - batch.target) ** 2),
            "entropy": jnp.mean(batch.acted * prediction.distribution.entropy()),
            "kl": jnp.mean(batch.acted * (ratio - 1 - log_ratio)),
            "clip_fraction": jnp.mean(batch.acted * (ratio != clipped)),
        }
        loss = (
            metrics["policy_loss"]
            + self.value_weight * metrics["value_loss"]
            - self.entropy_weight * metrics["entropy"]
        )
        if batch.guide is not None:
            drift = prediction.distribution.kl_divergence(Categorical(batch.guide))
            metrics["anchor_kl"] = jnp.mean(batch.acted * drift)
            loss += self.anchor_weight * metrics["anchor_kl"]
        return loss, metrics

    def _past(self, policy: NetworkPolicy) -> Past:
        if policy.kind != "game":
            return Past(None, None)
        average = jax.tree.map(jnp.copy, policy.params) if self.anchor_updates else None
        return Past(average, copies(policy, self.pool_size) if self.pool_size else None)

    def _choose(self, keys: Array, learner: Learner, slots: Slots, env: Env, run: Run) -> Choice:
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
        # [roles, time, env, seat]. One seat may be the better one, which says nothing of a move.
        by_role = env.kind == "game" and self.role_baseline
        roles = (
            jnp.moveaxis(batch.inputs.active, -1, 0)[..., None] if by_role else jnp.ones((1,) * 4)
        )
        centered, variance = spread(batch.target - batch.value, roles * batch.acted, run.mean)
        scale = jax.lax.rsqrt(jnp.maximum(variance, self.advantage_floor**2))
        batch = batch.replace(advantage=(roles * centered * scale).sum(0))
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
