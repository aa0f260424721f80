"""How SMAX's cost grows with the battle, and its share of the time in recurrent IPPO.

The learner has JaxMARL's published settings: a dense layer and a GRU of 128 that actor and critic
share, and 4 epochs of 4 minibatches over 128 steps. The environment's time is that of the same
number of steps under random play, with observations, masks and resets.
"""

import timeit

import jax

import environments
import jaxrl_agents as rl
import jaxrl_envs as envs

STEPS = 128
NETWORK = rl.Network(hidden=(128,), activation="relu", memory="gru", memory_size=128, shared=True)
# The published 128 environments, or fewer where an update would take a minute.
SLOTS = {"3m": 128, "2s3z": 128, "10m_vs_11m": 32, "27m_vs_30m": 16}


def microseconds(run, steps):
    return 1e6 * min(timeit.repeat(run, number=1, repeat=3)) / steps


def training(env, slots):
    agent = rl.PPO(num_envs=slots, rollout_steps=STEPS, epochs=4, minibatches=4, network=NETWORK)
    state = jax.jit(lambda key: agent.init(key, env, rl.Run()))(jax.random.key(0))
    update = jax.jit(lambda state: agent.update(state, env, rl.Run())).lower(state).compile()
    return lambda: jax.block_until_ready(update(state))


print("| Scenario | Units | Ours, µs a step | JaxMARL | Ratio | IPPO, µs a step | Our share |")
print("|---|---|---|---|---|---|---|")
for scenario, slots in SLOTS.items():
    env, environments.SLOTS = envs.make("smax", scenario=scenario), slots
    sides = environments.ours(env), environments.jaxmarl_side("HeuristicEnemySMAX", scenario)
    runs = [
        *(environments.compile_loop(env, side, STEPS)[0] for side in sides),
        training(env, slots),
    ]
    ours, theirs, whole = (microseconds(run, slots * STEPS) for run in runs)
    cells = [len(env.sides.team), f"{ours:.3g}", f"{theirs:,.0f}", f"{theirs / ours:.1f}×"]
    print(f"| {scenario}", *cells, f"{whole:,.0f}", f"{ours / whole:.1%} |", sep=" | ", flush=True)
