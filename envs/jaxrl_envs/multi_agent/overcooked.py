"""Overcooked (Carroll et al., 2019): two cooks make onion soup."""

import functools
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREEN, GREY, INK, ORANGE, PALETTE, Tiles
from jaxrl_envs.core.env import MultiAgentEnv, Outcome
from jaxrl_envs.core.files import read_text
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import below
from jaxrl_envs.core.settings import setting
from jaxrl_envs.multi_agent.kitchens import LAYOUTS, parse_layout
from jaxrl_envs.spaces import Box, Discrete

NOTHING, ONION, PLATE, SOUP = range(4)
INTERACT = 5
FULL, READY = 3, 23
"""A pot counts its onions, and from the third on also the steps that it has cooked."""

_FLOOR, _COUNTER, _POT, _ONIONS, _PLATES, _HATCH = range(6)
_PLANES, _HURRY = 26, 40
_FACINGS = np.array([(-1, 0), (1, 0), (0, 1), (0, -1)])


class OvercookedState(struct.PyTreeNode):
    """Cells are numbered row by row.

    Attributes:
        cell, facing, held: [cooks].
        contents: [cells]; a counter's item, or a pot's count.
    """

    cell: Array
    facing: Array
    held: Array
    contents: Array
    soups: Array
    time: Array


