"""The classical ways to build routes: nearest neighbour, and savings."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_envs.combinatorial.cvrp import CVRP, CVRPState
from jaxrl_envs.combinatorial.routing import Matrix, distance
from jaxrl_envs.combinatorial.tsp import TSP
from jaxrl_envs.core.env import Env, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Controller, Decision, Memory, plan_once
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.core.trees import same_tree

# Past this many customers, savings join each only to its nearest, so that memory stays linear.
_ALL_PAIRS, _PARTNERS = 1000, 100


class RoutingRule(Controller):
    """It measures with the distances of the environment that it was created for."""

    matrix: Matrix | None = None

    @classmethod
    def create(cls, env: Env) -> Self:
        return cls(getattr(env.unwrapped, "matrix", None))

    def check(self, env: Env) -> None:
        super().check(env)
        if not same_tree(self, self.create(env)):
            raise InputError("This controller has the distances of another file. Create a new one.")


class NearestNeighbor(RoutingRule):
    """Starts at node 0 and goes to the nearest that it may; to a depot only when it must."""

    plays = (TSP, CVRP)

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        legal: Any = timestep.action_mask
        nodes, here = jnp.arange(len(legal)), jnp.maximum(state.current, 0)
        legal &= (nodes > 0) | (not isinstance(state, CVRPState))
        away = distance(self.matrix, state.coordinates, here, nodes)
        return Decision.certain(jnp.where(legal, away, jnp.inf).argmin(), len(nodes)), memory


class Savings(RoutingRule):
    """Clarke and Wright's (1964) parallel rule: join the two route ends that save the most."""

    plays = (CVRP,)

    def initial_memory(self, timestep: TimeStep) -> Memory:
        return jnp.zeros((*jnp.shape(timestep.action_mask), 2), jnp.int32)  # type: ignore[arg-type]

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: CVRPState
    ) -> tuple[Decision, Memory]:
        links = plan_once(state.time == 0, memory, lambda: self._links(state))
        waiting = (state.served < 0) & (jnp.arange(len(links)) > 0)
        onward = jnp.where(waiting[links[state.current]], links[state.current], 0).max()
        an_end = (waiting & (links[:, 1] == 0)).argmax()
        return Decision.certain(jnp.where(state.current == 0, an_end, onward), len(links)), links

    def _links(self, state: CVRPState) -> Array:
        """[nodes, 2]: each customer's neighbours on its route. The depot fills the last places."""
        nodes = jnp.arange(len(state.demands))

        def between(a: Array, b: Any) -> Array:
            return distance(self.matrix, state.coordinates, a, b)

        def nearest(node: Array) -> Array:
            away = jnp.where((nodes == node) | (nodes == 0), jnp.inf, between(node, nodes))
            return jax.lax.top_k(-away, _PARTNERS)[1]

        def join(carry: tuple[Array, Array], pair: Array) -> tuple[tuple[Array, Array], None]:
            # Only a route's ends keep its load and its other end up to date.
            links, ends = carry
            own, (far, loads) = links[pair], ends[pair].T
            joins = (
                (own[:, 1] == 0).all() & (far[0] != pair[1]) & (loads[0] <= state.room - loads[1])
            )
            joins &= pair[1] > 0
            linked = jnp.column_stack([pair[::-1], own[:, 0]])
            merged = jnp.column_stack([far[::-1], jnp.full(2, loads.sum())])
            links = links.at[jnp.where(joins, pair, len(nodes))].set(linked, mode="drop")
            ends = ends.at[jnp.where(joins, far, len(nodes))].set(merged, mode="drop")
            return (links, ends), None

        if (customers := len(nodes) - 1) <= _ALL_PAIRS:
            a, b = (index + 1 for index in jnp.triu_indices(customers, 1))
        else:
            a = jnp.repeat(nodes[1:], _PARTNERS)
            b = jax.lax.map(nearest, nodes[1:], batch_size=128).ravel()
        saved = between(a, 0) + between(b, 0) - between(a, b)
        pairs = jnp.column_stack([a, jnp.where(saved >= 0, b, 0)])[jnp.argsort(-saved)]
        alone = jnp.zeros((len(nodes), 2), jnp.int32), jnp.column_stack([nodes, state.demands])
        return jax.lax.scan(join, alone, pairs)[0][0]
