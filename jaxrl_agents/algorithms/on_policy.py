"""The update that PPO and PQN share: a rollout, λ-returns, then epochs of minibatches."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.algorithms.agent import AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Segment
from jaxrl_agents.algorithms.learner import Batch, Learner, NetworkAgent
from jaxrl_agents.algorithms.minibatches import deal, mean_gradient, piece_size, sequences_per_piece
from jaxrl_agents.algorithms.returns import lambda_returns, scale_rewards, spread
from jaxrl_agents.networks.layout import of_mover
from jaxrl_agents.networks.memories import has_memory
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_agents.networks.recurrent import MinGRU
from jaxrl_agents.networks.transformer import Transformer
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.settings import setting


class OnPolicyAgent(NetworkAgent):
    """A subclass defines `model` and `loss`, and may change how it explores."""

    epochs: int = setting(4, "Passes over each rollout.", at_least=1)
    minibatches: int = setting(4, "Gradient steps per pass.", at_least=1)
    trace_decay: float = setting(0.95, "λ of GAE and of Q(λ).", at_least=0, at_most=1)
    normalize_rewards: bool = setting(True, "Scale rewards so that discounted sums are near 1.")

    def validate(self, env: Env) -> None:
        self.model(env)
        if has_memory(self.network, Transformer):
            self.network.check_heads("memory_size")
        if env.kind == "game" and self.rollout_steps < env.num_agents:
            raise InputError(f"rollout_steps must cover a round of {env.num_agents} moves.")
        if not self.can_shard(env, 1):
            batch = f"num_envs × rollout_steps = {self.num_envs} × {self.rollout_steps}"
            if self._recurrent:
                batch = f"num_envs = {self.num_envs}, as this network needs whole environments"
            raise InputError(f"minibatches = {self.minibatches} must divide {batch}.")

    def can_shard(self, env: Env, shards: int) -> bool:
        units = self.num_envs // shards * (1 if self._recurrent else self.rollout_steps)
        return self.num_envs % shards == 0 and units % self.minibatches == 0

    def update(self, state: AgentState, env: Env, run: Run) -> tuple[AgentState, Metrics]:
        learner, memory = state.shared, state.per_env.memory
        slots, segment = self._collect(learner, state.per_env, env, run)
        metrics = {"reward": segment.rewards.reward.mean()}
        if self.normalize_rewards:
            scaled, moments = scale_rewards(
                segment.rewards.reward, segment.running_return, learner.return_moments, run.mean
            )
            segment = segment.replace(rewards=segment.rewards.replace(reward=scaled))
            learner = learner.replace(return_moments=moments)
        batch = self._batch(learner, segment, memory, env, run)
        if batch.target is not None:
            both = jnp.stack([batch.target - batch.value, batch.target])
            error, total = spread(both, batch.acted, run.mean)[1].ravel()
            metrics["explained_variance"] = 1 - error / total
        learner, losses = self._fit(learner, batch, memory, run)
        return AgentState(self._finish(learner, segment, run), slots), {**losses, **metrics}

    @property
    def _recurrent(self) -> bool:
        """Whether minibatches need whole environments."""
        return self.network.memory != "none" or self.network.encoder == "attention"

    def _batch(
        self, learner: Learner, segment: Segment, memory: Memory, env: Env, run: Run
    ) -> Batch:
        """The rollout with its targets. `memory` is the one that it began with."""
        target, known = lambda_returns(segment.rewards, self.discount, self.trace_decay)
        active, choice = segment.inputs.active, segment.choice
        if env.kind == "game":
            target, known, active = (of_mover(x, active) for x in (target, known, active))
        known = known if choice.own is None else known & choice.own
        weights = jnp.stack([known & active, known]).astype(jnp.float32)
        acted, valued = weights / jnp.maximum(
            run.mean(weights.mean((1, 2, 3), keepdims=True)), 1e-9
        )
        return Batch(
            segment.inputs, choice.action, target, valued, acted, choice.log_prob, choice.value
        )

    def _fit(
        self, learner: Learner, batch: Batch, memory: Memory, run: Run
    ) -> tuple[Learner, Metrics]:
        steps, slots = batch.inputs.first.shape

        def minibatch(chosen: Array) -> tuple[Batch, Memory]:
            if self._recurrent:
                return (
                    jax.tree.map(lambda x: x[:, chosen], batch),
                    jax.tree.map(lambda x: x[chosen], memory),
                )
            # Units count along each slot's time first, so a device holds a contiguous range.
            rows = chosen % steps * slots + chosen // steps
            return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:])[rows][None], batch), memory

        def gradient(policy: NetworkPolicy, chosen: Array) -> tuple[Any, Metrics]:
            size = len(chosen) if self._recurrent else piece_size(len(chosen), policy.params)
            rows = steps * batch.inputs.active.shape[-1]
            if has_memory(self.network, Transformer, MinGRU):
                size = sequences_per_piece(len(chosen), rows)
            if self.network.encoder == "attention":  # A decoder's row is lighter than a block's.
                size = sequences_per_piece(len(chosen), rows // 4)
            return mean_gradient(
                lambda piece: self._gradient(policy, *minibatch(piece), run),
                chosen.reshape(-1, size),
                policy.params,
            )

        units = slots if self._recurrent else slots * steps
        dealt = deal(learner.minibatch_key, units, self.epochs, self.minibatches, run.shard)
        return self._descend(learner, gradient, dealt, run)
