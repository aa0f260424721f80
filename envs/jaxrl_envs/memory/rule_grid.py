"""Hidden goals and production rules, in the manner of XLand-MiniGrid (Nikulin et al., 2024)."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import INK, PALETTE, Board
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import choose, derive, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.memory.hidden import HiddenTask
from jaxrl_envs.spaces import Box, Dict, Discrete

FORWARD, TURN_RIGHT, TURN_LEFT, PICK_UP, PUT_DOWN = range(5)
NEVER, HOLD, NEAR, TOGETHER = range(4)
SHAPES, COLORS = 6, 10

# A place is row × ROW + column, both from 1, so neighbours differ by 1 or ROW. The two places that
# are no cell are next to nothing.
ROW, HELD, ABSENT = 64, -1000, -2000


class Condition(struct.PyTreeNode):
    """The agent holds the object `first`, walks up to it, or puts it and `second` side by side."""

    kind: Array
    first: Array
    second: Array


class RuleTask(struct.PyTreeNode):
    """An instance. Conditions and products name objects by their index.

    Attributes:
        looks: [objects]; shape × COLORS + colour, each different.
        present: [objects]; those in the room at the start.
        rules, products: [rules]. In this order, each that holds turns its objects into its product.
    """

    looks: Array
    present: Array
    goal: Condition
    rules: Condition
    products: Array


class RuleGridState(struct.PyTreeNode):
    """`places` is [objects]. `heading` goes clockwise, from 0 for up."""

    task: RuleTask
    places: Array
    place: Array
    heading: Array
    time: Array


class RuleGrid(HiddenTask):
    """Meet a hidden goal, with objects that hidden rules make from those in the room.

    A goal or rule asks the agent to hold an object, to walk up to one, or to put one down next to
    another. The goal pays 1 − 0.9 × the share of the time used, and ends the episode. The actions
    are forward, turn right, turn left, pick up and put down. `view` shows the wall, shape and
    colour of the cells ahead, and `held` the object in hand. Goals about a fifth of the 60 objects
    are held out. A new try at a task has a new layout.
    """

    size: int = setting(7, "Cells along each side, inside the walls.", at_least=3, at_most=48)
    depth: int = setting(1, "Rules between the room's objects and the goal.", at_least=0, at_most=3)
    distractors: int = setting(2, "Objects that nothing needs.", at_least=0, at_most=10)
    traps: int = setting(1, "Rules that use a needed object up in vain.", at_least=0, at_most=10)
    view: int = setting(5, "Cells along each side of the view; odd.", at_least=3, at_most=15)
    max_steps: int = setting(243, "The time limit.", at_least=1)

    action_space = Discrete(5)
    score_range = (0.0, 1.0)

    @property
    def observation_space(self) -> Dict:
        view = Box(0, 1, (self.view, self.view, SHAPES + COLORS + 1), "bool")
        return Dict({"view": view, "held": Box(0, 1, (SHAPES + COLORS,), "bool")})

    def validate(self) -> None:
        super().validate()
        if self.view % 2 == 0:
            raise InputError(f"RuleGrid setting 'view' must be odd, not {self.view}.")
        if 2 * (most := 2 ** (self.depth + 1) + self.distractors + self.traps) > self.size**2:
            raise InputError(f"Up to {most} objects would crowd a room of size {self.size}.")

    def generate(self, key: Array) -> RuleTask:
        """A binary tree: condition c is about the objects 2c and 2c + 1, and makes object c − 1."""
        conditions = 2 ** (self.depth + 1) - 1
        kinds = HOLD + jnp.int32(uniform(derive(key, 0), (conditions,)) * 3)
        needed: list[Array] = []
        for c in range(conditions):
            wanted = needed[c - 1] if c else jnp.array(True)
            needed += [wanted, wanted & (kinds[c] == TOGETHER)]
        tree = jnp.stack(needed)
        kinds = jnp.where(tree[::2], kinds, NEVER)

        # A trap has an object of its own and a useless product, which come after the distractors.
        baits = 2 * conditions + self.distractors + np.arange(self.traps)
        victims = choose(derive(key, 1), jnp.broadcast_to(tree, (self.traps, len(tree))))
        extras = np.arange(self.distractors + 2 * self.traps) < self.distractors + self.traps
        present = jnp.concatenate([tree & (np.arange(len(tree)) >= conditions - 1), extras])
        deepest_first = np.arange(conditions - 1, 0, -1)
        rules = Condition(
            jnp.concatenate([kinds[deepest_first], jnp.full(self.traps, TOGETHER, jnp.int32)]),
            jnp.concatenate([jnp.int32(2 * deepest_first), victims]),
            jnp.int32(np.concatenate([2 * deepest_first + 1, baits])),
        )
        products = jnp.int32(np.concatenate([deepest_first - 1, baits + self.traps]))

        every = jnp.arange(SHAPES * COLORS)
        draws = uniform(derive(key, 2), every.shape)
        drawable = self._drawable(every // COLORS + every % COLORS)
        # The goal's two objects come first. The others must not depend on their draws.
        sought = jax.lax.top_k(jnp.where(drawable, draws, -1), 2)[1]
        order = uniform(derive(key, 3), every.shape) + (every == sought[:, None]).T @ jnp.array(
            [4, 2]
        )
        goal = Condition(kinds[0], jnp.int32(0), jnp.int32(1))
        return RuleTask(jax.lax.top_k(order, len(present))[1], present, goal, rules, products)

    def reset_to(self, key: Array, instance: RuleTask) -> RuleGridState:
        draws, count = uniform(key, (self.size**2 + 1,)), len(instance.present) + 1
        cells = jax.lax.top_k(draws[1:], min(count, self.size**2))[1]
        free = (cells // self.size + 1) * ROW + cells % self.size + 1
        places = jnp.where(instance.present, free[jnp.cumsum(instance.present)], ABSENT)
        return RuleGridState(instance, places, free[0], jnp.int32(4 * draws[0]), jnp.int32(0))

    def step(
        self, key: Array, state: RuleGridState, action: Array
    ) -> tuple[RuleGridState, Outcome]:
        task, places, ahead = state.task, state.places, state.place + _offset(state.heading)
        clear, held = self._inside(ahead) & (places != ahead).all(), places == HELD
        place = jnp.where((action == FORWARD) & clear, ahead, state.place)
        heading = (state.heading + (action == TURN_RIGHT) - (action == TURN_LEFT)) & 3
        places = jnp.where((action == PICK_UP) & ~held.any() & (places == ahead), HELD, places)
        places = jnp.where((action == PUT_DOWN) & clear & held, ahead, places)

        objects = jnp.arange(len(places))
        for i in range(len(task.products)):
            rule = jax.tree.map(lambda x, i=i: x[i], task.rules)
            fires, where = _check(rule, places, place, ahead, action)
            used = (objects == rule.first) | ((objects == rule.second) & (rule.kind == TOGETHER))
            places = jnp.where(fires & used, ABSENT, places)
            places = jnp.where(fires & (objects == task.products[i]), where, places)

        met, time = _check(task.goal, places, place, ahead, action)[0], state.time + 1
        reward = jnp.where(met, 1 - 0.9 * jnp.float32(time) / self.max_steps, 0.0)
        outcome = Outcome(reward, met, time >= self.max_steps, {"success": jnp.float32(met)})
        return RuleGridState(task, places, place, heading, time), outcome

    def observe(self, state: RuleGridState) -> dict[str, Array]:
        """The agent stands in the middle of the view's last row, and looks up it."""
        ahead, aside = np.mgrid[self.view - 1 : -1 : -1, -(self.view // 2) : self.view // 2 + 1]
        seen = state.place + _offset(state.heading) * ahead + _offset(state.heading + 1) * aside
        looks = state.task.looks
        flags = 1 << looks // COLORS | 1 << SHAPES + looks % COLORS
        view = jnp.where(self._inside(seen), 0, 1 << SHAPES + COLORS)
        for i in range(len(looks)):
            view = jnp.where(seen == state.places[i], flags[i], view)
        held = jnp.where(state.places == HELD, flags, 0).sum()
        bits = 1 << np.arange(SHAPES + COLORS + 1)
        return {"view": view[..., None] & bits != 0, "held": held & bits[:-1] != 0}

    def render(self, state: RuleGridState) -> np.ndarray:
        board, agent = Board(self.size), np.array(divmod(state.place, ROW)) - 1
        facing = np.array(divmod(state.place + _offset(state.heading), ROW)) - 1 - agent
        board.piece(agent, 0, INK)
        board.piece((agent + 0.36 * facing), 0, INK, radius=0.14)
        for place, looks in zip(
            np.asarray(state.places), np.asarray(state.task.looks), strict=True
        ):
            shape, color = looks // COLORS, PALETTE[looks % COLORS]
            if place == HELD:
                board.piece(agent, shape, color, radius=0.22)
            elif place != ABSENT:
                board.piece((place // ROW - 1, place % ROW - 1), shape, color)
        return board.pixels()

    def _inside(self, place: Array) -> Array:
        row, column = place >> 6, place & ROW - 1
        return (row >= 1) & (row <= self.size) & (column >= 1) & (column <= self.size)


def _offset(heading: Array) -> Array:
    """From a place to the next one that way."""
    return jnp.where(heading & 1, 1, -ROW) * jnp.where(heading & 2, -1, 1)


def _check(
    condition: Condition, places: Array, agent: Array, ahead: Array, action: Array
) -> tuple[Array, Array]:
    """Whether it holds, and the place for a product: that of the object which was not moved."""
    objects = jnp.arange(len(places))
    first, second = (
        jnp.where(objects == i, places, 0).sum() for i in (condition.first, condition.second)
    )

    def beside(a: Array, b: Array) -> Array:
        return (abs(a - b) == 1) | (abs(a - b) == ROW)

    put_together = (
        (action == PUT_DOWN) & ((first == ahead) | (second == ahead)) & beside(first, second)
    )
    holds = (
        ((condition.kind == HOLD) & (first == HELD))
        | ((condition.kind == NEAR) & (action == FORWARD) & beside(first, agent))
        | ((condition.kind == TOGETHER) & put_together)
    )
    return holds, jnp.where((condition.kind == TOGETHER) & (first == ahead), second, first)
