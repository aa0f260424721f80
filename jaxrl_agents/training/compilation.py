"""Compiles a program, as soon as its job allows."""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp

from jaxrl_agents.training.mesh import Layout
from jaxrl_agents.training.program import Program, Setup, build, state_shardings

# On a CPU, optimised code takes about four times as long to compile and runs about five times as
# fast. With so few steps on each device, and so few numbers in each run's state, it never pays.
_FEW_STEPS, _FEW_NUMBERS = 50_000, 250_000


def compile_program(setup: Setup, layout: Layout, episodes: int, steps: int) -> Program:
    """The program for runs of `steps` steps. Setups that differ only in values share one."""
    leaves, structure = jax.tree.flatten(setup)
    short = steps * jnp.size(setup.seed) <= _FEW_STEPS * layout.devices
    return _compile(structure, tuple((x.shape, x.dtype) for x in leaves), layout, episodes, short)


def unoptimized() -> dict[str, Any]:
    """XLA's options for code that runs too briefly to be worth optimising."""
    if jax.default_backend() != "cpu":
        return {}
    options = {"xla_backend_optimization_level": 0, "xla_cpu_parallel_codegen_split_count": 1}
    # The older code generator is twice as quick to run, and later versions no longer have it.
    older = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__ < (0, 11) else {}
    return {**options, **older}


@functools.lru_cache(maxsize=8)
def _compile(
    structure: Any, leaves: tuple[Any, ...], layout: Layout, episodes: int, short: bool
) -> Program:
    shardings, program = state_shardings(layout), build(layout, episodes)
    setup = structure.unflatten(jax.ShapeDtypeStruct(*x, sharding=shardings.shared) for x in leaves)
    # XLA compiles outside the interpreter's lock, so tracing one overlaps compiling another.
    with ThreadPoolExecutor() as pool:
        lowered = program.start.lower(setup)
        start = pool.submit(lowered.compile, unoptimized())
        state = jax.tree.map(
            lambda x, sharding: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding),
            lowered.out_info,
            jax.tree.broadcast(shardings, lowered.out_info),
        )
        small = sum(x.size for x in jax.tree.leaves(state)) <= _FEW_NUMBERS * setup.seed.size
        options = unoptimized() if short and small else {}
        counters = [jax.ShapeDtypeStruct((), jnp.int32)] * 3
        advance = pool.submit(program.advance.lower(setup, state, *counters).compile, options)
        score = pool.submit(program.score.lower(setup, state).compile, options)
    return Program(start.result(), advance.result(), score.result())
