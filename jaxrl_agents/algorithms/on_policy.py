"""The update that PPO and PQN share: a rollout, λ-returns, then epochs of minibatches."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.flatten_util import ravel_pytree

from jaxrl_agents.algorithms.agent import Agent, AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Segment, Slots, collect
from jaxrl_agents.algorithms.minibatches import deal, mean_gradient, piece_size, sequences_per_piece
from jaxrl_agents.algorithms.returns import lambda_returns, scale_rewards
from jaxrl_agents.networks.layout import Inputs, of_mover, per_agent
from jaxrl_agents.networks.memories import has_memory
from jaxrl_agents.networks.models import Model, Prediction
from jaxrl_agents.networks.normalizer import Moments, Normalizer
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_agents.networks.recurrent import MinGRU
from jaxrl_agents.networks.settings import Network
from jaxrl_agents.networks.transformer import Transformer
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory, Policy
from jaxrl_envs.core.random import derive, fused
from jaxrl_envs.core.settings import setting, settings_of
from jaxrl_envs.core.trees import same_structure
from jaxrl_envs.core.vector import VectorEnv

_NETWORK, _ENVS, _ROLLOUTS, _EPOCHS = range(4)


class Learner(struct.PyTreeNode):
    """The shared part of the state. `key` never changes; `updates` derives new ones from it."""

    policy: NetworkPolicy
    optimizer: optax.OptState
    return_moments: Moments
    key: Array
    updates: Array


class Batch(struct.PyTreeNode):
    """What a loss reads. Arrays are [time, env, seat, ...]; without a memory, time has length 1.

    Attributes:
        log_prob, value: as they were when the action was taken.
        target: the λ-return.
        advantage: `target − value`, standardised over the rollout.
        acted: a weight for each sample: 0 for a dead agent or an unknown return, and 1 on average.
        valued: the same, but including dead agents.
    """

    inputs: Inputs
    action: Array
    log_prob: Array
    value: Array
    target: Array
    advantage: Array
    acted: Array
    valued: Array


class OnPolicyAgent(Agent):
    """A subclass defines `model` and `loss`, and may change how it explores."""

    num_envs: int = setting(32, "Environments in one run, over all devices.", at_least=1)
    rollout_steps: int = setting(64, "Steps of each environment per update.", at_least=1)
    epochs: int = setting(4, "Passes over each rollout.", at_least=1)
    minibatches: int = setting(4, "Gradient steps per pass.", at_least=1)
    learning_rate: float = setting(1e-3, "Adam's step size at the start.", at_least=0)
    anneal: float = setting(
        1.0, "The share of the step size that is gone by the end.", at_least=0, at_most=1
    )
    max_grad_norm: float = setting(0.5, "Longer gradients are scaled down to it.", above=0)
    discount: float = setting(0.99, "γ, per decision.", at_least=0, at_most=1)
    trace_decay: float = setting(0.95, "λ of GAE and of Q(λ).", at_least=0, at_most=1)
    normalize_observations: bool = setting(
        True, "Standardise numeric boxes as they have been seen."
    )
    normalize_rewards: bool = setting(True, "Scale rewards so that discounted sums are near 1.")
    network: Network = setting(Network(), "The encoder, memory and head.")

    def model(self, env: Env) -> Model:
        raise NotImplementedError

    def loss(
        self, params: Any, prediction: Prediction, batch: Batch, run: Run
    ) -> tuple[Array, Metrics]:
        """The loss on `batch`, given the network's `prediction` for it under `params`.

        The loss and metrics must be means over samples, because a minibatch may arrive in equal
        parts: one for each device, and on a CPU in pieces that fit the cache.
        """
        raise NotImplementedError

    def explore(self, distribution: Any, mask: Array | None, run: Run) -> Any:
        """The distribution that actions are drawn from during training."""
        return distribution

    def advantage_scale(self, variance: Array) -> Array:
        """The factor for advantages with this variance over the rollout."""
        return jax.lax.rsqrt(variance)

    def optimizer(self, run: Run) -> optax.GradientTransformation:
        rate = self.learning_rate * (1 - self.anneal * run.progress)
        clipped = optax.clip_by_global_norm(self.max_grad_norm)
        # On one flat vector, Adam is a few kernels and not a few for every array.
        return optax.flatten(optax.chain(clipped, optax.adam(rate, eps=1e-5)))

    def steps_per_update(self, env: Env) -> int:
        return self.num_envs * self.rollout_steps

    def policy(self, state: AgentState, env: Env) -> NetworkPolicy:
        return state.shared.policy

    def validate(self, env: Env) -> None:
        self.model(env)
        if has_memory(self.network, Transformer):
            self.network.check_heads("memory_size")
        if env.kind == "game" and self.rollout_steps < env.num_agents:
            raise InputError(f"rollout_steps must cover a round of {env.num_agents} moves.")
        if not self.can_shard(env, 1):
            batch = f"num_envs × rollout_steps = {self.num_envs} × {self.rollout_steps}"
            if self._recurrent:
                batch = f"num_envs = {self.num_envs}, as a memory needs whole environments"
            raise InputError(f"minibatches = {self.minibatches} must divide {batch}.")

    def can_shard(self, env: Env, shards: int) -> bool:
        units = self.num_envs // shards * (1 if self._recurrent else self.rollout_steps)
        return self.num_envs % shards == 0 and units % self.minibatches == 0

    def start_from(self, state: AgentState, policy: Policy) -> AgentState:
        fresh = state.shared.policy
        if not isinstance(policy, NetworkPolicy) or type(policy.model) is not type(fresh.model):
            found, wanted = type(getattr(policy, "model", policy)), type(fresh.model)
            raise InputError(
                f"Cannot start from {found.__name__}, as this builds {wanted.__name__}."
            )
        for name, theirs in settings_of(policy.model.network).items():
            if theirs != (ours := getattr(self.network, name)):
                raise InputError(
                    f"Cannot start from a policy whose network.{name} is {theirs}, not {ours}."
                )
        moments = policy.normalizer.moments
        if not same_structure(moments, fresh.normalizer.moments):
            raise InputError("Cannot start from a policy with another normalize_observations.")
        trained = fresh.replace(
            params=policy.params, normalizer=fresh.normalizer.replace(moments=moments)
        )
        return state.replace(shared=state.shared.replace(policy=trained))

    def init(self, key: Array, env: Env, run: Run) -> AgentState:
        count = self.num_envs // run.shards
        envs, timestep = VectorEnv(env, count).reset(
            derive(key, 0, _ENVS), first_slot=run.shard * count
        )
        model = self.model(env)
        memory = model.initial_memory(per_agent(timestep.active, env.kind).shape)
        inputs = model.inputs(timestep, env.kind, memory)
        normalizer = Normalizer.create(env.observation_space, self.normalize_observations)
        features = inputs.replace(obs=normalizer(inputs.obs))
        params = model.init(fused(derive(key, 0, _NETWORK)), features, memory)["params"]
        policy = NetworkPolicy(params, normalizer, env.action_space, model, env.kind, greedy=True)
        learner = Learner(
            policy=jax.tree.map(jnp.float32, policy),
            optimizer=self.optimizer(run).init(params),
            return_moments=Moments.create(()),
            key=key,
            updates=jnp.uint32(0),
        )
        slots = Slots(envs, inputs, memory, jnp.zeros(inputs.active.shape, jnp.float32))
        return AgentState(learner, slots)

    def update(self, state: AgentState, env: Env, run: Run) -> tuple[AgentState, Metrics]:
        learner: Learner = state.shared
        slots, segment = collect(
            derive(learner.key, learner.updates, _ROLLOUTS),
            learner.policy,
            lambda distribution, mask: self.explore(distribution, mask, run),
            env,
            state.per_env,
            first_slot=run.shard * (self.num_envs // run.shards),
            steps=self.rollout_steps,
            discount=self.discount,
        )
        metrics = {"reward": segment.rewards.reward.mean()}
        if self.normalize_rewards:
            scaled, moments = scale_rewards(
                segment.rewards.reward, segment.running_return, learner.return_moments, run.mean
            )
            segment = segment.replace(rewards=segment.rewards.replace(reward=scaled))
            learner = learner.replace(return_moments=moments)
        batch, metrics["explained_variance"] = self._batch(segment, env, run)
        learner, losses = self._fit(learner, batch, state.per_env.memory, run)
        # Only now, so that learning sees the observations exactly as acting did.
        normalizer = learner.policy.normalizer.update(segment.inputs.obs, run.mean)
        policy = learner.policy.replace(normalizer=normalizer)
        learner = learner.replace(policy=policy, updates=learner.updates + 1)
        return AgentState(learner, slots), {**losses, **metrics}

    @property
    def _recurrent(self) -> bool:
        return self.network.memory != "none"

    def _batch(self, segment: Segment, env: Env, run: Run) -> tuple[Batch, Array]:
        """The rollout with its targets, and the share of their variance that values explain."""
        target, known = lambda_returns(segment.rewards, self.discount, self.trace_decay)
        active, value = segment.inputs.active, segment.rewards.value
        if env.kind == "game":
            target, known, active = (of_mover(x, active) for x in (target, known, active))
        weights = jnp.stack([known & active, known]).astype(jnp.float32)
        acted, valued = weights / jnp.maximum(
            run.mean(weights.mean((1, 2, 3), keepdims=True)), 1e-9
        )

        both = jnp.stack([target - value, target])
        centered = both - run.mean((acted * both).mean((1, 2, 3), keepdims=True))
        error, spread = run.mean((acted * centered**2).mean((1, 2, 3))) + 1e-12
        advantage = centered[0] * self.advantage_scale(error)
        batch = Batch(
            segment.inputs,
            segment.action,
            segment.log_prob,
            value,
            target,
            advantage,
            acted,
            valued,
        )
        return batch, 1 - error / spread

    def _fit(
        self, learner: Learner, batch: Batch, memory: Memory, run: Run
    ) -> tuple[Learner, Metrics]:
        optimizer, key = self.optimizer(run), derive(learner.key, learner.updates, _EPOCHS)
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

        def objective(params: Any, batch: Batch, memory: Memory) -> tuple[Array, Metrics]:
            policy = learner.policy.replace(params=params)
            prediction, _ = policy.predict(batch.inputs, memory, sequence=True)
            return self.loss(params, prediction, batch, run)

        def descend(carry: tuple[Any, Any], chosen: Array) -> tuple[tuple[Any, Any], Metrics]:
            params, optimizer_state = carry
            gradient = functools.partial(jax.grad(objective, has_aux=True), params)
            size = len(chosen) if self._recurrent else piece_size(len(chosen), params)
            if has_memory(self.network, Transformer, MinGRU):
                size = sequences_per_piece(len(chosen), steps * batch.inputs.active.shape[-1])
            grads, metrics = mean_gradient(
                lambda piece: gradient(*minibatch(piece)), chosen.reshape(-1, size), params
            )
            grads = run.mean(grads)
            changes, optimizer_state = optimizer.update(grads, optimizer_state, params)
            metrics = {**metrics, "grad_norm": jnp.linalg.norm(ravel_pytree(grads)[0])}
            return (optax.apply_updates(params, changes), optimizer_state), metrics

        units = slots if self._recurrent else slots * steps
        (params, optimizer_state), metrics = jax.lax.scan(
            descend,
            (learner.policy.params, learner.optimizer),
            deal(key, units, self.epochs, self.minibatches, run.shard),
        )
        policy = learner.policy.replace(params=params)
        learner = learner.replace(policy=policy, optimizer=optimizer_state)
        return learner, jax.tree.map(jnp.mean, metrics)
