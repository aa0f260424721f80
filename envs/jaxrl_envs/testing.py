"""A conformance check for environments, ours and yours."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxrl_envs.core.env import Env
from jaxrl_envs.core.policy import RandomPolicy
from jaxrl_envs.core.rollout import Episode
from jaxrl_envs.core.trees import same_structure, select
from jaxrl_envs.spaces import Discrete

__all__ = ["check_env"]

_ATTRIBUTES = ("observation_space", "action_space", "max_steps")


def check_env(env: Env, *, episodes: int = 32, steps: int = 2000, seed: int = 0) -> None:
    """Plays random legal actions, and raises `AssertionError` at a breach of the protocol.

    Args:
        steps: per episode, if fewer than the environment's `max_steps`.
    """
    for name in _ATTRIBUTES:
        _require(hasattr(env, name), f"It has no `{name}`.")
    env.validate()
    key = jax.random.key(seed)
    try:
        _check_shapes(env, key)
        # As an argument, so that its leaves are traced as they are in a sweep.
        play = jax.jit(jax.vmap(_play, (None, 0, None)), static_argnums=2)
        played = play(env, jax.random.split(key, episodes), min(steps, env.max_steps))
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise AssertionError(
            "It branches on, or converts, a traced value. Use `jnp.where` or `jax.lax.cond`, and "
            "make settings that decide shapes static."
        ) from error
    faults, ended = jax.device_get(played)
    for fault, found in faults.items():
        if found.any():
            episode, step = np.argwhere(found)[0]
            raise AssertionError(f"{fault}, in episode {episode} after {step} steps.")
    if env.max_steps <= steps:
        _require(ended.all(), f"An episode did not end within max_steps = {env.max_steps}.")


def _check_shapes(env: Env, key: jax.Array) -> None:
    policy = RandomPolicy.create(env)
    start = jax.eval_shape(Episode.start, env, policy, key)
    agents = () if env.kind == "single_agent" else (env.num_agents,)
    if (mask := start.timestep.action_mask) is not None:
        space = env.action_space
        assert isinstance(space, Discrete), "Only discrete actions can have a mask."
        _expect("The action mask", mask, (*policy.agents, space.n), bool)
    before = dict(jax.tree.leaves_with_path(start.state))
    after, _ = jax.eval_shape(Episode.advance, start, env, policy, key)
    same = same_structure(after.state, start.state)
    _require(same, "`step` returns a state of another structure than `reset` does.")
    for path, leaf in jax.tree.leaves_with_path(after.state):
        name = f"state{jax.tree_util.keystr(path)}"
        _require(not jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key), f"{name} holds a key.")
        _expect(f"After `step`, {name}", leaf, before[path].shape, before[path].dtype)

    timestep = after.timestep
    _expect("The reward", timestep.reward, agents, np.float32)
    _expect("`active`", timestep.active, agents, bool)
    _expect("`terminated`", timestep.terminated, (), bool)
    _expect("`truncated`", timestep.truncated, (), bool)
    _require(len(env.teams) == env.num_agents, "`teams` needs one entry for each agent.")
    for name, value in timestep.info.items():
        _require(name not in ("return", "length"), f"The metric name {name!r} is reserved.")
        flat = getattr(value, "shape", None) in ((), agents)
        _require(flat, f"The metric {name!r} must be a scalar, or one value for each agent.")


def _play(env: Env, key: jax.Array, steps: int) -> tuple[dict[str, jax.Array], jax.Array]:
    """Where each fault occurs, by time, and whether the episode ended."""
    policy = RandomPolicy.create(env)

    def step(episode: Episode, time: jax.Array) -> tuple[Episode, dict[str, jax.Array]]:
        after, _ = episode.advance(env, policy, key)
        return select(episode.done | (time == steps), episode, after), _faults(env, episode)

    last, faults = jax.lax.scan(step, Episode.start(env, policy, key), jnp.arange(steps + 1))
    return faults, last.done


def _faults(env: Env, episode: Episode) -> dict[str, jax.Array]:
    timestep, contains = episode.timestep, env.observation_space.contains
    inside = (jax.vmap(contains) if env.kind == "multi_agent" else contains)(timestep.obs)
    numbers = jax.tree.leaves((timestep.obs, timestep.global_state, timestep.reward, timestep.info))
    finite = jnp.array([jnp.isfinite(x).all() for x in numbers])
    faults = {
        "An observation, reward or metric is not finite": ~finite.all(),
        "An observation lies outside the observation space": ~inside.all(),
    }
    if timestep.action_mask is not None:
        stuck = ~timestep.action_mask.any(-1) & timestep.active
        faults["The mask leaves an active agent no action"] = stuck.any() & ~episode.done
    if env.kind == "game":
        movers = timestep.active.sum()
        faults["No one player is to move"] = (movers != 1) & ~episode.done
        faults["Player 0 does not start"] = (episode.time == 0) & ~timestep.active[0]
    return faults


def _expect(what: str, found: Any, shape: tuple[int, ...], dtype: Any) -> None:
    wanted = f"{np.dtype(dtype)}{list(shape)}"
    actual = f"{found.dtype}{list(found.shape)}"
    _require(actual == wanted, f"{what} is {actual}, but must be {wanted}.")


def _require(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)
