"""What PQN and DQN share: a Q-function, ε-greedy exploration and the loss."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.algorithms.agent import Metrics, Run
from jaxrl_agents.algorithms.learner import Batch, NetworkAgent
from jaxrl_agents.networks.builders import wiring
from jaxrl_agents.networks.heads import Categorical, at_action
from jaxrl_agents.networks.models import Model, Prediction, QFunction
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Discrete


class QLearner(NetworkAgent):
    """For discrete actions."""

    max_grad_norm: float = setting(10.0, "Longer gradients are scaled down to it.", above=0)
    network: Network = setting(
        Network(activation="relu", layer_norm=True), "The encoder and the memory."
    )
    dueling: bool = setting(False, "Q is a state's value plus a centred advantage.")
    epsilon_start: float = setting(1.0, "The first share of random actions.", at_least=0, at_most=1)
    epsilon_end: float = setting(0.01, "The last share of random actions.", at_least=0, at_most=1)
    epsilon_fraction: float = setting(
        0.2, "The share of the run over which ε falls.", above=0, at_most=1
    )

    def model(self, env: Env) -> Model:
        name = type(self).__name__
        if not isinstance(env.action_space, Discrete):
            raise InputError(
                f"{name} needs discrete actions, but {type(env.unwrapped).__name__} has a "
                f"{type(env.action_space).__name__} action space. PPO handles continuous actions."
            )
        if self.network.head != "auto":
            raise InputError(f"{name}'s head is its Q values, so network.head cannot be set.")
        return QFunction(
            self.network, env.action_space.n, **wiring(self.network, env), dueling=self.dueling
        )

    def epsilon(self, run: Run) -> Array:
        fallen = jnp.minimum(run.progress / self.epsilon_fraction, 1.0)
        return self.epsilon_start + fallen * (self.epsilon_end - self.epsilon_start)

    def explore(self, distribution: Categorical, mask: Array | None, run: Run) -> Categorical:
        legal = jnp.ones_like(distribution.logits) if mask is None else jnp.float32(mask)
        uniform = legal / jnp.maximum(legal.sum(-1, keepdims=True), 1)
        greedy = jax.nn.one_hot(distribution.mode(), legal.shape[-1])
        probs = greedy + self.epsilon(run) * (uniform - greedy)
        return Categorical.masked(jnp.log(probs), probs > 0)

    def loss(
        self, params: Any, prediction: Prediction, batch: Batch, run: Run
    ) -> tuple[Array, Metrics]:
        """Half the squared error of the taken action's Q value."""
        q_value = at_action(prediction.distribution.logits, batch.action)
        q_value = q_value if prediction.mixer is None else prediction.mixer(q_value)
        # A dead agent may have no legal action, and so no Q value.
        weight = batch.valued
        if batch.inputs.action_mask is not None:
            weight = jnp.where(batch.inputs.action_mask.any(-1), weight, 0.0)
        loss = 0.5 * jnp.mean(weight * (q_value - batch.target) ** 2)
        mean_q = jnp.mean(weight * q_value)
        return loss, {"value_loss": loss, "q_value": mean_q, "epsilon": self.epsilon(run)}
