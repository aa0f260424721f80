"""One episode of a policy."""

from typing import Self

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Observation, State
from jaxrl_envs.core.policy import Memory, Policy
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.timestep import TimeStep, first_timestep, make_timestep
from jaxrl_envs.core.trees import select

_ENV, _POLICY = 0, 1


class Trajectory(struct.PyTreeNode):
    """An episode by time. After its end the state and `info` are frozen and `reward` is 0.

    Attributes:
        state, obs: [time, ...]; what `action` was chosen in.
        action, reward, info: [time, ...].
        valid: [time]; whether the step belongs to the episode.
        final_state: the state after the last valid step.
    """

    state: State
    obs: Observation
    action: Array
    reward: Array
    info: dict[str, Array]
    valid: Array
    final_state: State


class Episode(struct.PyTreeNode):
    """An episode in progress. The environment's draws do not depend on the policy's."""

    state: State
    timestep: TimeStep
    memory: Memory
    time: Array

    @classmethod
    def start(cls, env: Env, policy: Policy, key: Array) -> Self:
        state = env.reset(derive(key, 0, _ENV))
        timestep = first_timestep(env, state)
        return cls(state, timestep, policy.initial_memory(timestep), jnp.int32(0))

    @property
    def done(self) -> Array:
        return self.timestep.terminated | self.timestep.truncated

    def advance(self, env: Env, policy: Policy, key: Array) -> tuple["Episode", Array]:
        """The episode one step later, and the action taken. `key` is the one it started with."""
        time = self.time + 1
        decision, memory = policy.act(
            derive(key, time, _POLICY), self.memory, self.timestep, env.unwrap(self.state)
        )
        state, outcome = env.step(derive(key, time, _ENV), self.state, decision.action)
        timestep = make_timestep(env, state, outcome, jnp.array(False))
        return Episode(state, timestep, memory, time), decision.action


def rollout(env: Env, policy: Policy, key: Array, steps: int | None = None) -> Trajectory:
    """Plays one episode for `steps` steps (default: `env.max_steps`). It can be differentiated."""
    policy.check(env)

    def step(before: Episode, _: None) -> tuple[Episode, Trajectory]:
        valid = ~before.done
        after, action = before.advance(env, policy, key)
        after = select(valid, after, before)
        reward = jnp.where(valid, after.timestep.reward, 0.0)
        record = Trajectory(
            before.state, before.timestep.obs, action, reward, after.timestep.info, valid, None
        )
        return after, record

    length = env.max_steps if steps is None else steps
    last, trajectory = jax.lax.scan(step, Episode.start(env, policy, key), length=length)
    return trajectory.replace(final_state=last.state)
