"""The Transformer memory: acting from its cache, and the rate of its learning pass."""

import functools
import os
import time

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from jaxrl_agents import Network
from jaxrl_agents.algorithms.minibatches import mean_gradient, sequences_per_piece
from jaxrl_agents.networks import attention
from jaxrl_agents.networks.transformer import Transformer
from training import matrix_rate

CORES = len(os.sched_getaffinity(0))
WIDTH, WINDOW, SLOTS, STEPS, REPEATS = 128, 128, 16, 16, 9


def build(**settings):
    module = Transformer(Network(memory_size=WIDTH, window=WINDOW, **settings))
    x = jax.random.normal(jax.random.key(0), (WINDOW, SLOTS, WIDTH))
    flags = np.zeros(x.shape[:2], bool), np.ones(x.shape[:2], bool)
    cache = module.initial((SLOTS,))
    params = module.init(jax.random.key(1), cache, x, *flags, method="sequence")
    return module, params, module.apply(params, cache, x, *flags, method="sequence")[0], x, flags


def on_every_core(function, *args):
    """As the trainer runs it: one device for each core."""
    mapped = jax.pmap(function)
    args = jax.pmap(lambda _: args)(np.arange(CORES))
    jax.block_until_ready(mapped(*args))
    return lambda: jax.block_until_ready(mapped(*args))


def best_seconds(runs):
    """Of alternating repeats."""
    best = dict.fromkeys(runs, np.inf)
    for _ in range(REPEATS):
        for name, run in runs.items():
            began = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - began)
    return best


def acting():
    module, params, full, x, flags = build()

    def cached(params, cache, x):
        def step(cache, row):
            return module.apply(params, cache, row, flags[0][0], flags[1][0], method="step")

        return jax.lax.scan(step, cache, jnp.tile(x, (STEPS, 1, 1)))[1]

    def recomputed(params, x):
        def step(window, row):
            window = jnp.concatenate([window[1:], row[None]])
            return window, plain_window(module, params, window)

        return jax.lax.scan(step, x, x[:STEPS])[1]

    ages = (128, 10_000, 1_000_000)
    runs = {
        n: on_every_core(cached, params, full.replace(count=np.full(SLOTS, n)), x) for n in ages
    }
    seconds = best_seconds(runs | {"recomputed": on_every_core(recomputed, params, x)})
    slow = seconds.pop("recomputed") / (STEPS * SLOTS * CORES)
    print(f"Recomputing a window of {WINDOW}: {slow * 1e6:.0f} µs a step")
    for age, taken in seconds.items():
        fast = taken / (STEPS * WINDOW * SLOTS * CORES)
        print(f"From the cache, {age:,} steps in: {fast * 1e6:.1f} µs a step, {slow / fast:.0f}×")


def plain_window(module, params, window):
    """The last output for a window by itself, with no cache to attend to."""
    network = module.network
    positions, causal = np.arange(WINDOW), np.tri(WINDOW, dtype=bool)[None]

    def look(start, queries, keys, values):
        own = attention.rotate(queries[..., start:, :], positions[start:], WINDOW)
        keys = attention.rotate(keys, positions, WINDOW)
        seen = attention.attend(own, keys, values, causal[:, start:])
        return jnp.broadcast_to(seen, queries.shape), None

    weights = params["params"]
    x = nn.Dense(WIDTH).apply({"params": weights["embed"]}, window.swapaxes(0, 1))
    for i in range(network.memory_layers):
        # Of the last block, only the last position is needed.
        start = WINDOW - 1 if i == network.memory_layers - 1 else 0
        block, own = ({"params": weights[f"{part}_{i}"]} for part in ("block", "attention"))
        normed = nn.RMSNorm().apply({"params": block["params"]["mix_norm"]}, x)
        mixed, _ = attention.Attention(network).apply(own, normed, functools.partial(look, start))
        x, _ = attention.Block(network).apply(
            block, x[:, start:], lambda _, y=mixed[:, start:]: (y, None)
        )
    return nn.RMSNorm().apply({"params": weights["norm"]}, x[:, -1])


def learning(**settings):
    module, params, full, x, flags = build(**settings)

    def gradient(params, cache, x):
        def loss(params, slots):
            memory = jax.tree.map(lambda leaf: leaf[slots], cache)
            inputs = (jnp.asarray(part)[:, slots] for part in (x, *flags))
            return jnp.square(
                module.apply(params, memory, *inputs, method="sequence")[1]
            ).mean(), {}

        pieces = jnp.arange(SLOTS).reshape(-1, sequences_per_piece(SLOTS, WINDOW))
        return mean_gradient(
            functools.partial(jax.grad(loss, has_aux=True), params), pieces, params
        )

    seconds = best_seconds({0: on_every_core(gradient, params, full, x)})[0]
    weights = sum(leaf.size for leaf in jax.tree.leaves(params) if leaf.ndim == 2)
    # Forward and backward, but none for the inputs. Attention counts only inside the window, half
    # of which is context that needs no gradient.
    operations = 6 * weights - 2 * WIDTH**2 + 10 * module.network.memory_layers * WINDOW * WIDTH
    return operations * CORES * SLOTS * WINDOW / seconds


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", CORES)
    acting()
    rate, limit = learning(), matrix_rate()
    print(f"Learning: {rate / 1e9:.0f} of {limit / 1e9:.0f} GFLOP/s, {rate / limit:.0%}")
