"""Many slots of one environment. This is the only place that resets automatically."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.settings import convert
from jaxrl_envs.core.timestep import TimeStep, first_timestep, make_timestep
from jaxrl_envs.core.trees import select


class VectorState(struct.PyTreeNode):
    """Every leaf leads with the slot axis.

    Attributes:
        env: the environment's states.
        stream: each slot's key. It never changes; `episode` and `time` derive all others from it,
            so a step that draws nothing costs no random numbers.
        instances: what each slot replays, or None for a fresh instance every episode.
    """

    env: State
    stream: Array
    episode: Array
    time: Array
    instances: Any


class VectorEnv(struct.PyTreeNode):
    """`n` slots of `env`. A slot's episodes depend on the key and its number alone."""

    env: Env
    n: int = struct.field(pytree_node=False)

    def reset(
        self, key: Array, instances: Any = None, *, first_slot: ArrayLike = 0
    ) -> tuple[VectorState, TimeStep]:
        """Starts every slot.

        Args:
            instances: [n, ...]; slot i replays the i-th until the next `reset`.
            first_slot: the number of this batch's first slot, when it is a shard of a larger one.
        """
        for leaf in jax.tree.leaves(instances):
            if jnp.shape(leaf)[:1] != (self.n,):
                raise InputError(f"{self.n} slots need {self.n} instances, not {jnp.shape(leaf)}.")
        stream = jax.vmap(derive, (None, 0))(key, first_slot + jnp.arange(self.n))
        # Two arrays, so that a caller can donate both.
        episode, time = jnp.zeros(self.n, jnp.uint32), jnp.zeros(self.n, jnp.uint32)
        states = jax.vmap(self._start)(stream, episode, instances)
        timestep = jax.vmap(first_timestep, (None, 0))(self.env, states)
        return VectorState(states, stream, episode, time, instances), timestep

    def step(self, state: VectorState, actions: Array) -> tuple[VectorState, TimeStep]:
        """Steps every slot, and starts a new episode in those that finished."""
        time = state.time + 1
        keys = jax.vmap(derive)(state.stream, time, state.episode)
        stepped, outcome = jax.vmap(self.env.step)(keys, state.env, actions)
        done = jnp.logical_or(outcome.terminated, outcome.truncated)
        state = state.replace(
            env=stepped, episode=state.episode + done, time=jnp.where(done, 0, time)
        )
        if self.env.cheap_reset:
            fresh = jax.vmap(self._start)(state.stream, state.episode, state.instances)
            states = select(done, fresh, stepped)
        else:
            states = self._restart_finished(state, done)
        timestep = jax.vmap(make_timestep, (None, 0, 0, 0, 0))(
            self.env, states, outcome, done, stepped
        )
        return state.replace(env=states), timestep

    def _start(self, stream: Array, episode: Array, instance: Any) -> State:
        key = derive(stream, 0, episode)
        return self.env.reset(key) if instance is None else self.env.reset_to(key, instance)

    def _restart_finished(self, state: VectorState, done: Array) -> State:
        """Gathers the finished slots a few at a time, so the cost follows their number.

        Under `vmap` a `cond` would run both branches, and build an instance for every slot.
        """
        width = min(self.n, max(4, self.n // 32))
        finished = jnp.cumsum(done, dtype=jnp.int32)

        def restart(carry: tuple[Array, State]) -> tuple[Array, State]:
            count, states = carry
            # Past the last finished slot this gives n, which the scatter drops.
            wanted = count + jnp.arange(width, dtype=jnp.int32)
            slots = jnp.searchsorted(finished, wanted, side="right", method="scan_unrolled")
            seeds = (state.stream, state.episode, state.instances)
            fresh = jax.vmap(self._start)(*jax.tree.map(lambda x: x[slots], seeds))
            states = jax.tree.map(lambda x, new: x.at[slots].set(new, mode="drop"), states, fresh)
            return count + width, states

        start = (jnp.int32(0), state.env)
        return jax.lax.while_loop(lambda carry: carry[0] < finished[-1], restart, start)[1]


def vectorize(env: Env, n: int) -> VectorEnv:
    """`n` slots of `env`, with `reset(key)` and `step(state, actions)`."""
    n = convert("The number of slots", n, int)
    if n < 1:
        raise InputError(f"The number of slots must be at least 1, not {n}.")
    return VectorEnv(env, n)
