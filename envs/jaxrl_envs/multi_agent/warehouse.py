"""The multi-robot warehouse (Papoudakis et al., 2021)."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREEN, GREY, INK, ORANGE, Tiles
from jaxrl_envs.core.env import MultiAgentEnv, Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import below, bits, derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.spaces import Box, Discrete

FORWARD, LEFT, RIGHT, TOGGLE = 1, 2, 3, 4
_SHAPES = {"tiny": (11, 10), "small": (20, 10), "medium": (20, 16), "large": (29, 16)}
# By facing: up, down, left and right.
_STEPS = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)], np.int32)
_LEFT_OF = np.array([2, 3, 1, 0], np.int32)


class WarehouseState(struct.PyTreeNode):
    """Shelves are numbered from 1.

    Attributes:
        position: [agents, 2]; a row and a column.
        facing, loaded: [agents].
        shelves: [rows, columns]; the one that stands or is carried there, or 0.
        requests: [requests]; the shelves that are wanted.
    """

    position: Array
    facing: Array
    loaded: Array
    shelves: Array
    requests: Array
    time: Array


class Warehouse(MultiAgentEnv):
    """Actions 1 to 3 go forward, turn left and turn right, and 4 lifts or puts down a shelf.

    A requested shelf earns 1 on reaching a goal, and another is then requested. A loaded robot
    cannot pass under a shelf or unload in a corridor. Robots may follow each other but not swap. Of
    those who want one cell, the head of the longest queue moves, and on a tie the lowest number.

    A robot sees its column, row, load, facing and whether it is in a corridor. For each cell around
    it, it sees whether there is a robot, its facing, a shelf and a request.
    """

    size: Literal["tiny", "small", "medium", "large"] = setting(
        "tiny", "11 × 10, 20 × 10, 20 × 16 or 29 × 16 cells."
    )
    num_agents: int = setting(2, "The robots.", at_least=1, at_most=20)
    difficulty: Literal["easy", "normal", "hard"] = setting(
        "normal", "Open requests: twice the robots, as many, or half."
    )
    sight: int = setting(1, "Cells seen in each direction.", at_least=1, at_most=5)
    shared_reward: bool = setting(True, "All earn each delivery, or else only its robot.")
    max_steps: int = setting(500, "The time limit.", at_least=1)
    action_space = Discrete(5)

    @property
    def observation_space(self) -> Box:
        return Box(0.0, float(max(_SHAPES[self.size])), (8 + 7 * (2 * self.sight + 1) ** 2,))

    @property
    def cooperative(self) -> bool:
        return self.shared_reward

    @property
    def score_range(self) -> tuple[float, float]:
        """Good robots deliver about once in four times the warehouse's height."""
        each = self.max_steps / (4 * _SHAPES[self.size][0])
        return 0.0, each * (self.num_agents if self.shared_reward else 1)

    def validate(self) -> None:
        super().validate()
        if self._num_requests >= (shelves := self._racks.sum()):
            raise InputError(f"{self._num_requests} requests need more than {shelves} shelves.")

    def reset(self, key: Array) -> WarehouseState:
        racks, n = self._racks, self.num_agents

        def distinct(number: int, count: int, among: int) -> Array:
            return jax.lax.top_k(bits(derive(key, number), (among,)), count)[1]

        return WarehouseState(
            position=jnp.stack(jnp.divmod(distinct(0, n, racks.size), racks.shape[1]), 1),
            facing=below(derive(key, 1), (n,), 4),
            loaded=jnp.zeros(n, bool),
            shelves=jnp.uint8(racks * np.cumsum(racks).reshape(racks.shape)),
            requests=1 + distinct(2, self._num_requests, racks.sum()),
            time=jnp.int32(0),
        )

    def step(
        self, key: Array, state: WarehouseState, action: Array
    ) -> tuple[WarehouseState, Outcome]:
        racks, here = self._racks, state.position
        ahead = here + jnp.asarray(_STEPS)[state.facing] * (action == FORWARD)[:, None]
        ahead = jnp.clip(ahead, 0, np.array(racks.shape) - 1)
        carried = (_same(ahead, here) & state.loaded).any(1)
        blocked = state.loaded & (state.shelves[*ahead.T] > 0) & ~carried
        ahead = settle(jnp.where(blocked[:, None], here, ahead))
        position = settle(jnp.where(_may_move(here, ahead)[:, None], ahead, here))

        shelf, left = state.shelves[*here.T], jnp.asarray(_LEFT_OF)[state.facing]
        # The unloaded write outside the grid, which is dropped.
        old, new = (jnp.where(state.loaded[:, None], x, racks.size).T for x in (here, position))
        shelves = state.shelves.at[*old].set(0, mode="drop").at[*new].set(shelf, mode="drop")
        toggled = jnp.where(state.loaded, ~jnp.asarray(racks)[*here.T], shelf > 0)

        requests, reward = state.requests, jnp.zeros(self.num_agents)
        for goal, luck in zip(self._goals, bits(key, (2,)), strict=True):
            delivered = requests == shelves[*goal]
            requests = jnp.where(delivered, _another(luck, requests, racks.sum()), requests)
            reward += delivered.any() & (self.shared_reward | (position == goal).all(1))
        state = WarehouseState(
            position=position,
            facing=jnp.select([action == LEFT, action == RIGHT], [left, left ^ 1], state.facing),
            loaded=jnp.where(action == TOGGLE, toggled, state.loaded),
            shelves=shelves,
            requests=requests,
            time=state.time + 1,
        )
        return settle(state), Outcome(reward, jnp.array(False), state.time >= self.max_steps)

    def observe(self, state: WarehouseState) -> Array:
        window = np.argwhere(np.ones((2 * self.sight + 1,) * 2)).astype(np.int32) - self.sight
        row, column = (state.position[:, i, None] + window[:, i] for i in range(2))
        shelf = state.shelves.at[row, column].get(
            mode="fill", fill_value=0, wrap_negative_indices=False
        )
        robot = (row[..., None] == state.position[:, 0]) & (
            column[..., None] == state.position[:, 1]
        )
        # A cell's flags as bits. Without a robot it faces up, as in rware.
        word = jnp.maximum((robot * (1 | 2 << state.facing)).sum(-1), 2)
        word += 32 * (shelf > 0) + 64 * (shelf[..., None] == state.requests).any(-1)
        around = settle(word)[..., None] >> np.arange(7) & 1
        own = [
            state.position[:, ::-1],
            state.loaded[:, None],
            state.facing[:, None] == np.arange(4),
            ~jnp.asarray(self._racks)[*state.position.T][:, None],
        ]
        return jnp.concatenate([*own, around.reshape(self.num_agents, -1)], 1, dtype=jnp.float32)

    def render(self, state: WarehouseState) -> np.ndarray:
        """Goals are black, requested shelves green, and loaded robots orange."""
        tiles, state = Tiles(*self._racks.shape), jax.device_get(state)
        for goal in self._goals:
            tiles.piece(goal, 1, INK, 0.55)
        tiles.squares(state.shelves, GREY, 0.86)
        tiles.squares(np.isin(state.shelves, state.requests), GREEN, 0.86)
        for place, facing, loaded in zip(state.position, state.facing, state.loaded, strict=True):
            tiles.piece(place, 0, ORANGE if loaded else BLUE)
            tiles.piece(place + 0.2 * _STEPS[facing], 0, "white", 0.1)
        return tiles.pixels()

    @property
    def _racks(self) -> np.ndarray:
        """The cells where a shelf may stand. All others are corridors."""
        height, width = _SHAPES[self.size]
        y, x = np.indices((height, width))
        queue = (y > height - 11) & np.isin(x, [width // 2 - 1, width // 2])
        return (x % 3 > 0) & (y % 9 > 0) & (y < height - 1) & ~queue

    @property
    def _goals(self) -> np.ndarray:
        height, width = _SHAPES[self.size]
        return np.array([(height - 1, width // 2 - 1), (height - 1, width // 2)])

    @property
    def _num_requests(self) -> int:
        return max(int(self.num_agents * {"easy": 2, "normal": 1, "hard": 0.5}[self.difficulty]), 1)


def _same(a: Array, b: Array) -> Array:
    return (a[:, None, 0] == b[:, 0]) & (a[:, None, 1] == b[:, 1])


def _may_move(here: Array, ahead: Array) -> Array:
    """Who gets the cell that it wants. A ring, or one who stays, heads an endless queue."""
    n, follows, rivals = len(here), _same(ahead, here), _same(ahead, ahead)

    def lengthen(_: Any, queue: Array) -> Array:
        return jnp.where(follows, queue[:, None] + 1, 0).max(0)

    claim = jax.lax.fori_loop(0, n, lengthen, jnp.zeros(n, jnp.int32)) * n - jnp.arange(n)
    swaps = (follows & follows.T & ~np.eye(n, dtype=bool)).any(1)
    wins = ~swaps & ~(rivals & (claim > claim[:, None])).any(1)
    return jax.lax.fori_loop(1, n, lambda _, go: go & ~(follows & ~go).any(1), wins)


def _another(luck: Array, requests: Array, shelves: int) -> Array:
    """A shelf that is not among `requests`, each as likely as the others."""
    number = 1 + jnp.int32(luck % np.uint32(shelves - len(requests)))
    free_below = requests - 1 - (requests < requests[:, None]).sum(1)
    return number + (free_below < number).sum()
