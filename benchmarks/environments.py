"""Steps per second of each environment against every JAX peer that has it.

Both sides run 1024 slots on one device with automatic resets and the same sampler of legal
actions, and carry every observation and reward through the loop.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jaxrl_envs as envs

SLOTS, STEPS, REPEATS = 1024, 500, 7
# Fewer steps and repeats, where a peer needs many seconds for them.
SLOW = {"chess": (50, 3), "go": (150, 3), "seaquest": (100, 3)}
SLOW |= {"bin_pack": (60, 3), "job_shop": (400, 3), "maze": (300, 3), "sudoku": (200, 3)}
SLOW |= {"smax": (100, 3), "warehouse": (100, 3)}


@dataclass
class Side:
    """A batch of environments. Both functions return (state, observations and rewards, mask)."""

    reset: Callable[[jax.Array], Any]
    step: Callable[[jax.Array, Any, jax.Array], Any]


def ours(env):
    vector = envs.vectorize(env, SLOTS)

    def unpack(state, timestep):
        return state, (timestep.obs, timestep.reward), timestep.action_mask

    return Side(
        lambda key: unpack(*vector.reset(key)),
        lambda key, state, action: unpack(*vector.step(state, action)),
    )


def per_slot(reset, step):
    """A peer's functions for one slot, batched as its users do."""
    return Side(
        lambda key: jax.vmap(reset)(jax.random.split(key, SLOTS)),
        lambda key, *rest: jax.vmap(step)(jax.random.split(key, SLOTS), *rest),
    )


def gymnax_side(name):
    import gymnax

    env, params = gymnax.make(name)

    def reset(key):
        obs, state = env.reset(key, params)
        return state, (obs, jnp.float32(0)), None

    def step(key, state, action):
        obs, state, reward, *_ = env.step(key, state, action, params)
        return state, (obs, jnp.float32(reward)), None

    return per_slot(reset, step)


def pgx_side(name):
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    advance = auto_reset(env.step, env.init)

    def unpack(state):
        mask = None if name.startswith("minatar") else state.legal_action_mask
        return state, (state.observation, state.rewards), mask

    return per_slot(
        lambda key: unpack(env.init(key)),
        lambda key, state, action: unpack(advance(state, action, key)),
    )


def jumanji_side(name, skip=(), **settings):
    """Its observation is carried without the fields in `skip`, which ours has no match for."""
    import jumanji
    from jumanji.wrappers import AutoResetWrapper

    env = AutoResetWrapper(jumanji.make(name, **settings))
    counts = np.asarray(env.action_spec.num_values)

    def unpack(state, timestep):
        obs = timestep.observation
        fields = obs._asdict() if hasattr(obs, "_asdict") else vars(obs)
        mask = fields.get("action_mask")
        # Most take one action in several parts, and these one for each machine or agent.
        several = name.startswith(("JobShop", "LevelBased", "Robot"))
        mask = mask if mask is None or several else mask.ravel()
        kept = {key: x for key, x in fields.items() if key not in (*skip, "action_mask")}
        return state, (kept, timestep.reward), mask

    def step(key, state, action):
        if action.shape != counts.shape:
            action = jnp.stack(jnp.unravel_index(action, counts.tolist()))
        return unpack(*env.step(state, action))

    return per_slot(lambda key: unpack(*env.reset(key)), step)


def jumanji_sokoban():
    """Its own levels are a download, so it draws from a pool of ours. We make each one afresh."""
    from jumanji.environments.routing.sokoban.generator import Generator
    from jumanji.environments.routing.sokoban.types import State

    keys = jax.random.split(jax.random.key(2), 1000)
    levels = jax.jit(jax.vmap(envs.make("sokoban").generate))(keys)
    fixed, moving = jnp.uint8(levels.walls + 2 * levels.targets), jnp.uint8(4 * levels.boxes)
    moving = moving.at[jnp.arange(1000), *levels.player.T].set(3)

    class Pool(Generator):
        def __call__(self, key):
            key, draw = jax.random.split(key)
            i = jax.random.randint(draw, (), 0, 1000)
            return State(
                key=key,
                fixed_grid=fixed[i],
                variable_grid=moving[i],
                agent_location=levels.player[i],
                step_count=jnp.int32(0),
            )

    return jumanji_side("Sokoban-v0", generator=Pool())


