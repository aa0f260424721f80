"""Many random games at once, move by move, for a comparison with another implementation."""

from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np

KEY = jax.random.key(0)


def random_games(env, games):
    """Yields each ply of the `games` that are still going. Its arrays have a row for each."""

    def view(state):
        mask = env.action_mask(state)
        mask = jnp.ones(env.action_space.n, bool) if mask is None else mask
        return env.observe(state), mask, env.active(state).ravel().argmax()

    def advance(key, state, action):
        after, outcome = env.step(key, state, action)
        return after, outcome, view(after)

    def begin(key):
        state = env.reset(key)
        return state, view(state)

    rng, advance = np.random.default_rng(0), jax.jit(jax.vmap(advance))
    state, seen = jax.device_get(jax.jit(jax.vmap(begin))(jax.random.split(KEY, games)))
    live = np.arange(games)
    while len(live):
        obs, mask, player = seen
        action = np.zeros(games, np.int32)
        action[live] = (rng.random(mask[live].shape, np.float32) + mask[live]).argmax(-1)
        keys = rng.integers(2**32, size=(games, 2), dtype=np.uint32)
        after, outcome, seen = jax.device_get(advance(keys, state, action))
        ply = {"state": state, "obs": obs, "mask": mask, "player": player, "action": action}
        ply |= {"outcome": outcome, "next_obs": seen[0]}
        yield SimpleNamespace(games=live, **jax.tree.map(lambda x, live=live: x[live], ply))
        state, live = after, live[~outcome.terminated[live]]
