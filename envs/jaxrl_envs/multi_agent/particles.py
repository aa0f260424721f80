"""The physics of the multi-agent particle environments (Lowe et al., 2017), for unit masses."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

DT = 0.1
_CONTACT_FORCE, _CONTACT_MARGIN = 100.0, 1e-3


def move_direction(action: Array) -> Array:
    """[..., 2] for the actions none, −x, +x, −y and +y. Any other action is none."""
    choice = action[..., None]
    return jnp.float32(choice == np.array([2, 4])) - jnp.float32(choice == np.array([1, 3]))


def others(count: int) -> np.ndarray:
    """[count, count − 1]: for each particle, the numbers of all the others in order."""
    ranks = np.arange(count - 1)
    return ranks + (ranks >= np.arange(count)[:, None])


def norm(offset: Array) -> Array:
    """The length along the last axis of size 2, with a finite gradient at zero."""
    return jnp.sqrt(jnp.maximum(offset[..., 0] ** 2 + offset[..., 1] ** 2, 1e-24))


def contact_forces(offsets: Array, touching_distance: Array | float) -> Array:
    """The soft push on each particle, [particles, 2], from `offsets` [particles, others, 2]."""
    distance = norm(offsets)
    depth = _CONTACT_MARGIN * jax.nn.softplus((touching_distance - distance) / _CONTACT_MARGIN)
    return -jnp.sum(offsets * (_CONTACT_FORCE * depth / distance)[..., None], axis=1)
