"""The update that DQN and AlphaZero share: a rollout into a flashbax buffer, then samples of it."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.algorithms.agent import AgentState, Metrics, Run
from jaxrl_agents.algorithms.collector import Segment, Slots
from jaxrl_agents.algorithms.learner import Batch, Learner, NetworkAgent
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.random import derive, fused
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.trees import select


class Replay(struct.PyTreeNode):
    """The part of the state that lies with the environments. `experience` is [env, time, ...]."""

    slots: Slots
    experience: Any


class OffPolicyAgent(NetworkAgent):
    """A subclass defines `model`, `loss`, what it stores, and the batch that it makes of that."""

    buffer_size: int = setting(
        100_000, "Steps that are kept, rounded down to whole rollouts.", at_least=1, at_most=10**9
    )
    batch_size: int = setting(128, "Samples per gradient step, over all devices.", at_least=1)
    gradient_steps: int = setting(8, "Per update.", at_least=1)
    warmup_steps: int = setting(
        1000, "Steps that are collected before learning.", at_least=0, at_most=10**9
    )

    def validate(self, env: Env) -> None:
        super().validate(env)
        self.model(env)
        least = -(-self._window(env) // self.rollout_steps) * self.steps_per_update(env)
        if self.buffer_size < least:
            raise InputError(
                f"buffer_size = {self.buffer_size:,} must be at least {least:,}, to hold a rollout "
                f"and a whole sample of every environment."
            )

    def can_shard(self, env: Env, shards: int) -> bool:
        return self.num_envs % shards == 0 and self.batch_size % shards == 0

    def init(self, key: Array, env: Env, run: Run) -> AgentState:
        state = super().init(key, env, run)
        rollout = jax.eval_shape(
            lambda s: self._experience(self._collect(s.shared, s.per_env, env, run)[1]), state
        )
        length = self._capacity(env) * self.rollout_steps
        empty = jax.tree.map(
            lambda x: jnp.zeros((x.shape[1], length, *x.shape[2:]), x.dtype), rollout
        )
        return state.replace(per_env=Replay(state.per_env, empty))

    def update(self, state: AgentState, env: Env, run: Run) -> tuple[AgentState, Metrics]:
        from flashbax.buffers import trajectory_buffer  # Slow to load, and only these need it.

        learner, capacity, window = state.shared, self._capacity(env), self._window(env)
        slots, segment = self._collect(learner, state.per_env.slots, env, run)
        # The write head follows from the count of updates, so a buffer shards like its slots.
        buffer = trajectory_buffer.TrajectoryBufferState(
            experience=state.per_env.experience,
            current_index=jnp.int32(learner.updates % capacity) * self.rollout_steps,
            is_full=learner.updates >= capacity,
        )
        # Adding before sampling keeps the buffer in place. The other order would copy it.
        rollout = jax.tree.map(lambda x: x.swapaxes(0, 1), self._experience(segment))
        buffer = trajectory_buffer.add(buffer, rollout)

        def gradient(policy: NetworkPolicy, key: Array) -> tuple[Any, Metrics]:
            size = self.batch_size // run.shards
            sample = trajectory_buffer.sample(buffer, fused(key), size, window, period=1)
            steps = jax.tree.map(lambda x: x.swapaxes(0, 1), sample.experience)
            batch = self._batch(learner.replace(policy=policy), steps, slots.memory, env, run)
            return self._gradient(policy, batch, slots.memory, run)

        numbers = jnp.arange(self.gradient_steps)
        keys = jax.vmap(derive, (None, 0, None))(learner.minibatch_key, numbers, run.shard)
        trained, metrics = self._descend(learner, gradient, keys, run)
        needed = -(-max(self.warmup_steps, window * self.num_envs) // self.steps_per_update(env))
        learned = (trained.policy, trained.optimizer), (learner.policy, learner.optimizer)
        policy, optimizer = select(learner.updates >= needed - 1, *learned)
        learner = self._finish(learner.replace(policy=policy, optimizer=optimizer), segment, run)
        metrics["reward"] = segment.rewards.reward.mean()
        return AgentState(learner, Replay(slots, buffer.experience)), metrics

    def _capacity(self, env: Env) -> int:
        """In rollouts."""
        return self.buffer_size // self.steps_per_update(env)

    def _window(self, env: Env) -> int:
        """The consecutive steps in one sample."""
        return 1

    def _experience(self, segment: Segment) -> Any:
        """What to keep of a rollout, [time, env, ...]."""
        raise NotImplementedError

    def _batch(self, learner: Learner, steps: Any, memory: Memory, env: Env, run: Run) -> Batch:
        """From sampled experience, [window, samples, ...]."""
        raise NotImplementedError
