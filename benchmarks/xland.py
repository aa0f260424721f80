"""A task of `rule_grid` in XLand-MiniGrid's encoding, for the benchmark and the lockstep test."""

import jax.numpy as jnp
from xminigrid.core.constants import Colors, Tiles
from xminigrid.types import RuleSet

from jaxrl_envs.memory.rule_grid import COLORS, TOGETHER

SHAPE_IDS = [Tiles.BALL, Tiles.SQUARE, Tiles.PYRAMID, Tiles.KEY, Tiles.HEX, Tiles.STAR]
COLOR_IDS = [color for color in range(1, 12) if color != Colors.BLACK]
GOAL_IDS = [0, 1, 3, 4]


def tiles(looks):
    """[objects, 2]: the tile and the colour."""
    shapes, colors = jnp.divmod(looks, COLORS)
    return jnp.uint8(jnp.stack([jnp.array(SHAPE_IDS)[shapes], jnp.array(COLOR_IDS)[colors]], -1))


def ruleset(task, room=7):
    """`room` is the most objects that it may start with."""
    tile, rules, goal = tiles(task.looks), task.rules, task.goal
    two, product = (rules.kind == TOGETHER)[:, None], tile[task.products]
    rest = jnp.where(two, tile[rules.second], product), jnp.where(two, product, 0)
    order = jnp.argsort(~task.present)[:room]
    return RuleSet(
        goal=jnp.uint8(jnp.r_[jnp.array(GOAL_IDS)[goal.kind], tile[goal.first], tile[goal.second]]),
        rules=jnp.uint8(jnp.column_stack([rules.kind, tile[rules.first], *rest])),
        init_tiles=jnp.where(task.present[order, None], tile[order], 0),
    )
