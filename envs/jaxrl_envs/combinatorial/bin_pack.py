"""Packing boxes into one container, in three dimensions."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.empty_spaces import carve, fits
from jaxrl_envs.combinatorial.problem import Problem
from jaxrl_envs.core.canvas import GREY, INK, PALETTE, Canvas
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Controller, Decision, Memory
from jaxrl_envs.core.random import derive, permutations, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Box, Dict, Discrete


class BinPackInstance(struct.PyTreeNode):
    """`sizes` is [items, 3], in whole numbers. An item with a side of 0 is absent."""

    sizes: Array


class BinPackState(struct.PyTreeNode):
    """A partial packing. Arrays lead with the axis, so that items and spaces lie side by side.

    Attributes:
        sizes, corners: [3, items]; an item's lowest corner is −1 until it is packed.
        low, high: [3, spaces]; the maximal empty boxes. An unused one is all 0.
    """

    sizes: Array
    corners: Array
    low: Array
    high: Array
    filled: Array


class BinPack(Problem):
    """Action space × `num_items` + item puts that item in the lowest corner of that empty space.

    It earns the item's share of the container's volume, and the episode ends when nothing else
    fits. Items do not turn and need no support. Random ones are the container, cut into pieces,
    so they can fill it. An illegal action ends the episode and earns nothing.
    """

    num_items: int = setting(20, "The pieces.", at_least=1, at_most=1000)
    max_spaces: int = setting(
        40, "Maximal empty spaces that are kept. Later ones are dropped.", at_least=1, at_most=1000
    )
    container: tuple[int, ...] = setting(
        (5870, 2330, 2200), "Length, width and height.", at_least=1, at_most=10**6
    )

    @property
    def max_steps(self) -> int:
        return self.num_items

    @property
    def observation_space(self) -> Dict:
        return Dict(
            {
                "sizes": Box(0.0, 1.0, (3, self.num_items)),
                "packed": Box(0, 1, (self.num_items,), "bool"),
                "spaces": Box(0.0, 1.0, (6, self.max_spaces)),
            }
        )

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.max_spaces * self.num_items)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    def validate(self) -> None:
        super().validate()
        if len(self.container) != 3:
            raise InputError(f"container needs 3 sides, not {list(self.container)}.")
        if np.prod(self.container, dtype=float) < self.num_items:
            raise InputError(f"container is too small to cut into {self.num_items} items.")

    def generate(self, key: Array) -> BinPackInstance:
        return BinPackInstance(self.cut(key)[1])

    def cut(self, key: Array) -> tuple[Array, Array]:
        """The corners and sizes, both [items, 3], of the perfect packing behind `generate`."""
        items, axes = jnp.arange(self.num_items), jnp.arange(3)[:, None]

        def split(
            boxes: tuple[Array, Array], cut: tuple[Array, ...]
        ) -> tuple[tuple[Array, Array], None]:
            (corners, sizes), (new, luck, share) = boxes, cut
            # Large items and long sides are the likeliest to be cut.
            odds = luck * sizes * (sizes > 1) * jnp.float32(sizes).prod(0) ** (1 / 3)
            axis, item = jnp.divmod(odds.argmax(), self.num_items)
            corner, size = corners[:, item, None], sizes[:, item, None]
            near = jnp.clip(jnp.int32(share * size), 1, size - 1)
            kept, moved = jnp.where(axes == axis, near, size), jnp.where(axes == axis, near, 0)
            sizes = jnp.where(items == new, size - moved, jnp.where(items == item, kept, sizes))
            return (jnp.where(items == new, corner + moved, corners), sizes), None

        order = permutations(derive(key, 0), (self.num_items,))
        draws = uniform(derive(key, 1), (4 * (self.num_items - 1),)).reshape(-1, 4)
        luck = 0.3 + (draws[:, :3, None] + items * 0.618034) % 1
        whole = jnp.where(items == order[0], self._sides, 0)
        cuts = order[1:], luck, 0.2 + 0.6 * draws[:, 3]
        (corners, sizes), _ = jax.lax.scan(split, (0 * whole, whole), cuts)
        return corners.T, sizes.T

    def reset_to(self, key: Array, instance: BinPackInstance) -> BinPackState:
        self.check_shapes(instance, sizes=(self.num_items, 3))
        high = jnp.where(jnp.arange(self.max_spaces) == 0, self._sides, 0)
        sizes = jnp.asarray(instance.sizes, jnp.int32).T
        return BinPackState(sizes, jnp.full_like(sizes, -1), 0 * high, high, jnp.float32(0))

    def step(self, key: Array, state: BinPackState, action: Array) -> tuple[BinPackState, Outcome]:
        clipped = jnp.clip(jnp.int32(action), 0, self.action_space.n - 1)
        space, item = jnp.divmod(clipped, self.num_items)
        corner, size = state.low[:, space], state.sizes[:, item]
        legal = (clipped == action) & _waiting(state)[item]
        legal &= (corner + size <= state.high[:, space]).all()
        size = jnp.where(legal, size, 0)
        chosen = legal & (jnp.arange(self.num_items) == item)
        state = state.replace(corners=jnp.where(chosen, corner[:, None], state.corners))
        low, high = carve(state.low, state.high, corner, corner + size, _wanted(state))
        reward = (size / self._sides[:, 0]).prod()
        state = state.replace(low=low, high=high, filled=state.filled + reward)
        over = ~legal | ~self._fitting(state).any()
        return state, Outcome(reward, over, jnp.array(False), {"filled": state.filled})

    def observe(self, state: BinPackState) -> dict[str, Array]:
        """Lengths are shares of the container's. A space is its lowest corner, then its highest."""
        sizes, low, high = (
            jnp.minimum(x / self._sides, 1) for x in (state.sizes, state.low, state.high)
        )
        return {"sizes": sizes, "packed": ~_waiting(state), "spaces": jnp.concatenate([low, high])}

    def action_mask(self, state: BinPackState) -> Array:
        return self._fitting(state).ravel()

    def render(self, state: BinPackState) -> np.ndarray:
        """Seen from above the corner that is farthest from the origin."""
        sides, view = np.array(self.container), np.array([[0.94, -0.3], [-0.7, -0.55], [0, 0.9]])
        corners, sizes = np.asarray(state.corners).T, np.asarray(state.sizes).T
        unit = np.array(list(np.ndindex(2, 2, 2)))
        outline, margin = unit * sides @ view, 0.04 * sides.max()
        x, y = zip(outline.min(0) - margin, outline.max(0) + margin, strict=True)
        canvas = Canvas(x, y, 400)

        def face(corner: np.ndarray, size: np.ndarray, axis: int, side: int) -> np.ndarray:
            return (corner + unit[unit[:, axis] == side][[0, 1, 3, 2, 0]] * size) @ view

        for axis in range(3):
            canvas.line(face(0 * sides, sides, axis, 0), margin / 12, GREY)
        for item in _back_to_front(corners, sizes):
            for axis, shade in enumerate((0.65, 0.82, 1.0)):
                points = face(corners[item], sizes[item], axis, 1)
                canvas.fill(points, PALETTE[item % len(PALETTE)], shade)
                canvas.line(points, margin / 16, INK)
        return canvas.pixels()

    @property
    def _sides(self) -> np.ndarray:
        return np.array(self.container, np.int32)[:, None]

    def _fitting(self, state: BinPackState) -> Array:
        return fits(state.high - state.low, _wanted(state))


