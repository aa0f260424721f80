"""The size of a state and the time of a step in `tsp` and `cvrp`, as instances grow."""

import timeit

import jax

import jaxrl_envs as envs
from environments import SLOTS, compile_loop, ours

STEPS = 2000  # Every size resets within these.

print("| Environment | Nodes | State, bytes | ns a step | ns a step and node |")
print("|---|---|---|---|---|")
for name, size, depots in [("tsp", "num_cities", 0), ("cvrp", "num_customers", 1)]:
    for nodes in (100, 300, 1000):
        env = envs.make(name, **{size: nodes - depots})
        state = sum(leaf.nbytes for leaf in jax.tree.leaves(env.reset(jax.random.key(0))))
        run, _ = compile_loop(env, ours(env), STEPS)
        step = 1e9 * min(timeit.repeat(run, number=1, repeat=3)) / (STEPS * SLOTS)
        print(f"| {name} | {nodes:,} | {state:,} | {step:,.0f} | {step / nodes:.1f} |", flush=True)
