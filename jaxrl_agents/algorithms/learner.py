"""What all algorithms with one network share: the state, acting, and gradient steps."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array
from jax.flatten_util import ravel_pytree

from jaxrl_agents.algorithms.agent import Agent, AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Choice, Segment, Slots, collect
from jaxrl_agents.networks.constructive import Constructive
from jaxrl_agents.networks.layout import Inputs, per_agent
from jaxrl_agents.networks.models import Model, Prediction
from jaxrl_agents.networks.normalizer import Moments, Normalizer
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_agents.networks.search import SearchPolicy
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory, Policy
from jaxrl_envs.core.random import derive, fused
from jaxrl_envs.core.settings import setting, settings_of
from jaxrl_envs.core.trees import same_structure
from jaxrl_envs.core.vector import VectorEnv
from jaxrl_envs.spaces import Box

_NETWORK, _ENVS, _ROLLOUTS, _MINIBATCHES = range(4)


class Learner(struct.PyTreeNode):
    """The shared part of the state. `key` never changes; `updates` derives new ones from it.

    Attributes:
        past: what the algorithm keeps of earlier policies, such as a target network.
    """

    policy: NetworkPolicy
    optimizer: optax.OptState
    return_moments: Moments
    key: Array
    updates: Array
    past: Any

    @property
    def minibatch_key(self) -> Array:
        return derive(self.key, self.updates, _MINIBATCHES)


class Batch(struct.PyTreeNode):
    """What a loss reads. Arrays are [time, env, seat, ...]; without a memory, time has length 1.

    Attributes:
        target: the return that values should predict, or None without a critic.
        valued: a weight for each sample: 0 for an unknown return, and 1 on average.
        acted: the same, and 0 for a dead agent.
        log_prob, value: as they were when the action was taken.
        advantage: by default `target − value`, standardised over the rollout.
        guide: the logits of a policy to stay near: a search's, or a moving average's.
    """

    inputs: Inputs
    action: Array
    target: Any
    valued: Array
    acted: Any = None
    log_prob: Any = None
    value: Any = None
    advantage: Any = None
    guide: Any = None


class NetworkAgent(Agent):
    """A subclass defines `model`, `loss` and `update`, and may change how it acts."""

    num_envs: int = setting(32, "Environments in one run, over all devices.", at_least=1)
    rollout_steps: int = setting(64, "Steps of each environment per update.", at_least=1)
    learning_rate: float = setting(1e-3, "The step size at the start.", at_least=0)
    muon: bool = setting(False, "Matrices of 16 × 16 and up learn by Muon, and the rest by Adam.")
    anneal: float = setting(
        1.0, "The share of the step size that is gone by the end.", at_least=0, at_most=1
    )
    max_grad_norm: float = setting(0.5, "Longer gradients are scaled down to it.", above=0)
    discount: float = setting(0.99, "γ, per decision.", at_least=0, at_most=1)
    normalize_observations: bool = setting(
        True, "Standardise numeric boxes as they have been seen."
    )
    shaping_fraction: float = setting(
        0.5, "The share of the run over which a task's shaping fades out.", at_least=0
    )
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

    def optimizer(self, run: Run) -> optax.GradientTransformation:
        rate = self.learning_rate * (1 - self.anneal * run.progress)
        clipped = optax.clip_by_global_norm(self.max_grad_norm)
        if self.muon:
            # With that root mean square, its steps are as large as Adam's at the same rate.
            muon = optax.contrib.muon(
                rate, eps=1e-5, muon_weight_dimension_numbers=_matrices, consistent_rms=0.2
            )
            return optax.chain(clipped, muon)
        # On one flat vector, Adam is a few kernels and not a few for every array.
        return optax.flatten(optax.chain(clipped, optax.adam(rate, eps=1e-5)))

    def steps_per_update(self, env: Env) -> int:
        return self.num_envs * self.rollout_steps

    def policy(self, state: AgentState, env: Env) -> Policy:
        return state.shared.policy

    def start_from(self, state: AgentState, policy: Policy) -> AgentState:
        fresh = state.shared.policy
        policy = policy.network if isinstance(policy, SearchPolicy) else policy
        if not isinstance(policy, NetworkPolicy) or type(policy.model) is not type(fresh.model):
            found, wanted = type(getattr(policy, "model", policy)), type(fresh.model)
            raise InputError(
                f"Cannot start from {found.__name__}, as this builds {wanted.__name__}."
            )
        network, params = policy.model.network, policy.params
        if self.network.latent_size and not network.latent_size:
            network = dataclasses.replace(network, latent_size=self.network.latent_size)
            params = {**fresh.params, **params}
        for name, theirs in settings_of(network).items():
            if theirs != (ours := getattr(fresh.model.network, name)):
                raise InputError(
                    f"Cannot start from a policy whose network.{name} is {theirs}, not {ours}."
                )
        if jax.tree.map(jnp.shape, params) != jax.tree.map(jnp.shape, fresh.params):
            raise InputError(
                "Cannot start from a policy with another dueling, critic or mixer, or one that "
                "read a global state of another size."
            )
        moments = policy.normalizer.moments
        if not same_structure(moments, fresh.normalizer.moments):
            raise InputError("Cannot start from a policy with another normalize_observations.")
        trained = fresh.replace(
            params=params,
            normalizer=fresh.normalizer.replace(moments=moments),
            state_normalizer=policy.state_normalizer,
        )
        return state.replace(shared=state.shared.replace(policy=trained, past=self._past(trained)))

    def init(self, key: Array, env: Env, run: Run) -> AgentState:
        count = self.num_envs // run.shards
        envs, timestep = VectorEnv(env, count).reset(
            derive(key, 0, _ENVS), first_slot=run.shard * count
        )
        model = self.model(env)
        memory = model.initial_memory(per_agent(timestep.active, env.kind).shape)
        inputs = model.inputs(timestep, env.kind, memory)
        # Moments have the instance's size, which a constructive model must not depend on.
        standardize = self.normalize_observations and not isinstance(model, Constructive)
        normalizer = Normalizer.create(env.observation_space, standardize)
        policy = NetworkPolicy(None, normalizer, env.action_space, model, env.kind, greedy=True)
        if inputs.global_state is not None:
            states = Box(-jnp.inf, jnp.inf, inputs.global_state.shape[1:])
            policy = policy.replace(state_normalizer=Normalizer.create(states, standardize))
        weights = model.init(fused(derive(key, 0, _NETWORK)), policy.normalize(inputs), memory)
        policy = jax.tree.map(jnp.float32, policy.replace(params=weights["params"]))
        learner = Learner(
            policy=policy,
            optimizer=self.optimizer(run).init(policy.params),
            return_moments=Moments.create(()),
            key=key,
            updates=jnp.uint32(0),
            past=self._past(policy),
        )
        slots = Slots(envs, inputs, memory, jnp.zeros(inputs.active.shape, jnp.float32))
        return AgentState(learner, slots)

    def _past(self, policy: NetworkPolicy) -> Any:
        """`Learner.past` at the start."""
        return None

    def _choose(self, keys: Array, learner: Learner, slots: Slots, env: Env, run: Run) -> Choice:
        prediction, memory = learner.policy.predict(slots.inputs, slots.memory)
        return self._sample(keys, prediction, memory, slots, run)

    def _sample(
        self, keys: Array, prediction: Prediction, memory: Memory, slots: Slots, run: Run
    ) -> Choice:
        behavior = self.explore(prediction.distribution, slots.inputs.action_mask, run)
        action = jax.vmap(lambda d, key: d.sample(seed=fused(key)))(behavior, keys)
        return Choice(action, prediction.value, memory, log_prob=behavior.log_prob(action))

    def _collect(self, learner: Learner, slots: Slots, env: Env, run: Run) -> tuple[Slots, Segment]:
        return collect(
            derive(learner.key, learner.updates, _ROLLOUTS),
            learner.policy,
            lambda keys, slots: self._choose(keys, learner, slots, env, run),
            env,
            slots,
            first_slot=run.shard * (self.num_envs // run.shards),
            steps=self.rollout_steps,
            discount=self.discount,
            shaping=jnp.maximum(self.shaping_fraction - run.progress, 0)
            / jnp.maximum(self.shaping_fraction, 1e-9),
        )

    def _gradient(
        self, policy: NetworkPolicy, batch: Batch, memory: Memory, run: Run
    ) -> tuple[Any, Metrics]:
        def objective(params: Any) -> tuple[Array, Metrics]:
            changed = policy.replace(params=params)
            prediction, _ = changed.predict(batch.inputs, memory, sequence=True)
            return self.loss(params, prediction, batch, run)

        return jax.grad(objective, has_aux=True)(policy.params)

    def _descend(
        self,
        learner: Learner,
        gradient: Callable[[NetworkPolicy, Array], tuple[Any, Metrics]],
        minibatches: Array,
        run: Run,
    ) -> tuple[Learner, Metrics]:
        """A step for each row of `minibatches`, along this device's `gradient` for that row."""
        optimizer = self.optimizer(run)

        def step(carry: tuple[Any, Any], minibatch: Array) -> tuple[tuple[Any, Any], Metrics]:
            params, optimizer_state = carry
            grads, metrics = gradient(learner.policy.replace(params=params), minibatch)
            grads = run.mean(grads)
            changes, optimizer_state = optimizer.update(grads, optimizer_state, params)
            metrics = {**metrics, "grad_norm": jnp.linalg.norm(ravel_pytree(grads)[0])}
            return (optax.apply_updates(params, changes), optimizer_state), metrics

        start = (learner.policy.params, learner.optimizer)
        (params, optimizer_state), metrics = jax.lax.scan(step, start, minibatches)
        policy = learner.policy.replace(params=params)
        learner = learner.replace(policy=policy, optimizer=optimizer_state)
        return learner, jax.tree.map(jnp.mean, metrics)

    def _finish(self, learner: Learner, segment: Segment, run: Run) -> Learner:
        """Ends an update. Observation statistics move only now, so learning saw what acting did."""
        policy = learner.policy.having_seen(segment.inputs, run.mean)
        return learner.replace(policy=policy, updates=learner.updates + 1)


def _matrices(params: Any) -> Any:
    def axes(path: tuple[Any, ...], x: Array) -> Any:
        stacked = int(path[0].key == "sets")  # of several teams or agents
        large = x.ndim == 2 + stacked and min(x.shape[stacked:]) >= 16
        return optax.contrib.MuonDimensionNumbers(stacked, stacked + 1) if large else None

    return jax.tree.map_with_path(axes, params)
