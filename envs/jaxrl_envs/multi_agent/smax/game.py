"""SMAX as an environment."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxrl_envs.core.canvas import BLUE, GREEN, GREY, ORANGE, Canvas
from jaxrl_envs.core.env import MultiAgentEnv, Observation, Outcome
from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import derive
from jaxrl_envs.core.settings import setting
from jaxrl_envs.multi_agent.smax import scenarios
from jaxrl_envs.multi_agent.smax.rules import (
    FIRST_ATTACK,
    STOP,
    Battle,
    deploy,
    fight,
    heading,
    scripted,
)
from jaxrl_envs.multi_agent.smax.scenarios import KINDS, MAP_SIZE, Name, Scenario, padded
from jaxrl_envs.spaces import Box, Dict, Discrete, Entities, Pointer, Space

_OTHER, _OWN = 7 + KINDS, 4 + KINDS


class SMAX(MultiAgentEnv):
    """Actions 0 to 3 move toward +y, +x, −y and −x, 4 stops, and 5 + k attacks opponent k.

    A team earns the share of its opponents' health that they lose, and 1 for a `win`. The map's
    edge kills. An attack out of range does nothing until its target comes near.

    A unit sees its teammates, its opponents and then itself. For each other unit in sight it has
    the health, offset, last move, last attack, cooldown and kind. As an entity, a unit shows only
    whether it attacked, so that no feature depends on the teams' sizes. The dead see zeros.
    """

    scenario: Name = setting("3m", "The teams. Those of `smacv2` have random kinds and starts.")
    enemy: Literal["heuristic", "agents"] = setting(
        "heuristic", "With `agents`, its units are agents too and form team 1, for self-play."
    )
    entities: bool = setting(False, "Observe sets of entities, at which attacks point.")
    max_steps: int = setting(100, "The time limit.", at_least=1)

    @property
    def sides(self) -> Scenario:
        return Scenario.named(self.scenario)

    @property
    def teams(self) -> tuple[int, ...]:
        team = self.sides.team.tolist()
        return tuple(team if self.enemy == "agents" else team[: self.sides.allies])

    @property
    def num_agents(self) -> int:
        return len(self.teams)

    @property
    def observation_space(self) -> Space:
        if not self.entities:
            return Box(-1.0, 1.1, (_OTHER * (len(self.sides.team) - 1) + _OWN,))
        sets = {
            name: Entities(Box(-1.0, 1.0, (_OTHER,)), len(x.T)) for name, x in self._sets().items()
        }
        return Dict({"own": Box(-0.1, 1.1, (_OWN,)), **sets})

    @property
    def action_space(self) -> Discrete:
        n = FIRST_ATTACK + len(self._sets()["enemies"].T)
        return Pointer(n, "enemies") if self.entities else Discrete(n)

    @property
    def score_range(self) -> tuple[float, float]:
        return 0.0, 2.0

    def reset(self, key: Array) -> Battle:
        return deploy(key, self.sides)

    def step(self, key: Array, state: Battle, action: Array) -> tuple[Battle, Outcome]:
        sides, action = self.sides, jnp.int32(action)
        if self.enemy == "heuristic":
            replies, targets = scripted(derive(key, 1), sides, state)
            state, action = state.replace(last_target=targets), jnp.concatenate([action, replies])
        after = fight(derive(key, 0), sides, state, settle(action))
        lost = (state.health - after.health) / state.trait(scenarios.HEALTH)
        members = sides.team == np.arange(2)[:, None]
        standing, team = (members & after.alive).any(1), np.array(self.teams)
        won = (standing & ~standing[::-1])[team]
        reward = ((members * lost).sum(1) / np.float32(members.sum(1)))[1 - team] + won
        return after, Outcome(reward, ~standing.all(), after.time >= self.max_steps, {"win": won})

    def active(self, state: Battle) -> Array:
        return state.alive[: self.num_agents]

    def action_mask(self, state: Battle) -> Array:
        attacks = state.within(scenarios.RANGE, self._sets()["enemies"], slice(self.num_agents))
        moves = self.active(state)[:, None] | (jnp.arange(FIRST_ATTACK) == STOP)
        return jnp.concatenate([moves, attacks], 1)

    def observe(self, state: Battle) -> Observation:
        n, (health, cooldown, kinds) = self.num_agents, _condition(state)
        own = jnp.vstack([health, state.position / MAP_SIZE, cooldown, kinds]) * state.alive
        attack = jnp.float32(state.action >= FIRST_ATTACK)
        if not self.entities:
            attack *= state.action / np.float32(STOP + (self.sides.opponents() >= 0).sum(1))
        # The offset's two columns are filled in for each observer. A last row shows nothing.
        blank = jnp.zeros_like(state.position)
        rows = jnp.vstack([health, blank, heading(state.action), attack, cooldown, kinds]).T
        rows = settle(jnp.pad(rows, ((0, 1), (0, 0))))

        def look(others: np.ndarray) -> dict[str, Array]:
            seen = state.within(scenarios.SIGHT, others, slice(n))
            offsets = state.offsets(others, slice(n)) / state.trait(scenarios.SIGHT)[:n, None]
            x, y = settle(offsets * seen)[..., None]
            known, column = settle(rows[settle(jnp.where(seen, others, -1))]), jnp.eye(_OTHER)
            return {"features": known + x * column[1] + y * column[2], "mask": seen}

        if self.entities:
            return {"own": own.T[:n], **{name: look(x) for name, x in self._sets().items()}}
        everyone = np.array([np.concatenate(self.sides.listed_by(unit)) for unit in range(n)])
        return jnp.concatenate(settle([look(everyone)["features"].reshape(n, -1), own.T[:n]]), 1)

    def global_state(self, state: Battle) -> Array:
        """Each living unit's health, position, cooldown and kind; then all teams and all kinds."""
        health, _, kinds = _condition(state)
        units = jnp.vstack([health, state.position, state.cooldown, kinds]) * state.alive
        return jnp.concatenate([units.T.ravel(), self.sides.team, state.kind], dtype=jnp.float32)

    def render(self, state: Battle) -> np.ndarray:
        """Each kind has its own shape, and a bar shows the health."""
        canvas, state = Canvas((0, MAP_SIZE), (0, MAP_SIZE), 480), jax.device_get(state)
        for unit in np.flatnonzero(state.alive):
            center, kind = np.asarray(state.position[:, unit]), int(state.kind[unit])
            color = ORANGE if unit >= self.sides.allies else BLUE
            canvas.shape(center, scenarios.RADIUS[kind], kind, color)
            left = center + np.array([-0.5, scenarios.RADIUS[kind] + 0.3])
            for share, color in ((1, GREY), (state.health[unit] / scenarios.HEALTH[kind], GREEN)):
                canvas.line([left, left + np.array([share, 0])], 0.16, color)
        return canvas.pixels()

    def _sets(self) -> dict[str, np.ndarray]:
        """[agents, rows]: the units in each agent's two sets. The smaller team's end in −1."""
        sets: Any = zip(*map(self.sides.listed_by, range(self.num_agents)), strict=True)
        named = zip(("allies", "enemies"), sets, strict=True)
        return {name: padded(rows, max(map(len, rows))) for name, rows in named}


def _condition(state: Battle) -> tuple[Array, Array, Array]:
    """The shares of health and of the cooldown that are left, and the kinds as [kinds, units]."""
    cooldown = jnp.clip(state.cooldown / state.trait(scenarios.COOLDOWN), 0, 1)
    kinds = jax.nn.one_hot(state.kind, KINDS, axis=0)
    return state.health / state.trait(scenarios.HEALTH), cooldown, kinds