class FirstFit(Controller):
    """First fit decreasing: the largest item that fits, in the space nearest to the back wall."""

    plays = (BinPack,)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: BinPackState
    ) -> tuple[Decision, Memory]:
        legal = fits(state.high - state.low, _wanted(state))
        item = jnp.where(legal.any(0), jnp.float32(state.sizes).prod(0), -1).argmax()
        spaces = legal[:, item]
        for axis in (0, 2, 1):
            spaces &= state.low[axis] == state.low[axis].min(where=spaces, initial=2**30)
        return Decision.certain(spaces.argmax() * legal.shape[1] + item, legal.size), memory


def _waiting(state: BinPackState) -> Array:
    return (state.corners[0] < 0) & (state.sizes > 0).all(0)


def _wanted(state: BinPackState) -> Array:
    """The sizes, with the items that are packed or absent made too large for any space."""
    return jnp.where(_waiting(state), state.sizes, 2**30)


def _back_to_front(corners: np.ndarray, sizes: np.ndarray) -> list[int]:
    """The packed items, each after those that it may hide."""
    before = corners[:, None] + sizes[:, None] <= corners
    behind = before.any(-1) & ~before.any(-1).T
    left, order = corners[:, 0] >= 0, []
    while left.any():
        order.append(int(np.where(left, behind[left].sum(0), len(left)).argmin()))
        left[order[-1]] = False
    return order
