"""The travelling salesman problem in the unit square, and the nearest-neighbour rule."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, INK, ORANGE, Canvas
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Decision, Memory, Policy
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Box, Dict, Discrete

_MEAN_DISTANCE = 0.5214  # between two uniform points of the unit square


class TSPInstance(struct.PyTreeNode):
    """`coordinates` is [cities, 2], within the unit square."""

    coordinates: Array


class TSPState(struct.PyTreeNode):
    """A partial tour.

    Attributes:
        rank: [cities]; each city's place in the tour, or −1.
        first, current: the tour's two ends, or the number of cities before it has any.
    """

    coordinates: Array
    rank: Array
    first: Array
    current: Array
    time: Array
    length: Array


class TSP(Env):
    """An action is the next city, and the first picks the start. Rewards sum to −`tour_length`.

    The last action also closes the tour. An illegal action ends the episode, and every missing
    edge then counts as the square's diagonal, so no legal tour does worse.
    """

    num_cities: int = setting(20, "Drawn uniformly.", at_least=2, at_most=100_000)

    @property
    def max_steps(self) -> int:
        return self.num_cities

    @property
    def observation_space(self) -> Dict:
        n = self.num_cities
        return Dict(
            {
                "coordinates": Box(0.0, 1.0, (n, 2)),
                "visited": Box(0, 1, (n,), "bool"),
                "first": Discrete(n + 1),
                "current": Discrete(n + 1),
            }
        )

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.num_cities)

    @property
    def score_range(self) -> tuple[float, float] | None:
        # The square-root law of optimal tours, offset to match those of 20 to 100 cities.
        optimal = 0.7124 * math.sqrt(self.num_cities) + 0.65
        return (-_MEAN_DISTANCE * self.num_cities, -optimal) if self.num_cities >= 8 else None

    def generate(self, key: Array) -> TSPInstance:
        return TSPInstance(uniform(key, (2 * self.num_cities,)).reshape(-1, 2))

    def reset(self, key: Array) -> TSPState:
        return self.reset_to(key, self.generate(key))

    def reset_to(self, key: Array, instance: TSPInstance) -> TSPState:
        n, coordinates = self.num_cities, jnp.asarray(instance.coordinates, jnp.float32)
        if coordinates.shape != (n, 2):
            raise InputError(f"{n} cities need coordinates {(n, 2)}, not {coordinates.shape}.")
        unvisited = jnp.full(n, -1, jnp.int32)
        return TSPState(
            coordinates, unvisited, jnp.int32(n), jnp.int32(n), jnp.int32(0), jnp.float32(0)
        )

    def step(self, key: Array, state: TSPState, action: Array) -> tuple[TSPState, Outcome]:
        n, city = self.num_cities, jnp.clip(jnp.int32(action), 0, self.num_cities - 1)
        legal = (city == action) & (state.rank[city] < 0)
        opens, closes = state.time == 0, state.time == n - 1
        first, previous = (jnp.where(opens, city, end) for end in (state.first, state.current))

        def distance_from(other: Array) -> Array:
            x, y = state.coordinates[city] - state.coordinates[other]
            apart = (x != 0) | (y != 0)  # The root has no gradient at 0.
            return jnp.where(apart, jnp.sqrt(jnp.where(apart, x * x + y * y, 1.0)), 0.0)

        cost = distance_from(previous) + jnp.where(closes, distance_from(first), 0)
        cost = jnp.where(legal, cost, math.sqrt(2) * (n - jnp.maximum(state.time - 1, 0)))
        state = state.replace(
            rank=jnp.where(legal & (jnp.arange(n) == city), state.time, state.rank),
            first=jnp.where(legal, first, state.first),
            current=jnp.where(legal, city, state.current),
            time=state.time + legal,
            length=state.length + cost,
        )
        info = {"tour_length": state.length}
        return state, Outcome(-cost, closes | ~legal, jnp.array(False), info)

    def observe(self, state: TSPState) -> dict[str, Array]:
        return {
            "coordinates": state.coordinates,
            "visited": state.rank >= 0,
            "first": state.first,
            "current": state.current,
        }

    def action_mask(self, state: TSPState) -> Array:
        return state.rank < 0

    def render(self, state: TSPState) -> np.ndarray:
        cities, rank = np.asarray(state.coordinates), np.asarray(state.rank)
        tour = np.argsort(rank)[np.sum(rank < 0) :]
        if len(tour) == self.num_cities:
            tour = np.append(tour, tour[0])
        canvas = Canvas((-0.05, 1.05), (-0.05, 1.05))
        if len(tour) > 1:
            canvas.line(cities[tour], 0.008, BLUE)
        for city, point in enumerate(cities):
            canvas.disc(point, 0.014, ORANGE if rank[city] == 0 else INK)
        return canvas.pixels()


class NearestNeighbor(Policy):
    """Starts at city 0 and always goes to the nearest city not yet visited."""

    def check(self, env: Env) -> None:
        if not isinstance(env.unwrapped, TSP):
            raise InputError(f"nearest_neighbor plays tsp, not {type(env.unwrapped).__name__}.")

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: TSPState
    ) -> tuple[Decision, Memory]:
        here = state.coordinates[jnp.where(state.time == 0, 0, state.current)]
        squared = jnp.sum((state.coordinates - here) ** 2, axis=-1)
        city = jnp.argmin(jnp.where(state.rank < 0, squared, jnp.inf)).astype(jnp.int32)
        return Decision(city, jax.nn.one_hot(city, len(squared))), memory
