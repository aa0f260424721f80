"""Targets for values, and the scale of rewards."""

from collections.abc import Callable

import chex
import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from jaxrl_agents.networks.normalizer import Moments


class Rewards(struct.PyTreeNode):
    """What returns are made from. Every field is [time, ..., agents], or broadcasts to it.

    Attributes:
        decides: the agent's transition opens here. It runs until its next decision.
        value: the estimate where the agent decides.
        cut: the episode or the rollout ends after this step. It must be true at the last.
        final_value: the estimate after a cut, where `has_final` and not `terminated`.

    Where agents do not take turns, `decides` and `has_final` are None, which means always.
    """

    reward: Array
    decides: Array | None
    value: Array
    cut: Array
    terminated: Array
    final_value: Array
    has_final: Array | None


def lambda_returns(steps: Rewards, discount: ArrayLike, decay: ArrayLike) -> tuple[Array, Array]:
    """G = r + γ ((1 − λ) V′ + λ G′), from each decision of an agent to its next.

    Rewards in between add up, and the discount applies once. G − V is the generalised advantage
    (Schulman et al., 2016); with V = max Q, G is the target of Peng's Q(λ).

    Returns:
        The returns, and whether each is known. In a game, a cut leaves the transitions of the
        waiting players open. Their return is then their own value, on which earlier ones build.
        Moves in the rollout's last round count as open even if they ended the game: keeping only
        those would favour endings.
    """
    chex.assert_equal_shape_prefix(jax.tree.leaves(steps), steps.reward.ndim - 1)

    def earlier(
        carry: tuple[Array, Array, Array], inputs: tuple[Rewards, Array]
    ) -> tuple[tuple[Array, Array, Array], tuple[Array, Array]]:
        (ahead, earned, known), (step, in_time) = carry, inputs
        decides, has_final = (True if x is None else x for x in (step.decides, step.has_final))
        ahead = jnp.where(step.cut, jnp.where(step.terminated, 0.0, step.final_value), ahead)
        earned = jnp.where(step.cut, 0.0, earned) + step.reward
        known = jnp.where(step.cut, step.terminated | has_final, known)
        counts = known & in_time
        target = jnp.where(counts, earned + discount * ahead, step.value)
        ahead = jnp.where(decides, step.value + decay * (target - step.value), ahead)
        return (ahead, jnp.where(decides, 0.0, earned), known | decides), (target, counts)

    length, turns = len(steps.reward), 1 if steps.decides is None else steps.reward.shape[-1]
    in_time, zero = jnp.arange(length) <= length - turns, jnp.zeros_like(steps.reward[0])
    start = (zero, zero, zero.astype(bool))
    return jax.lax.scan(earlier, start, (steps, in_time), reverse=True)[1]


def scale_rewards(
    rewards: Array, running: Array, moments: Moments, across_devices: Callable[[Array], Array]
) -> tuple[Array, Moments]:
    """Divides by the root mean square of all `running` discounted sums so far, and these.

    Unlike a standard deviation, that scale cannot vanish while rewards do not.
    """
    moments = moments.update(running, across_devices)
    return rewards * jax.lax.rsqrt(moments.variance + moments.mean**2 + 1e-12), moments


def n_step_returns(
    reward: Array, again: Array, terminated: Array, truncated: Array, discount: ArrayLike, n: int
) -> tuple[Array, Array, Array, Array]:
    """G = r₁ + γ r₂ + … + γⁿ V, for the decision at the start of each window.

    It stops early at an episode's end. If time runs out on another player's turn, it stops at the
    last step that left the agent to move.

    Args:
        reward: [window, batch, agents].
        again: [window, batch]; the agent decides after this step. The discount applies there.
        terminated, truncated: [window, batch].

    Returns:
        The discounted rewards, [batch, agents]. Then, each [batch]: the factor for V, the step
        after which V is taken, and whether there is such a step.
    """

    def before(flags: Array) -> Array:
        return jnp.cumsum(flags, 0) - flags

    decisions, time = before(again), jnp.arange(len(reward))[:, None]
    stops = (before(terminated | truncated) == 0) & (decisions < n) & (terminated | again)
    last, factors = jnp.where(stops, time, 0).max(0), jnp.float32(discount) ** decisions
    earned = (factors[..., None] * reward).sum(0, where=(time <= last)[..., None])
    weight = (discount * factors).sum(0, where=(time == last) & ~terminated)
    return earned, weight, last, stops.any(0)


def spread(
    x: Array, weights: Array, across_devices: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """`x` less its weighted mean, and its variance, over the last three axes: time, env, seat."""

    def mean(y: Array) -> Array:
        return across_devices((weights * y).mean((-3, -2, -1), keepdims=True))

    total = jnp.maximum(mean(jnp.ones(())), 1e-9)
    centered = x - mean(x) / total
    return centered, mean(centered**2) / total + 1e-12
