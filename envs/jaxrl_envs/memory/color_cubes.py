"""Color-Cubes, after Shchendrigin et al. (2026). The sizes, rates and rewards are our own."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import INK, PALETTE, Board
from jaxrl_envs.core.env import Env, Outcome
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.random import choose, derive, uniform
from jaxrl_envs.core.settings import setting
from jaxrl_envs.memory import room
from jaxrl_envs.spaces import Box, Dict, Discrete, Entities

_COLORS = 8


class CubesState(struct.PyTreeNode):
    """`cubes` is the cell of each colour, and `event` whether they are shown."""

    cubes: Array
    cell: Array
    target: Array
    event: Array
    collected: Array
    time: Array


class ColorCubes(Env):
    """Walk to the cube of the `target` colour and collect it, which pays 1.

    The actions are up, right, down, left and collect. `cubes` shows each one's row and column, from
    0 to 1, and its colour, but only at the start and just after a cube has teleported. A collected
    cube always teleports, and a new target is drawn. The paper's Trivial is `cubes=1, targets=1`,
    its Medium the default, and its Extreme `hide_colors=true`.
    """

    size: int = setting(5, "Cells along each side.", at_least=2, at_most=100)
    cubes: int = setting(3, "Each has its own colour.", at_least=1, at_most=_COLORS)
    targets: int = setting(3, "Collecting this many is `success`, and the end.", at_least=1)
    teleport_rate: float = setting(
        0.3,
        "The chance at each step that a cube other than the target does.",
        at_least=0,
        at_most=1,
    )
    hide_colors: bool = setting(False, "After the start, cubes are shown without their colours.")
    miss_cost: float = setting(0.01, "Of collecting anywhere else.", at_least=0)
    max_steps: int = setting(60, "The time limit.", at_least=1)

    action_space = Discrete(5)

    @property
    def observation_space(self) -> Dict:
        cubes = Entities(Box(0.0, 1.0, (2 + _COLORS,)), self.cubes)
        return Dict(
            {
                "position": room.position_space(self.size),
                "target": Discrete(_COLORS),
                "cubes": cubes,
            }
        )

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, float(self.targets)

    def validate(self) -> None:
        super().validate()
        if self.cubes >= self.size**2:
            raise InputError(
                f"{self.cubes} cubes leave no free cell in a room of size {self.size}."
            )

    def reset(self, key: Array) -> CubesState:
        draws = uniform(key, (self.size**2 + 1,))
        cells = jax.lax.top_k(draws[1:], self.cubes + 1)[1]
        target, zero = jnp.int32(draws[0] * self.cubes), jnp.int32(0)
        return CubesState(cells[1:], cells[0], target, jnp.array(True), zero, zero)

    def step(self, key: Array, state: CubesState, action: Array) -> tuple[CubesState, Outcome]:
        colors, (chance, next_target) = jnp.arange(self.cubes), uniform(derive(key, 0), (2,))
        cell, collects = room.move(state.cell, action, self.size), action == room.STAY
        hit = collects & (cell == state.cubes[state.target])
        event = hit | ((chance < self.teleport_rate) & (self.cubes > 1))
        mover = jnp.where(hit, state.target, choose(derive(key, 1), colors != state.target))
        free = (jnp.arange(self.size**2)[:, None] != state.cubes).all(-1)
        state = CubesState(
            cubes=jnp.where(event & (colors == mover), choose(derive(key, 2), free), state.cubes),
            cell=cell,
            target=jnp.where(hit, jnp.int32(next_target * self.cubes), state.target),
            event=event,
            collected=state.collected + hit,
            time=state.time + 1,
        )
        reward = jnp.where(hit, 1.0, -self.miss_cost * collects)
        success = state.collected >= self.targets
        info = {"success": jnp.float32(success)}
        return state, Outcome(reward, success, state.time >= self.max_steps, info)

    def observe(self, state: CubesState) -> dict[str, Any]:
        colors, cells = jnp.eye(self.cubes, _COLORS, dtype=jnp.float32), state.cubes
        if self.hide_colors:  # Their order must not tell the colours either.
            colors = colors * (state.time == 0)
            cells = jnp.where(state.time == 0, cells, jnp.sort(cells))
        places = jnp.float32(room.position(cells, self.size)) / (self.size - 1)
        features = jnp.concatenate([places, colors], -1) * state.event
        cubes = {"features": features, "mask": jnp.full(self.cubes, state.event)}
        return {
            "position": room.position(state.cell, self.size),
            "target": state.target,
            "cubes": cubes,
        }

    def render(self, state: CubesState) -> np.ndarray:
        board = Board(self.size)
        for color, cell in enumerate(np.asarray(state.cubes)):
            board.piece(divmod(cell, self.size), 1, PALETTE[color])
        board.piece(divmod(state.cell, self.size), 0, INK, radius=0.28)
        board.piece(divmod(state.cell, self.size), 0, PALETTE[state.target], radius=0.18)
        return board.pixels()
