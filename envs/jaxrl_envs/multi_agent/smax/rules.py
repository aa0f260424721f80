"""How units move, shoot and push each other, and how the scripted enemy decides."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_envs.core.fusion import settle
from jaxrl_envs.core.random import bits, uniform
from jaxrl_envs.multi_agent.smax import scenarios
from jaxrl_envs.multi_agent.smax.scenarios import MAP_SIZE, Scenario

STOP, FIRST_ATTACK = 4, 5
_TICKS, _TICK = 8, 1 / 16


class Battle(struct.PyTreeNode):
    """Every array has a last axis of units.

    Attributes:
        position: [2, units].
        health: 0 for the dead.
        cooldown: the seconds until it may shoot.
        action: the last one.
        destination, last_target: the scripted enemy's memory. The target is a unit, or −1.
    """

    kind: Array
    position: Array
    health: Array
    cooldown: Array
    action: Array
    destination: Array
    last_target: Array
    time: Array

    @classmethod
    def start(cls, kind: Array, position: Array) -> "Battle":
        health, cooldown = jnp.asarray(scenarios.HEALTH)[kind], jnp.zeros(len(kind))
        action, target = (jnp.full(len(kind), x, jnp.int32) for x in (STOP, -1))
        across = MAP_SIZE - position
        return cls(kind, position, health, cooldown, action, across, target, jnp.int32(0))

    @property
    def alive(self) -> Array:
        return self.health > 0

    def trait(self, by_kind: np.ndarray) -> Array:
        return jnp.asarray(by_kind)[self.kind]

    def offsets(self, others: np.ndarray, units: Any = slice(None)) -> Array:
        """[2, units, others]."""
        return self.position[:, others] - self.position[:, units, None]

    def within(self, reach: np.ndarray, others: np.ndarray, units: Any = slice(None)) -> Array:
        """[units, others]: both are alive, and nearer than the unit's `reach`. −1 is nobody."""
        near = length(self.offsets(others, units)) < self.trait(reach)[units, None]
        return near & self.alive[units, None] & self.alive[others] & (others >= 0)


def length(offsets: Array) -> Array:
    return jnp.sqrt(offsets[0] ** 2 + offsets[1] ** 2)


def heading(action: Array) -> Array:
    """[2, ...]. Actions 0 to 3 move toward +y, +x, −y and −x."""
    return jnp.stack([jnp.float32(action == a) - (action == a + 2) for a in (1, 0)])


def deploy(key: Array, scenario: Scenario) -> Battle:
    kind, position = settle(scenario.draw(key))
    return Battle.start(kind, position + _separation(position, _touching(kind), kind >= 0))


def fight(key: Array, scenario: Scenario, battle: Battle, action: Array) -> Battle:
    """Eight ticks with `action` held. Shots and moves start from the same positions."""
    opponents, units = scenario.opponents(), jnp.arange(len(action))
    attacks = action[:, None] == FIRST_ATTACK + jnp.arange(opponents.shape[1])
    target = jnp.where(attacks, opponents, -1).max(1)
    stride = heading(action) * battle.trait(scenarios.SPEED) * _TICK
    traits = battle.trait(scenarios.RANGE), battle.trait(scenarios.DAMAGE), _touching(battle.kind)
    target, stride, (reach, damage, touching) = settle((target, stride, traits))

    def tick(carry: tuple[Array, Array, Array], pause: Array) -> tuple[Any, None]:
        position, health, cooldown = carry
        alive = health > 0
        near = length(position[:, target] - position) < reach
        shoots = settle(alive & (target >= 0) & alive[target] & near & (cooldown <= 0))
        health -= jnp.where(target == units[:, None], shoots * damage, 0).sum(1)
        position = jnp.clip(position + stride * alive, 0, MAP_SIZE)
        inside = ((position > 0) & (position < MAP_SIZE)).all(0)
        position, health = settle((position, jnp.maximum(health, 0) * inside))
        cooldown = jnp.where(shoots, pause, cooldown - _TICK)
        return (position + _separation(position, touching, health > 0), health, cooldown), None

    jitter = uniform(key, (_TICKS * len(action),), -_TICK, 2 * _TICK).reshape(_TICKS, -1)
    start = battle.position, battle.health, battle.cooldown
    position, health, cooldown = jax.lax.scan(
        tick, start, battle.trait(scenarios.COOLDOWN) + jitter
    )[0]
    return battle.replace(
        position=position, health=health, cooldown=cooldown, action=action, time=battle.time + 1
    )


def _separation(position: Array, touching: Array, alive: Array) -> Array:
    """Each of two units that overlap gives way by half. `touching` is [units, units]."""
    x, y = position[:, :, None] - position[:, None]
    # Next to the division, XLA would turn the root into an inverse one, which is far slower.
    apart = settle(jnp.sqrt(jnp.where(alive & alive[:, None], x * x + y * y + 1e-12, jnp.inf)))
    push = settle(jnp.maximum(touching / apart - 1, 0) / 2)
    return jnp.stack([(x * push).sum(1), (y * push).sum(1)])


def _touching(kind: Array) -> Array:
    radius = jnp.asarray(scenarios.RADIUS)[kind]
    return radius + radius[:, None]


def scripted(key: Array, scenario: Scenario, battle: Battle) -> tuple[Array, Array]:
    """Team 1's actions, and its new `last_target`. A unit uses only what it can see.

    It keeps its target while that is in range, and otherwise shoots the nearest in range. Failing
    that, it walks toward a random opponent in sight, or toward the far side of the map.
    """
    own = slice(scenario.allies, None)
    opponents = scenario.opponents()[own, : scenario.allies]
    offsets, in_range = (
        battle.offsets(opponents, own),
        battle.within(scenarios.RANGE, opponents, own),
    )
    kept = opponents == battle.last_target[own, None]
    chosen = jnp.where(in_range, jnp.where(kept, -1, length(offsets)), jnp.inf).argmin(1)

    seen = battle.within(scenarios.SIGHT, opponents, own)
    luck = jnp.where(seen, bits(key, opponents.shape) | 1, 0)
    toward = jnp.where(luck == luck.max(1, keepdims=True), offsets, 0).sum(2)
    x, y = jnp.where(seen.any(1), toward, (battle.destination - battle.position)[:, own])
    walk = jnp.where(abs(y) >= abs(x), 2 * (y < 0), 1 + 2 * (x < 0))

    shoots = in_range.any(1)
    target = jnp.where(shoots, scenario.allies - 1 - chosen, -1)
    action = jnp.where(battle.alive[own], jnp.where(shoots, FIRST_ATTACK + chosen, walk), STOP)
    return action, battle.last_target.at[own].set(target)
