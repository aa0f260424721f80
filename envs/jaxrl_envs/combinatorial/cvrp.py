"""The capacitated vehicle routing problem."""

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
from jaxrl_envs.core.random import below, derive, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Dict, Discrete, Nodes


class CVRPInstance(struct.PyTreeNode):
    """Node 0 is the depot.

    Attributes:
        coordinates: [customers + 1, 2], within the unit square.
        demands: [customers + 1]; whole numbers up to the capacity, and 0 for the depot.
    """

    coordinates: Array
    demands: Array


class CVRPState(struct.PyTreeNode):
    """The routes so far.

    Attributes:
        served: [nodes]; the time of each customer's visit, or −1. A gap is a return to the depot.
        room: what the vehicle can still take.
        waiting: the number of customers left.
    """

    coordinates: Array
    demands: Array
    served: Array
    current: Array
    room: Array
    waiting: Array
    time: Array
    length: Array


class CVRP(Routing):
    """An action is the next node. Node 0 is the depot, where the vehicle starts and refills.

    Any number of routes may be used. The episode ends back at the depot with everyone served, and
    rewards sum to −`tour_length`. An illegal action ends it too, and every waiting customer then
    counts as a round trip on the longest possible edge. A file is CVRPLIB's.
    """

    num_customers: int = setting(
        20, "Uniform in the unit square, as is the depot.", at_least=1, at_most=MAX_NODES - 1
    )
    capacity: int = setting(
        0,
        "Of a vehicle. 0 means 20, 30, 40 and 50 for 10, 20, 50 and 100 or more customers.",
        at_least=0,
        at_most=2**30,
    )
    max_demand: int = setting(9, "Demands are uniform from 1 to this.", at_least=1)

    @property
    def vehicle_capacity(self) -> int:
        usual = np.interp(self.num_customers, [10, 20, 50, 100], [20, 30, 40, 50])
        return self.capacity or round(usual)

    @property
    def max_steps(self) -> int:
        return 2 * self.num_customers

    @property
    def starts(self) -> int:
        return self.num_customers

    @property
    def observation_space(self) -> Dict:
        n = self.num_customers + 1
        return Dict(
            {
                **self._geometry_space(n),
                "demands": Nodes(0.0, 1.0, (n,)),
                "depot": Nodes(0, 1, (n,), "bool"),
                "waiting": Box(0, 1, (n,), "bool"),
                "current": Box(0, 1, (n,), "bool"),
                "room": Box(0.0, 1.0, ()),
            }
        )

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.num_customers + 1)

    @property
    def score_range(self) -> tuple[float, float] | None:
        n = self.num_customers
        if self.file or n < 8:
            return None
        # Daganzo's estimate, with factors that match the best known for 20 to 100 customers.
        routes = n * (self.max_demand + 1) / 2 / self.vehicle_capacity
        return -MEAN_DISTANCE * (n + 1.5 * routes + 1), -0.9 * routes - 0.68 * math.sqrt(n)

    def validate(self) -> None:
        super().validate()
        if not self.file and self.max_demand > self.vehicle_capacity:
            raise InputError(
                f"max_demand = {self.max_demand} exceeds the capacity, {self.vehicle_capacity}."
            )

    def draw(self, key: Array) -> CVRPInstance:
        n = self.num_customers + 1
        demands = (1 + below(derive(key, 1), (n,), self.max_demand)) * (jnp.arange(n) > 0)
        return CVRPInstance(uniform(derive(key, 0), (2 * n,)).reshape(n, 2), demands)

    def from_graph(self, graph: Graph) -> dict[str, Any]:
        if graph.demands is None:
            raise InputError(f"{self.file} has TYPE TSP, which tsp plays and cvrp does not.")
        arrays: Any = graph.layout().astype(np.float32)[None], graph.demands.astype(np.int32)[None]
        sizes = {"num_customers": len(graph) - 1, "capacity": graph.capacity}
        return {**sizes, "instances": CVRPInstance(*arrays)}

    def reset_to(self, key: Array, instance: CVRPInstance) -> CVRPState:
        n = self.num_customers + 1
        self.check_shapes(instance, coordinates=(n, 2), demands=(n,))
        return CVRPState(
            coordinates=jnp.asarray(instance.coordinates, jnp.float32),
            demands=jnp.asarray(instance.demands, jnp.int32),
            served=jnp.full(n, -1, jnp.int32),
            current=jnp.int32(0),
            room=jnp.int32(self.vehicle_capacity),
            waiting=jnp.int32(self.num_customers),
            time=jnp.int32(0),
            length=jnp.zeros_like(self._longest),
        )

    def step(self, key: Array, state: CVRPState, action: Array) -> tuple[CVRPState, Outcome]:
        node = jnp.clip(jnp.int32(action), 0, self.num_customers)
        home, away, room = node == 0, state.current != 0, state.room - state.demands[node]
        legal = (node == action) & jnp.where(home, away, (state.served[node] < 0) & (room >= 0))
        move = distance(self.matrix, state.coordinates, node, state.current)
        cost = jnp.where(legal, move, self._longest * (2 * state.waiting + away))
        serves = legal & ~home
        here = serves & (jnp.arange(self.num_customers + 1) == node)
        state = state.replace(
            served=jnp.where(here, state.time, state.served),
            current=jnp.where(legal, node, state.current),
            room=jnp.where(legal, jnp.where(home, self.vehicle_capacity, room), state.room),
            waiting=state.waiting - serves,
            time=state.time + legal,
            length=state.length + cost,
        )
        over = ~legal | (home & (state.waiting == 0))
        info = {"tour_length": state.length}
        return state, Outcome(-jnp.float32(cost), over, jnp.array(False), info)

    def observe(self, state: CVRPState) -> dict[str, Array]:
        """Demands and the room are shares of the capacity."""
        nodes, share = jnp.arange(self.num_customers + 1), 1 / self.vehicle_capacity
        return {
            **self._geometry(state),
            "demands": jnp.minimum(state.demands * share, 1),
            "depot": nodes == 0,
            "waiting": (state.served < 0) & (nodes > 0),
            "current": nodes == state.current,
            "room": jnp.minimum(state.room * share, 1),
        }

    def action_mask(self, state: CVRPState) -> Array:
        fits = (state.served < 0) & (state.demands <= state.room)
        return jnp.where(jnp.arange(self.num_customers + 1) == 0, state.current != 0, fits)

    def cycles(self, state: CVRPState) -> list[np.ndarray]:
        served, path = np.asarray(state.served), np.zeros(int(state.time) + 1, int)
        path[served[served >= 0] + 1] = np.flatnonzero(served >= 0)
        stops = np.flatnonzero(path == 0)
        routes = [path[a : b + 1] for a, b in zip(stops, [*stops[1:], len(path)], strict=True)]
        return [route for route in routes if len(route) > 1] or routes
