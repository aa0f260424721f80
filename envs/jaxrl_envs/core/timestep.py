"""What policies and learners see of an environment at one moment."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_envs.core.env import Env, Observation, Outcome, State


class TimeStep(struct.PyTreeNode):
    """The outcome of the last step and the view for the next. Under `jit`, unread fields are free.

    After `vectorize` has reset a slot, `obs`, `action_mask`, `global_state` and `active` belong
    to the new episode and their `final_` twins to the one that ended. Otherwise they are equal.

    Attributes:
        active: who acts now, shaped like `reward`.
        first: []; `obs` opens an episode, so memories must be cleared.
        reward, terminated, truncated, info, shaping: as in `Outcome`; zero after `reset`.
    """

    obs: Observation
    action_mask: Array | None
    global_state: Observation
    active: Array
    first: Array
    reward: Array
    terminated: Array
    truncated: Array
    info: dict[str, Array]
    final_obs: Observation
    final_action_mask: Array | None
    final_global_state: Observation
    final_active: Array
    shaping: Array | None = None


def make_timestep(
    env: Env, state: State, outcome: Outcome, first: Array, final_state: State | None = None
) -> TimeStep:
    """The timestep of `state`. `final_state` is the state before an automatic reset."""

    def view(of: State) -> dict[str, Observation]:
        return {
            "obs": env.observe(of),
            "action_mask": env.action_mask(of),
            "global_state": env.global_state(of),
            "active": env.active(of),
        }

    current = view(state)
    final = current if final_state is None else view(final_state)
    return TimeStep(
        **current,
        **{f"final_{name}": value for name, value in final.items()},
        first=first,
        reward=jnp.asarray(outcome.reward, jnp.float32),
        terminated=jnp.asarray(outcome.terminated),
        truncated=jnp.asarray(outcome.truncated),
        info=outcome.info,
        shaping=outcome.shaping,
    )


def first_timestep(env: Env, state: State) -> TimeStep:
    """The timestep that opens an episode, with the same structure as every later one."""
    space: Any = env.action_space
    agents = (env.num_agents,) if env.kind == "multi_agent" else ()
    action = jax.ShapeDtypeStruct((*agents, *space.shape), space.dtype)
    key = jax.eval_shape(jax.random.key, 0)
    _, outcome = jax.eval_shape(type(env).step, env, key, state, action)
    nothing = jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), outcome)
    return make_timestep(env, state, nothing, jnp.array(True))