def jaxmarl_side(name, scenario=None):
    import jaxmarl
    from jaxmarl.environments.smax import map_name_to_scenario

    env = jaxmarl.make(name, **({"scenario": map_name_to_scenario(scenario)} if scenario else {}))

    def unpack(state, obs, reward):
        masks = env.get_avail_actions(state) if scenario else None
        mask = masks and jnp.stack([masks[agent] > 0 for agent in env.agents])
        return state, [(obs[agent], jnp.float32(reward[agent])) for agent in env.agents], mask

    def reset(key):
        obs, state = env.reset(key)
        return unpack(state, obs, dict.fromkeys(env.agents, 0))

    def step(key, state, action):
        actions = {
            agent: own % env.action_space(agent).n  # The speaker has fewer than the listener.
            for agent, own in zip(env.agents, action, strict=True)
        }
        obs, state, reward, *_ = env.step(key, state, actions)
        return unpack(state, obs, reward)

    return per_slot(reset, step)


def xminigrid_side():
    """One task of the same size for each slot, and a fresh layout at every reset."""
    import xminigrid
    from xminigrid.wrappers import GymAutoResetWrapper

    from xland import ruleset

    env, params = xminigrid.make("XLand-MiniGrid-R1-9x9")
    env, ours = GymAutoResetWrapper(env), envs.make("rule_grid")
    tasks = jax.vmap(lambda key: ruleset(ours.generate(key)))(
        jax.random.split(jax.random.key(2), SLOTS)
    )

    def unpack(task, timestep):
        return (task, timestep), (timestep.observation, timestep.reward), None

    def reset(key, task):
        return unpack(task, env.reset(params.replace(ruleset=task), key))

    def step(state, action):
        return unpack(state[0], env.step(params.replace(ruleset=state[0]), state[1], action))

    return Side(
        lambda key: jax.vmap(reset)(jax.random.split(key, SLOTS), tasks),
        lambda key, state, action: jax.vmap(step)(state, action),
    )


class Nothing(envs.Env):
    """Shows what the harness itself costs."""

    observation_space, action_space = envs.spaces.Discrete(9), envs.spaces.Discrete(9)
    max_steps, cheap_reset = 2**31 - 1, True

    def reset(self, key):
        return jnp.int32(0)

    def step(self, key, state, action):
        return action, envs.Outcome(jnp.float32(0), jnp.array(False), jnp.array(False))

    def observe(self, state):
        return state

    def action_mask(self, state):
        return jnp.arange(9) != state


def minatar(name, title):
    return {
        "gymnax": lambda: gymnax_side(f"{title}-MinAtar"),
        "pgx": lambda: pgx_side(f"minatar-{name}"),
    }


# As the peer plays it.
SETTINGS = {
    "hex": {"swap": True},
    "foraging": {"coop": True, "max_steps": 100},
    "warehouse": {"size": "small", "num_agents": 4, "difficulty": "easy"},
}
PEERS = {
    "__main__.Nothing": {},
    "cartpole": {"gymnax": lambda: gymnax_side("CartPole-v1")},
    "acrobot": {"gymnax": lambda: gymnax_side("Acrobot-v1")},
    "mountain_car": {"gymnax": lambda: gymnax_side("MountainCar-v0")},
    "mountain_car_continuous": {"gymnax": lambda: gymnax_side("MountainCarContinuous-v0")},
    "pendulum": {"gymnax": lambda: gymnax_side("Pendulum-v1")},
    "asterix": minatar("asterix", "Asterix"),
    "breakout": minatar("breakout", "Breakout"),
    "freeway": minatar("freeway", "Freeway"),
    "seaquest": minatar("seaquest", "Seaquest"),
    "space_invaders": minatar("space_invaders", "SpaceInvaders"),
    "game_2048": {"pgx": lambda: pgx_side("2048")},
    "tic_tac_toe": {"pgx": lambda: pgx_side("tic_tac_toe")},
    "connect_four": {"pgx": lambda: pgx_side("connect_four")},
    "othello": {"pgx": lambda: pgx_side("othello")},
    "hex": {"pgx": lambda: pgx_side("hex")},
    "go": {"pgx": lambda: pgx_side("go_9x9")},
    "chess": {"pgx": lambda: pgx_side("chess")},
    "kuhn_poker": {"pgx": lambda: pgx_side("kuhn_poker")},
    "leduc_poker": {"pgx": lambda: pgx_side("leduc_holdem")},
    "mpe_spread": {"JaxMARL": lambda: jaxmarl_side("MPE_simple_spread_v3")},
    "mpe_tag": {"JaxMARL": lambda: jaxmarl_side("MPE_simple_tag_v3")},
    "mpe_reference": {"JaxMARL": lambda: jaxmarl_side("MPE_simple_reference_v3")},
    "mpe_speaker_listener": {"JaxMARL": lambda: jaxmarl_side("MPE_simple_speaker_listener_v4")},
    "smax": {"JaxMARL": lambda: jaxmarl_side("HeuristicEnemySMAX", "3m")},
    "overcooked": {"JaxMARL": lambda: jaxmarl_side("overcooked")},
    "foraging": {"Jumanji": lambda: jumanji_side("LevelBasedForaging-v0")},
    "warehouse": {"Jumanji": lambda: jumanji_side("RobotWarehouse-v0")},
    "tsp": {"Jumanji": lambda: jumanji_side("TSP-v1", ["trajectory"])},
    "cvrp": {"Jumanji": lambda: jumanji_side("CVRP-v1", ["trajectory"])},
    "knapsack": {"Jumanji": lambda: jumanji_side("Knapsack-v1")},
    "job_shop": {"Jumanji": lambda: jumanji_side("JobShop-v0")},
    "bin_pack": {"Jumanji": lambda: jumanji_side("BinPack-v2")},
    "graph_coloring": {"Jumanji": lambda: jumanji_side("GraphColoring-v1")},
    "sudoku": {"Jumanji": lambda: jumanji_side("Sudoku-v0")},
    "sokoban": {"Jumanji": jumanji_sokoban},
    "maze": {"Jumanji": lambda: jumanji_side("Maze-v0")},
    "snake": {"Jumanji": lambda: jumanji_side("Snake-v1")},
    "rule_grid": {"xminigrid": xminigrid_side},
}


