"""Deep Q-learning (Mnih et al., 2015), with double, duelling and n-step targets."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from jaxrl_agents.algorithms.agent import Run
from jaxrl_agents.algorithms.collector import Segment
from jaxrl_agents.algorithms.learner import Batch, Learner
from jaxrl_agents.algorithms.off_policy import OffPolicyAgent
from jaxrl_agents.algorithms.q_learning import QLearner
from jaxrl_agents.algorithms.returns import n_step_returns
from jaxrl_agents.networks.heads import at_action
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.settings import setting


class Transition(struct.PyTreeNode):
    """One step. `final` is the view after it and before any reset, so time-outs can bootstrap."""

    inputs: Inputs
    action: Array
    reward: Array
    terminated: Array
    truncated: Array
    final: Inputs


class DQN(QLearner, OffPolicyAgent):
    """Q-learning from a replay buffer, for discrete actions. All agents share one Q-function."""

    rollout_steps: int = setting(4, "Steps of each environment per update.", at_least=1)
    dueling: bool = setting(True, "Q is a state's value plus a centred advantage.")
    double: bool = setting(True, "The learned network picks the action that the target one values.")
    n_step: int = setting(3, "Decisions whose rewards a target adds up.", at_least=1, at_most=100)
    target_rate: float = setting(
        0.1, "How far the target network moves to the learned one per update.", above=0, at_most=1
    )

    def _past(self, policy: NetworkPolicy) -> Any:
        return jax.tree.map(jnp.copy, policy.params)

    def _finish(self, learner: Learner, segment: Segment, run: Run) -> Learner:
        target = optax.incremental_update(learner.policy.params, learner.past, self.target_rate)
        return super()._finish(learner.replace(past=target), segment, run)

    def _window(self, env: Env) -> int:
        # Between two moves of a player, each of the others may move twice.
        return self.n_step * (2 * env.num_agents - 1 if env.kind == "game" else 1)

    def _experience(self, segment: Segment) -> Transition:
        reward, terminated = segment.rewards.reward, segment.rewards.terminated[..., 0]
        action = segment.choice.action
        return Transition(
            segment.inputs, action, reward, terminated, segment.truncated, segment.final
        )

    def _batch(
        self, learner: Learner, steps: Transition, memory: Memory, env: Env, run: Run
    ) -> Batch:
        reward, again = steps.reward, jnp.ones_like(steps.terminated)
        if env.kind == "game":
            mover = steps.inputs.active[0]
            reward = reward.sum(-1, where=mover, keepdims=True)
            again = (steps.final.active & mover).any(-1)
        earned, weight, last, known = n_step_returns(
            reward, again, steps.terminated, steps.truncated, self.discount, self.n_step
        )
        final = jax.tree.map(lambda x: x[last, jnp.arange(len(last))], steps.final)
        ahead, _ = learner.policy.replace(params=learner.past).predict(final, memory)
        value = ahead.value
        if self.double:
            best = learner.policy.predict(final, memory)[0].distribution.mode()
            # With no legal action, the value stays 0.
            legal = True if final.action_mask is None else final.action_mask.any(-1)
            value = jnp.where(legal, at_action(ahead.distribution.logits, best), value)
        inputs, action = jax.tree.map(lambda x: x[:1], (steps.inputs, steps.action))
        target = (earned + weight[:, None] * value)[None]
        return Batch(inputs, action, target, jnp.float32(known)[None, :, None])
