"""Parallelised Q-learning (Gallici et al., 2025): layer norm in place of replay and targets."""

from jaxrl_agents.algorithms.on_policy import OnPolicyAgent
from jaxrl_agents.algorithms.q_learning import QLearner
from jaxrl_envs.core.settings import setting


class PQN(QLearner, OnPolicyAgent):
    """Q(λ) on ε-greedy rollouts, for discrete actions. All agents share one Q-function."""

    rollout_steps: int = setting(32, "Steps of each environment per update.", at_least=1)
    epochs: int = setting(2, "Passes over each rollout.", at_least=1)
    minibatches: int = setting(16, "Gradient steps per pass.", at_least=1)
    learning_rate: float = setting(3e-3, "The step size at the start.", at_least=0)
    trace_decay: float = setting(0.9, "λ of Q(λ).", at_least=0, at_most=1)
