"""Parallelised Q-learning (Gallici et al., 2025): layer norm in place of replay and targets."""

import jax.numpy as jnp

from jaxrl_agents.algorithms.agent import Run
from jaxrl_agents.algorithms.collector import Segment
from jaxrl_agents.algorithms.learner import Batch, Learner
from jaxrl_agents.algorithms.on_policy import OnPolicyAgent
from jaxrl_agents.algorithms.q_learning import QLearner
from jaxrl_agents.networks.builders import check_team
from jaxrl_agents.networks.mixers import MixerName
from jaxrl_agents.networks.models import Model
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.settings import setting


class PQN(QLearner, OnPolicyAgent):
    """Q(λ) on ε-greedy rollouts, for discrete actions. Without a mixer, each agent learns alone."""

    rollout_steps: int = setting(32, "Steps of each environment per update.", at_least=1)
    epochs: int = setting(2, "Passes over each rollout.", at_least=1)
    minibatches: int = setting(16, "Gradient steps per pass.", at_least=1)
    learning_rate: float = setting(3e-3, "The step size at the start.", at_least=0)
    trace_decay: float = setting(0.9, "λ of Q(λ).", at_least=0, at_most=1)
    mixer: MixerName = setting("none", "A team learns one value: by `vdn` or by `qmix`.")

    def model(self, env: Env) -> Model:
        if self.mixer != "none":
            check_team(f"The {self.mixer} mixer", env)
        return super().model(env).clone(mixer=self.mixer)

    def _batch(
        self, learner: Learner, segment: Segment, memory: Memory, env: Env, run: Run
    ) -> Batch:
        if self.mixer != "none":
            own = segment.rewards.reward
            team = jnp.broadcast_to(own.mean(-1, keepdims=True), own.shape)
            segment = segment.replace(rewards=segment.rewards.replace(reward=team))
        return super()._batch(learner, segment, memory, env, run)
