"""The three compiled functions that train a stack of runs: start, advance and score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.sharding import NamedSharding, PartitionSpec
from jax.typing import ArrayLike

from jaxrl_agents.algorithms.agent import Agent, AgentState, Metrics, Run
from jaxrl_agents.training.evaluation import SCORING, TRAINING, play_episodes, seed_key
from jaxrl_agents.training.mesh import ENVS, RUNS, Layout
from jaxrl_envs.core.env import Env
from jaxrl_envs.core.policy import Policy

MAX_CHUNK = 256
"""The most updates between two returns to the host."""

_BY_RUN, _BY_RUN_AND_ENV = PartitionSpec(RUNS), PartitionSpec(RUNS, ENVS)
STATE_SPECS = AgentState(shared=_BY_RUN, per_env=_BY_RUN_AND_ENV)


class Setup(struct.PyTreeNode):
    """What defines a run. In a program, every leaf leads with the run axis."""

    agent: Agent
    env: Env
    seed: ArrayLike
    init: Policy | None = None

    def start(self, run: Run) -> AgentState:
        state = self.agent.init(seed_key(self.seed, TRAINING), self.env, run)
        if self.init is not None:
            state = self.agent.start_from(state, self.init)
        return state

    def check(self) -> None:
        """Raises what building the state would raise, without compiling."""
        jax.eval_shape(lambda setup: setup.start(Run()), self)


@dataclass(frozen=True)
class Program:
    """Pure functions over the mesh.

    Attributes:
        start: (setup) → state.
        advance: (setup, state, first, count, total) → (state, metrics). It makes `count` of the
            run's `total` updates. Metrics are [runs, MAX_CHUNK], filled up to `count`. The
            count is an argument, so that chunks of any length share one compilation.
        score: (setup, state) → (policies, episode metrics [runs, at least `episodes`]).
    """

    start: Any
    advance: Any
    score: Any


def build(layout: Layout, episodes: int) -> Program:
    """The program before compilation."""
    run = Run(shards=layout.envs, axis=ENVS)

    def advance(
        setup: Setup, state: AgentState, first: Array, count: Array, total: Array
    ) -> tuple[AgentState, Metrics]:
        @jax.jit  # so that asking for the metrics' names below costs no second trace
        def update(setup: Setup, state: AgentState, progress: Array) -> tuple[AgentState, Metrics]:
            return setup.agent.update(state, setup.env, run.replace(progress=progress))

        def step(i: Array, carry: tuple[AgentState, Array]) -> tuple[AgentState, Array]:
            state, metrics = update(setup, carry[0], jnp.float32((first + i) / total))
            return state, carry[1].at[i].set(jnp.array([metrics[name] for name in names]))

        names = sorted(update.trace(setup, state, jnp.float32(0)).out_info[1])
        log = jnp.zeros((MAX_CHUNK, len(names)), jnp.float32)
        state, log = jax.lax.fori_loop(0, count, step, (state, log))
        return state, dict(zip(names, run.mean(log).T, strict=True))

    def score(setup: Setup, state: AgentState) -> tuple[Policy, Metrics]:
        policy, share = setup.agent.policy(state, setup.env), -(-episodes // layout.envs)
        numbers = run.shard * share + jnp.arange(share)
        env = setup.env.split("test")
        return policy, play_episodes(policy, env, seed_key(setup.seed, SCORING), numbers)

    def on_mesh(function: Callable[..., Any], stacked: int, ins: Any, outs: Any) -> Any:
        # Unchecked, a gradient is this device's alone, which is what `Run.mean` expects.
        return jax.shard_map(
            _each_run(function, stacked),
            mesh=layout.mesh(),
            in_specs=ins,
            out_specs=outs,
            check_vma=False,
        )

    both, scalars = (_BY_RUN, STATE_SPECS), (PartitionSpec(),) * 3
    return Program(
        start=jax.jit(on_mesh(lambda setup: setup.start(run), 1, _BY_RUN, STATE_SPECS)),
        advance=jax.jit(
            on_mesh(advance, 2, both + scalars, (STATE_SPECS, _BY_RUN)), donate_argnums=1
        ),
        score=jax.jit(on_mesh(score, 2, both, (_BY_RUN, _BY_RUN_AND_ENV))),
    )


def _each_run(function: Callable[..., Any], stacked: int) -> Callable[..., Any]:
    """Maps `function` over the leading axis of its first `stacked` arguments."""

    def mapped(*args: Any) -> Any:
        def one(runs: tuple[Any, ...]) -> Any:
            return function(*runs, *args[stacked:])

        runs = args[:stacked]
        if len(runs[0].seed) == 1:
            return jax.tree.map(lambda x: x[None], one(jax.tree.map(lambda x: x[0], runs)))
        # A core is fastest on one run at a time, where caches hold and a `cond` skips work.
        return jax.lax.map(one, runs) if jax.default_backend() == "cpu" else jax.vmap(one)(runs)

    return mapped


def state_shardings(layout: Layout) -> AgentState:
    return jax.tree.map(lambda spec: NamedSharding(layout.mesh(), spec), STATE_SPECS)