def noise(step, shape):
    """Cheap pseudo-random words: a multiplicative hash of the step and the position."""
    size = int(np.prod(shape))
    x = jnp.arange(size, dtype=jnp.uint32).reshape(shape) + step * np.uint32(size)
    for multiplier in (0x9E3779B1, 0x85EBCA6B):
        x *= np.uint32(multiplier)
        x ^= x >> 15
    return x


def sample(env, step, mask):
    space = env.action_space
    shape = (SLOTS, env.num_agents) if env.kind == "multi_agent" else (SLOTS,)
    if isinstance(space, envs.spaces.Box):
        unit = (noise(step, (*shape, *space.shape)) >> 8) / 2**24
        return space.low + unit * (space.high - space.low)
    if mask is None:
        return (((noise(step, shape) >> 16) * space.n) >> 16).astype(jnp.int32)
    # The legal action with the largest hash; its number rides in the low bits.
    ranked = noise(step, mask.shape) << 16 | jnp.arange(mask.shape[-1], dtype=jnp.uint32)
    return (jnp.where(mask, ranked, 0).max(axis=-1) & 0xFFFF).astype(jnp.int32)


def compile_loop(env, side, steps=STEPS):
    """A function that runs the loop once, and the seconds that compiling took."""
    keys = jax.random.split(jax.random.key(1), steps)

    def body(carry, inputs):
        (state, _, mask), (step, key) = carry, inputs
        return side.step(key, state, sample(env, step, mask)), None

    def loop(carry, keys):
        return jax.lax.scan(body, carry, (jnp.arange(steps, dtype=jnp.uint32), keys))[0]

    start = jax.jit(side.reset)(jax.random.key(0))
    began = time.perf_counter()
    compiled = jax.jit(loop).lower(start, keys).compile()
    return lambda: jax.block_until_ready(compiled(start, keys)), time.perf_counter() - began


def compare(name):
    env = envs.make(name, **SETTINGS.get(name, {}))
    sides = {"ours": ours(env)} | {peer: build() for peer, build in PEERS[name].items()}
    steps, repeats = SLOW.get(name, (STEPS, REPEATS))
    loops = {label: compile_loop(env, side, steps) for label, side in sides.items()}
    rates = dict.fromkeys(loops, 0.0)
    for _ in range(repeats):
        for label, (run, _) in loops.items():
            began = time.perf_counter()
            run()
            rates[label] = max(rates[label], SLOTS * steps / (time.perf_counter() - began))
    row = [name.removeprefix("__main__."), f"{rates['ours'] / 1e6:.3g}"]
    if PEERS[name]:
        peer = max(PEERS[name], key=rates.get)
        row += [f"{peer} {rates[peer] / 1e6:.3g}", f"{rates['ours'] / rates[peer]:.1f}×"]
        row += [f"{loops['ours'][1]:.1f} / {loops[peer][1]:.1f}"]
    print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PEERS))
    parser.add_argument("--slots", type=int, default=SLOTS, help="an accelerator needs more")
    options = parser.parse_args()
    SLOTS = options.slots
    print("| Environment | Ours, M steps/s | Fastest peer | Ratio | Compile s, ours / peer |")
    print("|---|---|---|---|---|")
    for name in options.names:
        compare(name)
