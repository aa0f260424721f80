"""The travelling salesman problem."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.formats.graph import Graph
from jaxrl_envs.combinatorial.formats.tsplib import MAX_NODES
from jaxrl_envs.combinatorial.routing import MEAN_DISTANCE, Routing, distance
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Dict, Discrete


class TSPInstance(struct.PyTreeNode):
    """`coordinates` is [cities, 2], within the unit square."""

    coordinates: Array


class TSPState(struct.PyTreeNode):
    """A partial tour.

    Attributes:
        rank: [cities]; each city's place in the tour, or −1.
        first, current: the tour's two ends, or −1 before it has any.
    """

    coordinates: Array
    rank: Array
    first: Array
    current: Array
    time: Array
    length: Array


class TSP(Routing):
    """An action is the next city, and the first picks the start. Rewards sum to −`tour_length`.

    The last action also closes the tour. An illegal action ends the episode, and every missing
    edge then counts as the longest possible, so no legal tour does worse. A file is TSPLIB's.
    """

    num_cities: int = setting(20, "Uniform in the unit square.", at_least=2, at_most=MAX_NODES)

    @property
    def max_steps(self) -> int:
        return self.num_cities

    @property
    def observation_space(self) -> Dict:
        flags = Box(0, 1, (self.num_cities,), "bool")
        geometry = self._geometry_space(self.num_cities)
        return Dict({**geometry, "visited": flags, "first": flags, "current": flags})

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.num_cities)

    @property
    def score_range(self) -> tuple[float, float] | None:
        if self.file or self.num_cities < 8:
            return None
        # The square-root law of optimal tours, offset to match those of 20 to 100 cities.
        return -MEAN_DISTANCE * self.num_cities, -0.7124 * math.sqrt(self.num_cities) - 0.65

    def draw(self, key: Array) -> TSPInstance:
        return TSPInstance(uniform(key, (2 * self.num_cities,)).reshape(-1, 2))

    def from_graph(self, graph: Graph) -> dict[str, Any]:
        if graph.demands is not None:
            raise InputError(f"{self.file} has TYPE CVRP, which cvrp plays and tsp does not.")
        coordinates: Any = graph.layout().astype(np.float32)
        return {"num_cities": len(graph), "instances": TSPInstance(coordinates[None])}

    def reset_to(self, key: Array, instance: TSPInstance) -> TSPState:
        self.check_shapes(instance, coordinates=(self.num_cities, 2))
        return TSPState(
            coordinates=jnp.asarray(instance.coordinates, jnp.float32),
            rank=jnp.full(self.num_cities, -1, jnp.int32),
            first=jnp.int32(-1),
            current=jnp.int32(-1),
            time=jnp.int32(0),
            length=jnp.zeros_like(self._longest),
        )

    def step(self, key: Array, state: TSPState, action: Array) -> tuple[TSPState, Outcome]:
        n, city = self.num_cities, jnp.clip(jnp.int32(action), 0, self.num_cities - 1)
        legal = (city == action) & (state.rank[city] < 0)
        opens, closes = state.time == 0, state.time == n - 1
        first, previous = (jnp.where(opens, city, end) for end in (state.first, state.current))
        move, home = (distance(self.matrix, state.coordinates, city, x) for x in (previous, first))
        missing = n - jnp.maximum(state.time - 1, 0)
        cost = jnp.where(legal, move + jnp.where(closes, home, 0), self._longest * missing)
        state = state.replace(
            rank=jnp.where(legal & (jnp.arange(n) == city), state.time, state.rank),
            first=jnp.where(legal, first, state.first),
            current=jnp.where(legal, city, state.current),
            time=state.time + legal,
            length=state.length + cost,
        )
        info = {"tour_length": state.length}
        return state, Outcome(-jnp.float32(cost), closes | ~legal, jnp.array(False), info)

    def observe(self, state: TSPState) -> dict[str, Array]:
        cities = jnp.arange(self.num_cities)
        return {
            **self._geometry(state),
            "visited": state.rank >= 0,
            "first": cities == state.first,
            "current": cities == state.current,
        }

    def action_mask(self, state: TSPState) -> Array:
        return state.rank < 0

    def cycles(self, state: TSPState) -> list[np.ndarray]:
        rank = np.asarray(state.rank)
        tour = np.argsort(rank)[np.sum(rank < 0) :]
        return [np.append(tour, tour[0]) if len(tour) == self.num_cities else tour]
