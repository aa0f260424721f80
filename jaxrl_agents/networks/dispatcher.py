"""A Transformer over the operations of a job shop."""

import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import blocks, linear
from jaxrl_agents.networks.constructive import Constructive
from jaxrl_agents.networks.layers import Readout, dense
from jaxrl_envs.spaces import Dict, Space

_OBSERVED = {"durations", "job_free", "machine_free", "machines", "progress"}


class OperationsModel(Constructive):
    """Its blocks attend within a machine and within a job, in turn.

    At each step, every job's next operation is joined with the state of the schedule. MLPs that
    also see the mean over the other jobs, and over the rivals for its machine, then score it.
    """

    @nn.nowrap
    def encode(self, obs: Any) -> Any:
        network, durations = self.network, obs["durations"]
        (batch, jobs, length), machines = durations.shape, jnp.int32(obs["machines"])
        on_machine = jax.nn.one_hot(machines, length)
        load = jnp.einsum("ijom,ijo->im", on_machine, durations)
        before = jnp.cumsum(durations, -1) - durations
        after = durations.sum(-1, keepdims=True) - before - durations
        features = [
            durations,
            2 * before / length,
            2 * after / length,
            2 * jnp.einsum("ijom,im->ijo", on_machine, load) / jobs - 0.5,
            jnp.broadcast_to((jnp.arange(length) + 0.5) / length, durations.shape),
        ]
        x = dense(network.set_size, name="operations")(3 * (jnp.stack(features, -1) - 0.5))
        job, machine = jnp.arange(jobs * length)[None] // length, machines.reshape(batch, -1)
        masks = [group[:, :, None] == group[:, None] for group in (machine, job)]
        layers = [masks[i % 2] for i in range(network.set_layers)]
        x = blocks(network, x.reshape(batch, jobs * length, -1), layers)
        return {
            "operations": linear(network, network.set_size, "next", 0.5)(x).reshape(
                batch, jobs, length, -1
            ),
            "durations": durations,
            "on_machine": on_machine,
        }

    @nn.nowrap
    def decode(self, encoding: Any, obs: Any, mask: Array, latent: Array) -> tuple[Array, Array]:
        network, width = self.network, self.network.set_size
        ahead = jnp.arange(encoding["durations"].shape[-1]) - obs["progress"][..., None]
        features, rivals = _situation(encoding, obs, mask, ahead)
        x = jnp.einsum("iqjo,ijof->iqjf", jnp.float32(ahead == 0), encoding["operations"])
        x += dense(width, name="situation")(features)
        others = mask / jnp.maximum(mask.sum(-1, keepdims=True), 1)
        for i, size in enumerate(network.decoder or (width,)):
            own = nn.relu(linear(network, size, f"decoder_up_{i}", 2**0.5)(x))
            near = (rivals[..., None] * own[:, :, None]).sum(3)
            far = linear(network, width, f"decoder_others_{i}", 0.5)(
                (others[..., None] * own).sum(2)
            )
            x += linear(network, width, f"decoder_down_{i}")(jnp.concatenate([own, near], -1))
            x += far[:, :, None]
        x = nn.relu(self.condition(x, latent[:, :, None]))
        # It starts out preferring operations that need not wait.
        logits = Readout(1, 0.3, name="score")(x)[..., 0] * 3 - 4 * features[..., 0]
        return logits, (others[..., None] * x).sum(2)

    @nn.nowrap
    def check(self, trained: Space, given: Space) -> str | None:
        return None if is_shop(given) else "the observations of a job shop"

    @nn.nowrap
    def tokens(self, space: Any) -> int:
        return math.prod(space.spaces["durations"].shape)


def is_shop(space: Space) -> bool:
    return isinstance(space, Dict) and space.spaces.keys() == _OBSERVED


def _situation(encoding: Any, obs: Any, mask: Array, ahead: Array) -> tuple[Array, Array]:
    """Features of each job's next operation, and weights for the mean over its rivals.

    Times are differences in units of the longest duration, squashed so that any size looks alike.

    Args:
        ahead: [instances, rows, jobs, operations]; 0 for the next, and negative once scheduled.
    """
    durations, on_machine = encoding["durations"][:, None], encoding["on_machine"]
    jobs, length = durations.shape[-2:]
    left = jnp.where(ahead >= 0, durations, 0)
    duration, second = (jnp.where(ahead == k, durations, 0).sum(-1) for k in (0, 1))
    machine, second_machine = (
        jnp.einsum("iqjo,ijom->iqjm", jnp.float32(ahead == k), on_machine) for k in (0, 1)
    )
    load, free = jnp.einsum("iqjo,ijom->iqm", left, on_machine), obs["machine_free"]

    def at(which: Array, values: Array) -> Array:
        return (which * values[:, :, None]).sum(-1)

    def least(x: Array) -> Array:
        return jnp.where(mask, x, 1e6).min(-1, keepdims=True)

    start, work = jnp.maximum(obs["job_free"], at(machine, free)), left.sum(-1)
    end, job_bound, machine_bound = start + duration, start + work, start + at(machine, load)
    bound = jnp.maximum(-least(-job_bound), (free + load).max(-1, keepdims=True))
    number = (machine * jnp.arange(length)).sum(-1)
    same = (number[..., None] == number[:, :, None]) & mask[:, :, None] & ~jnp.eye(jobs, dtype=bool)
    delays = jnp.where(same, jnp.maximum(end[..., None] - start[:, :, None], 0), 0)
    blocked = delays > 1e-5
    times = [
        start - least(start),
        start - least(end),
        start - at(machine, free),
        start - obs["job_free"],
        bound - job_bound,
        bound - machine_bound,
        jnp.where(second > 0, at(second_machine, free) - end, 0),
        jnp.where(blocked, job_bound[:, :, None] + delays - bound[..., None], -9).max(-1),
        delays.max(-1),
    ]
    shares = [
        duration,
        second,
        work / jnp.maximum(work.max(-1, keepdims=True), 1e-6),
        at(machine, load) / jnp.maximum(load.max(-1, keepdims=True), 1e-6),
        at(second_machine, load) / jnp.maximum(load.max(-1, keepdims=True), 1e-6),
        1 - obs["progress"] / length,
        jnp.minimum(blocked.sum(-1), 3) / 3,
        jnp.float32(start - least(start) < 1e-5),
    ]
    features = [3 * x / (1 + abs(x)) for x in times] + [2 * x - 1 for x in shares]
    return jnp.stack(features, -1), blocked / jnp.maximum(blocked.sum(-1, keepdims=True), 1)
