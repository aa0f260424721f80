"""Colouring a graph's nodes with few colours, and DSATUR."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.combinatorial.problem import Problem
from jaxrl_envs.core.bits import bit, union, unpack
from jaxrl_envs.core.canvas import GREY, INK, PALETTE, Canvas
from jaxrl_envs.core.env import Outcome
from jaxrl_envs.core.policy import Controller, Decision, Memory, plan_once
from jaxrl_envs.core.random import uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Box, Dict, Discrete


class GraphColoringInstance(struct.PyTreeNode):
    """`adjacency` is [nodes, nodes] of bool. An edge may be given in either direction."""

    adjacency: Array


class GraphColoringState(struct.PyTreeNode):
    """`colors` is [nodes], or −1. `time` is the next node, and `used` the number of colours."""

    adjacency: Array
    colors: Array
    time: Array
    used: Array


class GraphColoring(Problem):
    """An action is a colour for the next node, which no neighbour may have. A new colour costs 1.

    An illegal action ends the episode, and every node that is left then counts as a new colour.
    """

    num_nodes: int = setting(20, "Also the number of colours.", at_least=1, at_most=10_000)
    edge_probability: float = setting(0.8, "For each pair of nodes.", at_least=0, at_most=1)

    @property
    def max_steps(self) -> int:
        return self.num_nodes

    @property
    def observation_space(self) -> Dict:
        n = self.num_nodes
        return Dict(
            {
                "adjacency": Box(0, 1, (n, n), "bool"),
                "colors": Box(-1, n - 1, (n,), "int32"),
                "node": Discrete(n + 1),
            }
        )

    @property
    def action_space(self) -> Discrete:
        return Discrete(self.num_nodes)

    @property
    def score_range(self) -> tuple[float, float] | None:
        """From a colour for each node, to the fewest whose proper partitions are expected."""
        n, p = self.num_nodes, float(self.edge_probability)
        if not 0 < p < 1:
            return None

        def expected(k: int) -> bool:
            size, larger = divmod(n, k)
            classes = [(size + 1, larger), (size, k - larger)]
            logs = (
                count * (s * (s - 1) / 2 * math.log(1 - p) - math.lgamma(s + 1))
                - math.lgamma(count + 1)
                for s, count in classes
            )
            return math.lgamma(n + 1) + sum(logs) >= 0

        fewest = next((k for k in range(1, n) if expected(k)), None)
        return None if fewest is None else (-n, -fewest)

    def generate(self, key: Array) -> GraphColoringInstance:
        n = self.num_nodes
        # One draw for each pair: by one of its nodes, and how far round the other one is.
        edges = uniform(key, (n * (n // 2 + 1),)) < self.edge_probability
        node = jnp.arange(n)
        high, low = jnp.maximum(node[:, None], node), jnp.minimum(node[:, None], node)
        apart = high - low
        pair = jnp.where(2 * apart <= n, apart * n + low, (n - apart) * n + high)
        return GraphColoringInstance(edges[pair] & (apart > 0))

    def reset_to(self, key: Array, instance: GraphColoringInstance) -> GraphColoringState:
        n = self.num_nodes
        self.check_shapes(instance, adjacency=(n, n))
        edges = jnp.asarray(instance.adjacency, bool)
        edges = (edges | edges.T) & ~jnp.eye(n, dtype=bool)
        return GraphColoringState(edges, jnp.full(n, -1, jnp.int32), jnp.int32(0), jnp.int32(0))

    def step(
        self, key: Array, state: GraphColoringState, action: Array
    ) -> tuple[GraphColoringState, Outcome]:
        n, color = self.num_nodes, jnp.int32(action)
        legal = (color >= 0) & (color < n) & (self._nearby(state) != color).all()
        cost = jnp.where(legal, (state.colors != color).all(), n - state.time)
        state = state.replace(
            colors=jnp.where(legal & (jnp.arange(n) == state.time), color, state.colors),
            time=state.time + legal,
            used=state.used + cost,
        )
        over = ~legal | (state.time == n)
        return state, Outcome(-jnp.float32(cost), over, jnp.array(False), {"colors": state.used})

    def observe(self, state: GraphColoringState) -> dict[str, Array]:
        return {"adjacency": state.adjacency, "colors": state.colors, "node": state.time}

    def action_mask(self, state: GraphColoringState) -> Array:
        nearby = self._nearby(state)
        words = jnp.stack([union(bit(nearby - low)) for low in range(0, self.num_nodes, 32)])
        return ~unpack(words, min(32, self.num_nodes)).ravel()[: self.num_nodes]

    def render(self, state: GraphColoringState) -> np.ndarray:
        angles = 2 * np.pi * np.arange(self.num_nodes) / self.num_nodes
        points, radius = (
            np.column_stack([np.sin(angles), np.cos(angles)]),
            min(0.09, 2.4 / len(angles)),
        )
        canvas = Canvas((-1.15, 1.15), (-1.15, 1.15))
        for pair in np.argwhere(np.triu(state.adjacency)):
            canvas.line(points[pair], 0.004, GREY)
        for point, color in zip(points, np.asarray(state.colors), strict=True):
            if color < 0:
                canvas.disc(point, radius / 2, INK)
            else:
                canvas.shape(
                    point, radius, color // len(PALETTE) % 6, PALETTE[color % len(PALETTE)]
                )
        return canvas.pixels()

    def _nearby(self, state: GraphColoringState) -> Array:
        """The colours of the next node's neighbours, and −1 for the other nodes."""
        return jnp.where(
            state.adjacency[jnp.minimum(state.time, self.num_nodes - 1)], state.colors, -1
        )


class DSATUR(Controller):
    """Brélaz's (1979) rule colours next the node with the most colours around it.

    Ties go to the most uncoloured neighbours. It plans in that order, and plays in the graph's.
    """

    plays = (GraphColoring,)

    def initial_memory(self, timestep: TimeStep) -> Memory:
        return jnp.zeros(jnp.shape(timestep.action_mask), jnp.int32)  # type: ignore[arg-type]

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: GraphColoringState
    ) -> tuple[Decision, Memory]:
        n, edges = len(memory), state.adjacency

        def color(_: int, carry: tuple[Array, ...]) -> tuple[Array, ...]:
            colors, banned, urgency = carry
            node = jnp.where(colors < 0, urgency, -1).argmax()
            lowest = banned[:, node].argmin().astype(jnp.int32)
            urgency += n * (edges[node] & ~banned[lowest]) - edges[node]
            banned = banned.at[lowest].set(banned[lowest] | edges[node])
            return colors.at[node].set(lowest), banned, urgency

        start = jnp.full(n, -1, jnp.int32), jnp.zeros((n, n), bool), edges.sum(1)
        colors = plan_once(
            state.time == 0, memory, lambda: jax.lax.fori_loop(0, n, color, start)[0]
        )
        return Decision.certain(colors[state.time], n), colors
