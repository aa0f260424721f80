"""AlphaZero with Gumbel search (Silver et al., 2018; Danihelka et al., 2022)."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxrl_agents.algorithms.agent import AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Choice, Segment, Slots
from jaxrl_agents.algorithms.learner import Batch, Learner
from jaxrl_agents.algorithms.off_policy import OffPolicyAgent
from jaxrl_agents.algorithms.returns import Rewards, lambda_returns
from jaxrl_agents.networks.heads import Categorical
from jaxrl_agents.networks.models import ActorCritic, Model, Prediction
from jaxrl_agents.networks.search import MAX_SIMULATIONS, SearchPolicy, check_searchable
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.random import derive, fused, uniform
from jaxrl_envs.core.settings import setting


class AlphaZero(OffPolicyAgent):
    """Self-play in which a tree search picks every move, and the network learns from the search.

    It needs a zero-sum game for two with perfect information. A step is one move of one game.
    """

    num_envs: int = setting(64, "Games at once, over all devices.", at_least=1)
    rollout_steps: int = setting(32, "Moves of each game per update.", at_least=1)
    learning_rate: float = setting(2e-3, "The step size at the start.", at_least=0)
    max_grad_norm: float = setting(5.0, "Longer gradients are scaled down to it.", above=0)
    discount: float = setting(1.0, "γ, per move of either player.", at_least=0, at_most=1)
    network: Network = setting(
        Network(encoder="resnet", hidden=(128,), activation="relu", shared=True),
        "The encoder and the head.",
    )
    buffer_size: int = setting(
        50_000, "Moves that are kept, rounded down to whole rollouts.", at_least=1, at_most=10**9
    )
    batch_size: int = setting(256, "Samples per gradient step, over all devices.", at_least=1)
    gradient_steps: int = setting(32, "Per update.", at_least=1)
    simulations: int = setting(
        32, "For each move of self-play.", at_least=1, at_most=MAX_SIMULATIONS
    )
    play_simulations: int = setting(
        32,
        "For each move of the trained policy. 0 plays without search.",
        at_least=0,
        at_most=MAX_SIMULATIONS,
    )
    considered_actions: int = setting(
        16, "Moves that the root tries, or simulations / 8 if more.", at_least=1
    )
    temperature: float = setting(
        1.75, "Softens the prior at the root in self-play, so that it never gets too sure.", above=0
    )
    epsilon: float = setting(
        0.2, "The share of moves in self-play that are random.", at_least=0, at_most=1
    )
    trace_decay: float = setting(
        0.8,
        "λ of the value target. 1 is the game's result, and 0 the next search's value.",
        at_least=0,
        at_most=1,
    )
    value_weight: float = setting(2.0, "Of half the squared error of the value.", at_least=0)
    weight_decay: float = setting(1e-4, "Of half the squared weights.", at_least=0)

    def model(self, env: Env) -> Model:
        check_searchable(env)
        return ActorCritic(self.network, env.action_space.n)  # type: ignore[attr-defined]

    def validate(self, env: Env) -> None:
        super().validate(env)
        if self.network.last_action or self.network.last_reward:
            raise InputError("A search cannot use network.last_action or network.last_reward.")

    def policy(self, state: AgentState, env: Env) -> SearchPolicy:
        return self._searcher(state.shared, env, self.play_simulations)

    def loss(
        self, params: Any, prediction: Prediction, batch: Batch, run: Run
    ) -> tuple[Array, Metrics]:
        """The divergence from the search's policy, the value's error and the weights' size."""
        metrics = {
            "policy_loss": Categorical(batch.guide).kl_divergence(prediction.distribution).mean(),
            "value_loss": 0.5 * jnp.mean((prediction.value - batch.target) ** 2),
            "entropy": prediction.distribution.entropy().mean(),
        }
        size = 0.5 * optax.tree.norm(params, squared=True)
        loss = metrics["policy_loss"] + self.value_weight * metrics["value_loss"]
        return loss + self.weight_decay * size, metrics

    def _searcher(self, learner: Learner, env: Env, simulations: int) -> SearchPolicy:
        return SearchPolicy(
            learner.policy, env, simulations, self.considered_actions, self.discount
        )

    def _choose(self, keys: Array, learner: Learner, slots: Slots, env: Env, run: Run) -> Choice:
        searcher = self._searcher(learner, env, self.simulations)

        def draw(key: Array) -> tuple[Array, Array]:
            noise = jax.random.gumbel(fused(derive(key, 0)), (searcher.actions,))
            return noise, uniform(derive(key, 1)) >= self.epsilon

        noise, own = jax.vmap(draw)(keys)
        best, logits, value = searcher.search(slots.envs.env, noise, self.temperature)
        mask = slots.inputs.action_mask
        random = Categorical.masked(noise, None if mask is None else mask[:, 0]).mode()
        action = jnp.where(own, best, random)
        return Choice(
            action[:, None], value[:, None], slots.memory, own=own[:, None], guide=logits[:, None]
        )

    def _experience(self, segment: Segment) -> Batch:
        def sign(active: Array) -> Array:
            return jnp.where(active[..., :1], 1.0, -1.0)

        # Player 0's view is one chain through both players' moves. What follows a random move says
        # nothing about the position, so there the chain ends in the search's value.
        choice, rewards, movers = segment.choice, segment.rewards, sign(segment.inputs.active)
        value, random = movers * choice.value, jnp.logical_not(choice.own)  # type: ignore[arg-type]
        chain = Rewards(
            reward=jnp.where(random, value, rewards.reward[..., :1]),
            decides=None,
            value=value,
            cut=rewards.cut | random,
            terminated=rewards.terminated | random,
            final_value=sign(segment.final.active) * rewards.final_value,
            has_final=None,
        )
        target = movers * lambda_returns(chain, self.discount, self.trace_decay)[0]
        return Batch(
            segment.inputs, choice.action, target, jnp.ones_like(target), guide=choice.guide
        )

    def _batch(self, learner: Learner, steps: Batch, memory: Memory, env: Env, run: Run) -> Batch:
        return steps
