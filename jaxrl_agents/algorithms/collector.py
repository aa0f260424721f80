"""Rollouts for learning, in the layout [time, env, agent, ...]."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from jaxrl_agents.algorithms.returns import Rewards
from jaxrl_agents.networks.layout import Inputs, env_action, per_agent
from jaxrl_agents.networks.policy import NetworkPolicy
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.random import derive, fused
from jaxrl_envs.core.vector import VectorEnv, VectorState


class Slots(struct.PyTreeNode):
    """One device's environments between rollouts. Every leaf leads with the slot axis.

    Attributes:
        running_return: [slots, agents]; the discounted sum of this episode's rewards.
    """

    envs: VectorState
    inputs: Inputs
    memory: Memory
    running_return: Array


class Segment(struct.PyTreeNode):
    """A rollout. Every leaf is [time, slot, ...]."""

    inputs: Inputs
    action: Array
    log_prob: Array
    rewards: Rewards
    running_return: Array


def collect(
    key: Array,
    policy: NetworkPolicy,
    explore: Callable[[Any, Array | None], Any],
    env: Env,
    slots: Slots,
    *,
    first_slot: ArrayLike,
    steps: int,
    discount: ArrayLike,
) -> tuple[Slots, Segment]:
    """Plays `steps` steps in every slot.

    Args:
        explore: the distribution to act by, given the network's and the action mask.
        first_slot: this device's first slot. A slot's draws depend on its number alone.
    """
    count = len(slots.running_return)
    vector, numbers = VectorEnv(env, count), jnp.arange(count) + first_slot

    def sample(distribution: Any, slot: Array, time: Array) -> Array:
        return distribution.sample(seed=fused(derive(key, slot, time)))

    def step(slots: Slots, time: Array) -> tuple[Slots, Segment]:
        inputs = slots.inputs
        prediction, memory = policy.predict(inputs, slots.memory)
        behavior = explore(prediction.distribution, inputs.action_mask)
        action = jax.vmap(sample, (0, 0, None))(behavior, numbers, time)
        taken = env_action(action, policy.action_space, env.kind, batch_axes=1)
        envs, timestep = vector.step(slots.envs, taken)
        memory = policy.model.remember(memory, inputs, action)

        # The rollout's end is bootstrapped like a time-out, and other steps skip the second pass.
        final = policy.model.inputs(timestep, env.kind, memory, final=True)
        paused = timestep.truncated | (time == steps - 1)
        final_value = jax.lax.cond(
            paused.any(),
            lambda: policy.predict(final, memory)[0].value,
            lambda: jnp.zeros_like(prediction.value),
        )
        reward = per_agent(timestep.reward, env.kind)
        running = reward + discount * jnp.where(inputs.first[:, None], 0.0, slots.running_return)
        # Outside games every step is a decision, so a dead agent's value still follows its team.
        rewards = Rewards(
            reward=reward,
            decides=inputs.active if env.kind == "game" else None,
            value=prediction.value,
            cut=(paused | timestep.terminated)[:, None],
            terminated=timestep.terminated[:, None],
            final_value=final_value,
            has_final=final.active if env.kind == "game" else None,
        )
        segment = Segment(inputs, action, behavior.log_prob(action), rewards, running)
        return Slots(
            envs, policy.model.inputs(timestep, env.kind, memory), memory, running
        ), segment

    return jax.lax.scan(step, slots, jnp.arange(steps))
