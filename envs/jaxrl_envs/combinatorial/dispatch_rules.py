"""Non-delay dispatch rules for the job shop."""

import jax.numpy as jnp
from jax import Array

from jaxrl_envs.combinatorial.job_shop import JobShop, JobShopState
from jaxrl_envs.core.policy import Controller, Decision, Memory
from jaxrl_envs.core.timestep import TimeStep


class DispatchRule(Controller):
    """Of the operations that can start first, takes the one of highest priority.

    Ties go to the lowest job.
    """

    plays = (JobShop,)

    def priority(self, duration: Array, done: Array, left: Array, progress: Array) -> Array:
        """For each job, from its next operation's `duration` and its work before and from that."""
        raise NotImplementedError

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: JobShopState
    ) -> tuple[Decision, Memory]:
        jobs, operations = state.durations.shape
        following = jnp.arange(jobs), jnp.minimum(state.progress, operations - 1)
        start = jnp.maximum(state.job_free, state.machine_free[state.machines[following]])
        start = jnp.where(state.progress < operations, start, jnp.iinfo(jnp.int32).max)
        done, left = (
            state.durations.sum(1, where=x) for x in (state.starts >= 0, state.starts < 0)
        )
        priority = self.priority(state.durations[following], done, left, state.progress)
        job = jnp.where(start == start.min(), priority, -jnp.inf).argmax()
        return Decision.certain(job, jobs), memory


class SPT(DispatchRule):
    """The shortest processing time."""

    def priority(self, duration: Array, done: Array, left: Array, progress: Array) -> Array:
        return -duration


class MWKR(DispatchRule):
    """The most work remaining."""

    def priority(self, duration: Array, done: Array, left: Array, progress: Array) -> Array:
        return left


class MOPNR(DispatchRule):
    """The most operations remaining."""

    def priority(self, duration: Array, done: Array, left: Array, progress: Array) -> Array:
        return -progress


class FDDMWKR(DispatchRule):
    """The least ratio of the flow due date to the work remaining."""

    def priority(self, duration: Array, done: Array, left: Array, progress: Array) -> Array:
        return -(done + duration) / jnp.maximum(left, 1)