class Overcooked(MultiAgentEnv):
    """Actions 0 to 3 turn and move up, down, right and left, 4 stays, and 5 uses the faced cell.

    Three onions in a pot cook for 20 steps. A plate takes the soup out, and serving it earns both
    cooks 20. A counter holds one item. Moves into one cell and swaps fail, and agent 0 acts first.
    The `shaping` is 3 for an onion into a pot, 3 for a plate that is needed, and 5 for a soup.
    The observation has JaxMARL's 26 planes.
    """

    layout: str = setting("cramped_room", f"{', '.join(LAYOUTS)}, or your own as text.")
    file: str = setting("", "Read the layout from this file.")
    max_steps: int = setting(400, "The time limit.", at_least=1)
    num_agents, action_space, cheap_reset = 2, Discrete(6), True

    @property
    def observation_space(self) -> Box:
        return Box(0, READY - FULL, (*parse_layout(self.layout).shape, _PLANES), "uint8")

    @property
    def score_range(self) -> tuple[float, float]:
        """A pot that is kept busy gives a soup about every 32 steps."""
        return 0.0, 20.0 * np.sum(self._stations == _POT) * max(self.max_steps // 32, 1)

    def from_files(self) -> dict[str, Any]:
        return {"layout": read_text(Path(self.file))} if self.file else {}

    def validate(self) -> None:
        super().validate()
        parse_layout(self.layout)

    def reset(self, key: Array) -> OvercookedState:
        signs = parse_layout(self.layout).ravel()
        return OvercookedState(
            cell=jnp.array([(signs == cook).argmax() for cook in "12"], jnp.int32),
            facing=below(key, (2,), 4),
            held=jnp.zeros(2, jnp.int32),
            contents=jnp.zeros(len(signs), jnp.uint8),
            soups=jnp.int32(0),
            time=jnp.int32(0),
        )

    def step(
        self, key: Array, state: OvercookedState, action: Array
    ) -> tuple[OvercookedState, Outcome]:
        stations, moves = jnp.asarray(self._stations), (action >= 0) & (action < 4)
        facing = jnp.where(moves, jnp.int32(action), state.facing)
        strides = _FACINGS @ np.array([parse_layout(self.layout).shape[1], 1])
        faced = state.cell + jnp.asarray(strides, jnp.int32)[facing]
        wanted = jnp.where(moves & (stations[faced] == _FLOOR), faced, state.cell)
        clash = (wanted[0] == wanted[1]) | (wanted == state.cell[::-1]).all()

        before, shaping = state.soups, []
        used = settle(jnp.where(action == INTERACT, stations[faced], _FLOOR))
        for cook in range(2):
            state, bonus = settle(self._interact(state, cook, faced[cook], used[cook]))
            shaping.append(bonus)
        cooking = (stations == _POT) & (state.contents >= FULL) & (state.contents < READY)
        state = state.replace(
            cell=jnp.where(clash, state.cell, wanted),
            facing=facing,
            contents=state.contents + cooking,
            time=state.time + 1,
        )
        reward, late = jnp.full(2, 20.0 * (state.soups - before)), state.time >= self.max_steps
        info = {"soups": state.soups}
        return state, Outcome(reward, jnp.array(False), late, info, jnp.float32(shaping))

    def observe(self, state: OvercookedState) -> Array:
        here = state.cell[:, None] == jnp.arange(len(state.contents))
        own = here * (1 + state.facing[:, None])
        cook = own + (own + 4 * here)[::-1]
        count = state.contents + (here * state.held[:, None]).sum(0)
        hurry = self.max_steps - state.time < _HURRY
        row = ((self._stations * (READY + 1) + count) * 9 + cook) * 2 + hurry
        planes = jnp.asarray(_planes()).at[settle(row)].get(mode="promise_in_bounds")
        return planes.reshape(2, *self.observation_space.shape)

    def global_state(self, state: OvercookedState) -> Array:
        return self.observe(state)[0]

    def render(self, state: OvercookedState) -> np.ndarray:
        """A pot shows its onions, and then its steps to go."""
        signs, state = parse_layout(self.layout), jax.device_get(state)
        tiles, colors = Tiles(*signs.shape), {ONION: ORANGE, PLATE: "white", SOUP: PALETTE[4]}
        tiles.squares(~np.isin(signs, list(".12")), GREY)
        tiles.squares(signs == "S", GREEN, 0.8)

        def item(cell: np.ndarray, kind: int, radius: float) -> None:
            if kind != NOTHING:
                tiles.piece(cell, 0, INK, radius)
                tiles.piece(cell, 0, colors[kind], radius - 0.03)

        for cell, count in zip(np.ndindex(signs.shape), state.contents.tolist(), strict=True):
            place = np.array(cell)
            if signs[cell] == "P":
                tiles.piece(place, 1, colors[SOUP] if count == READY else INK, 0.46)
                number = count if count < FULL else READY - count
                tiles.text(
                    (cell[1], -cell[0]), str(number), 0.4, "white" if count < FULL else ORANGE
                )
            elif signs[cell] in ("O", "D"):
                for shift in (-0.16, 0, 0.16):
                    item(place + shift, ONION if signs[cell] == "O" else PLATE, 0.22)
            else:
                item(place, count, 0.22)
        for cook, color in enumerate((BLUE, PALETTE[3])):
            place = np.array(divmod(int(state.cell[cook]), signs.shape[1]))
            hands = place + 0.3 * _FACINGS[state.facing[cook]]
            tiles.piece(place, 0, color, 0.3)
            tiles.piece(hands, 0, color, 0.12)
            item(hands, int(state.held[cook]), 0.18)
        return tiles.pixels()

    @property
    def _stations(self) -> np.ndarray:
        signs = parse_layout(self.layout).ravel()
        return np.array([".#PODS".find(sign) for sign in signs], np.int32).clip(0)

    def _interact(
        self, state: OvercookedState, cook: int, cell: Array, station: Array
    ) -> tuple[OvercookedState, Array]:
        """The state after one cook has used a station, and its shaping."""
        held, there, stations = state.held[cook], jnp.int32(state.contents[cell]), self._stations
        empty = held == NOTHING
        swaps = (station == _COUNTER) & (empty | (there == NOTHING))
        fills = (station == _POT) & (held == ONION) & (there < FULL)
        ladles = (station == _POT) & (held == PLATE) & (there == READY)
        serves, fetches = (station == _HATCH) & (held == SOUP), (station == _PLATES) & empty

        pots = (state.contents[stations == _POT] > 0).sum()
        spare = (state.contents[stations == _COUNTER] == PLATE).any()
        needed = ((state.held == PLATE).sum() < pots) & ~spare
        taken = ONION * ((station == _ONIONS) & empty) + PLATE * fetches + SOUP * ladles
        holds = jnp.where(swaps, there, jnp.where(fills | ladles | serves, 0, held) + taken)
        left = jnp.where(swaps, held, jnp.where(ladles, 0, there + fills))
        state = state.replace(
            held=jnp.where(np.arange(2) == cook, holds, state.held),
            contents=jnp.where(np.arange(len(stations)) == cell, jnp.uint8(left), state.contents),
            soups=state.soups + serves,
        )
        return state, 3 * fills + 3 * (fetches & needed) + 5 * ladles


@functools.cache
def _planes() -> np.ndarray:
    """[cases, planes]: a cell's planes, for every station, count or item, cook and hurry.

    A cook is 0 for none, 1 to 4 for the observer by its facing, and 5 to 8 for the other.
    """
    station, count, cook, hurry = np.indices((6, READY + 1, 9, 2)).reshape(4, -1)
    pot, item = count * (station == _POT), count * (station != _POT)
    planes = {
        0: (cook >= 1) & (cook <= 4),
        1: cook > 4,
        **{1 + facing: cook == facing for facing in range(1, 9)},
        10: station == _POT,
        11: (station == _COUNTER) & (item == NOTHING),
        12: station == _ONIONS,
        14: station == _PLATES,
        15: station == _HATCH,
        16: pot * (pot < FULL),
        18: FULL * ((pot >= FULL) | (item == SOUP)),
        20: (READY - pot) * (pot >= FULL),
        21: (pot == READY) | (item == SOUP),
        22: item == PLATE,
        23: item == ONION,
        25: hurry,
    }
    # The others are for tomatoes, of which there are none.
    return np.stack([planes.get(i, 0 * hurry) for i in range(_PLANES)], 1).astype(np.uint8)
