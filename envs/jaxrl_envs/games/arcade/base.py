"""What the arcade games share: sticky actions, the time limit, and planes of flags.

A set of cells is a word for each row, with bit i for column i. Rows count downward.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from PIL import ImageColor

from jaxrl_envs.core.bits import bit, unpack
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import derive, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box

SIZE, EDGE = 10, 9
ROWS = np.arange(SIZE, dtype=np.int32)
FULL_ROW = (1 << SIZE) - 1


def cell(row: Array | int, column: Array | int) -> Array:
    return jnp.where(row == ROWS, bit(column), 0)


def sideways(cells: Array, rightward: Array | bool) -> Array:
    """One column on, without those that leave the grid."""
    return jnp.where(rightward, cells << 1 & FULL_ROW, cells >> 1)


def picture(planes: Sequence[Array]) -> Array:
    """Sets of cells as [row, column, plane]."""
    return unpack(jnp.stack(planes, -1), SIZE)


class ArcadeState(struct.PyTreeNode):
    last_action: Array = struct.field(kw_only=True, default_factory=lambda: jnp.int32(0))
    time: Array = struct.field(kw_only=True, default_factory=lambda: jnp.int32(0))


class ArcadeGame(Env):
    """A subclass defines `advance`. Action 0 waits, and so does any that does not exist."""

    sticky_actions: float = setting(
        0.1, "The chance that the last action is repeated instead.", at_least=0, at_most=1
    )
    max_steps: int = setting(10_000, "The time limit. MinAtar has none.", at_least=1)

    colors: ClassVar[tuple[str, ...]]
    """One for each plane. Where planes overlap, the first shows."""

    draws: ClassVar[int] = 0
    """The uniform numbers that a frame may use."""

    @property
    def observation_space(self) -> Box:
        return Box(0, 1, (SIZE, SIZE, len(self.colors)), "bool")

    def advance(self, state: Any, action: Array, draws: Array) -> tuple[Any, Array, Array]:
        """The next frame, its reward, and whether the game is over."""
        raise NotImplementedError

    def step(self, key: Array, state: Any, action: Array) -> tuple[Any, Outcome]:
        draws = uniform(derive(key, 1), (self.draws,))
        action = jnp.where(uniform(key) < self.sticky_actions, state.last_action, jnp.int32(action))
        after, reward, over = self.advance(state, settle(action), draws)
        after = after.replace(last_action=action, time=state.time + 1)
        return after, Outcome(jnp.float32(reward), over, after.time >= self.max_steps)

    def render(self, state: Any) -> np.ndarray:
        planes = np.asarray(self.observe(state))
        colors = np.array([ImageColor.getrgb(color) for color in self.colors], np.uint8)
        cells = np.where(planes.any(-1, keepdims=True), colors[planes.argmax(-1)], np.uint8(255))
        return cells.repeat(24, axis=0).repeat(24, axis=1)
