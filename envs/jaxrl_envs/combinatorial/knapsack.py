"""The 0-1 knapsack problem, and the greedy rule."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.problem import Problem
from jaxrl_envs.core.canvas import BLUE, GREY, INK, Canvas
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.policy import Controller, Decision, Memory
from jaxrl_envs.core.random import bits
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Box, Dict, Discrete, Nodes


class KnapsackInstance(struct.PyTreeNode):
    """`weights` and `values` are [items], from 0 to 1."""

    weights: Array
    values: Array


class KnapsackState(struct.PyTreeNode):
    """`packed` is [items], and `room` the weight that still fits."""

    weights: Array
    values: Array
    packed: Array
    room: Array
    value: Array


class Knapsack(Problem):
    """An action packs an item and earns its value. The episode ends when no other item fits.

    Weights and values are uniform on the multiples of 2⁻¹⁶ up to 1, so that float32 adds them
    exactly up to 256. An illegal action ends the episode and earns nothing.
    """

    num_items: int = setting(50, "To choose from.", at_least=1, at_most=100_000)
    capacity: float = setting(
        0.0, "The weight that fits. 0 means a quarter of the items' number, up to 25.", at_least=0
    )

    @property
    def max_steps(self) -> int:
        return self.num_items

    @property
    def observation_space(self) -> Dict:
        n, share = self.num_items, Box(0.0, 1.0, ())
        items = dict.fromkeys(["weights", "values", "densities"], Nodes(0.0, 1.0, (n,)))
        return Dict({**items, "unpacked": Box(0, 1, (n,), "bool"), "room": share, "fits": share})

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.num_items)

    @property
    def score_range(self) -> tuple[float, float] | None:
        # For many items: random ones are worth their weight, and the best lie above a line.
        n, share = self.num_items, float(self._capacity) / self.num_items
        if share >= 0.5:
            return None
        best = (2 * share / 3) ** 0.5 if share <= 1 / 6 else 0.5 - 1.5 * (0.5 - share) ** 2
        return n * share, n * best

    @property
    def _capacity(self) -> Array:
        return jnp.where(self.capacity > 0, self.capacity, min(self.num_items / 4, 25))

    def generate(self, key: Array) -> KnapsackInstance:
        words = bits(key, (self.num_items,))
        halves = (jnp.float32(half + 1) / 2**16 for half in (words >> 16, words & 0xFFFF))
        return KnapsackInstance(*halves)

    def reset_to(self, key: Array, instance: KnapsackInstance) -> KnapsackState:
        n = self.num_items
        self.check_shapes(instance, weights=(n,), values=(n,))
        weights, values = (jnp.asarray(x, jnp.float32) for x in (instance.weights, instance.values))
        room = jnp.float32(self._capacity)
        return KnapsackState(weights, values, jnp.zeros(n, bool), room, jnp.float32(0))

    def step(
        self, key: Array, state: KnapsackState, action: Array
    ) -> tuple[KnapsackState, Outcome]:
        item = jnp.clip(jnp.int32(action), 0, self.num_items - 1)
        weight = state.weights[item]
        legal = (item == action) & ~state.packed[item] & (weight <= state.room)
        reward = jnp.where(legal, state.values[item], 0.0)
        state = state.replace(
            packed=state.packed | (legal & (jnp.arange(self.num_items) == item)),
            room=state.room - jnp.where(legal, weight, 0.0),
            value=state.value + reward,
        )
        over = ~legal | ~self._fitting(state).any()
        return state, Outcome(reward, over, jnp.array(False), {"value": state.value})

    def observe(self, state: KnapsackState) -> dict[str, Array]:
        """`densities` rise with value ÷ weight. `fits` is the heaviest weight that still does."""
        return {
            "weights": state.weights,
            "values": state.values,
            "densities": state.values / jnp.maximum(state.values + state.weights, 1e-30),
            "unpacked": ~state.packed,
            "room": jnp.minimum(state.room / self._capacity, 1),
            "fits": jnp.minimum(state.room, 1),
        }

    def action_mask(self, state: KnapsackState) -> Array:
        fitting = self._fitting(state)
        # In a tiny knapsack nothing may fit from the start. Any action then ends the episode.
        return fitting | ~fitting.any()

    def render(self, state: KnapsackState) -> np.ndarray:
        """Each item at its weight and value, over a bar for the room that is used."""
        canvas = Canvas((-0.12, 1.05), (-0.24, 1.05))
        canvas.line([(0, 1), (0, 0), (1, 0)], 0.005, INK)
        canvas.text((0.5, -0.05), "weight", 0.05, INK)
        canvas.text((-0.03, 1.02), "value", 0.05, INK)
        for *point, packed in zip(state.weights, state.values, state.packed, strict=True):
            canvas.disc(point, 0.016, BLUE if packed else GREY)
        for width, color in ((1.0, GREY), (float(1 - state.room / self._capacity), BLUE)):
            canvas.rectangle(np.array([width / 2, -0.16]), (width, 0.06), color)
        return canvas.pixels()

    def _fitting(self, state: KnapsackState) -> Array:
        return ~state.packed & (state.weights <= state.room)


class Greedy(Controller):
    """Packs the item with the most value for its weight among those that fit."""

    plays = (Knapsack,)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: KnapsackState
    ) -> tuple[Decision, Memory]:
        density = state.values / jnp.maximum(state.weights, 1e-30)
        item = jnp.where(timestep.action_mask, density, -1).argmax()  # type: ignore[arg-type]
        return Decision.certain(item, len(density)), memory
