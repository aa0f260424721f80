"""Proximal policy optimisation (Schulman et al., 2017), for every kind of environment."""

from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxrl_agents.algorithms.agent import AgentState, Metrics, Run
from jaxrl_agents.algorithms.on_policy import Batch, OnPolicyAgent
from jaxrl_agents.networks.models import ActorCritic, Model, Prediction
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.settings import setting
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

    def model(self, env: Env) -> Model:
        space = env.action_space
        if isinstance(space, Discrete):
            return ActorCritic(self.network, space.n)
        if isinstance(space, Box) and jnp.issubdtype(space.dtype, jnp.floating):
            return ActorCritic(self.network, space.shape)
        raise InputError(f"PPO needs discrete actions or a box of floats, not {space}.")

    def policy(self, state: AgentState, env: Env) -> NetworkPolicy:
        return super().policy(state, env).replace(greedy=self.greedy)

    def advantage_scale(self, variance: Array) -> Array:
        return super().advantage_scale(jnp.maximum(variance, self.advantage_floor**2))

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
        return loss, metrics
