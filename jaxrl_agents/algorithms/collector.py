"""Rollouts for learning, in the layout [time, env, agent, ...]."""

from collections.abc import Callable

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
from jaxrl_envs.core.random import derive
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


class Choice(struct.PyTreeNode):
    """What the seats do at one step. Arrays are [slot, seat, ...].

    Attributes:
        memory: after this step. A rollout does not keep it.
        own: the action is the learner's own, and not a pool's or a random one. None means always.
        guide: the logits of a better policy, from a search.
    """

    action: Array
    value: Array
    memory: Memory
    log_prob: Array | None = None
    own: Array | None = None
    guide: Array | None = None


class Segment(struct.PyTreeNode):
    """A rollout. Every leaf is [time, slot, ...], and under `jit` an unread one costs nothing.

    Attributes:
        final: the inputs after each step, before any reset.
    """

    inputs: Inputs
    choice: Choice
    rewards: Rewards
    truncated: Array
    final: Inputs
    running_return: Array


def collect(
    key: Array,
    policy: NetworkPolicy,
    choose: Callable[[Array, Slots], Choice],
    env: Env,
    slots: Slots,
    *,
    first_slot: ArrayLike,
    steps: int,
    discount: ArrayLike,
    shaping: ArrayLike = 0.0,
) -> tuple[Slots, Segment]:
    """Plays `steps` steps in every slot.

    Args:
        choose: from a key for each slot, and the slots.
        first_slot: this device's first slot. A slot's draws depend on its number alone.
        shaping: the weight of the environment's shaping in the rewards.
    """
    count = len(slots.running_return)
    vector, numbers = VectorEnv(env, count), jnp.arange(count) + first_slot

    def step(slots: Slots, time: Array) -> tuple[Slots, Segment]:
        inputs = slots.inputs
        choice = choose(jax.vmap(derive, (None, 0, None))(key, numbers, time), slots)
        taken = env_action(choice.action, policy.action_space, env.kind, batch_axes=1)
        envs, timestep = vector.step(slots.envs, taken)
        memory = policy.model.remember(choice.memory, inputs, choice.action)

        # The rollout's end is bootstrapped like a time-out, and other steps skip the second pass.
        final = policy.model.inputs(timestep, env.kind, memory, final=True)
        paused = timestep.truncated | (time == steps - 1)
        final_value = jax.lax.cond(
            paused.any(),
            lambda: policy.predict(final, memory)[0].value,
            lambda: jnp.zeros_like(choice.value),
        )
        reward = per_agent(timestep.reward, env.kind)
        if timestep.shaping is not None:
            reward += shaping * per_agent(timestep.shaping, env.kind)
        running = reward + discount * jnp.where(inputs.first[:, None], 0.0, slots.running_return)
        # Outside games every step is a decision, so a dead agent's value still follows its team.
        rewards = Rewards(
            reward=reward,
            decides=inputs.active if env.kind == "game" else None,
            value=choice.value,
            cut=(paused | timestep.terminated)[:, None],
            terminated=timestep.terminated[:, None],
            final_value=final_value,
            has_final=final.active if env.kind == "game" else None,
        )
        segment = Segment(
            inputs, choice.replace(memory=None), rewards, timestep.truncated, final, running
        )
        return Slots(
            envs, policy.model.inputs(timestep, env.kind, memory), memory, running
        ), segment

    return jax.lax.scan(step, slots, jnp.arange(steps))
