"""PPO against rejax: steps per second on the same work, and seconds until CartPole is solved.

Every measurement is a process of its own, and the two sides alternate.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time

ENVS, ROLLOUT, EPOCHS, MINIBATCHES, WIDTH = 64, 128, 4, 4, 64
GYMNAX = {"cartpole": "CartPole-v1", "breakout": "Breakout-MinAtar"}
SIZES = {"cartpole": (4, 2), "breakout": (400, 3)}
CORES = len(os.sched_getaffinity(0))
SOLVED, EPISODES, SCORE_EVERY, GIVE_UP = 475, 32, 2048, 49_152
# The compiler options that our trainer chooses by itself for a short job.
UNOPTIMIZED = (
    "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1 "
    "--xla_cpu_use_fusion_emitters=false"
)


def best_seconds(run, repeats=3):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return min(times)


def our_rate(task, seeds, updates):
    import jaxrl_agents as rl
    import jaxrl_envs as envs

    agent = rl.PPO(
        num_envs=ENVS,
        rollout_steps=ROLLOUT,
        epochs=EPOCHS,
        minibatches=MINIBATCHES,
        normalize_observations=False,
        normalize_rewards=False,
        network=rl.Network(encoder="mlp", hidden=(WIDTH, WIDTH), activation="tanh"),
    )
    steps = updates * ENVS * ROLLOUT

    def run():
        scoring = {"episodes": 1, "steps": [steps]}
        rl.train(agent, envs.make(task), steps=steps, seeds=seeds, eval=scoring, progress=False)

    first, seconds = best_seconds(run, 1), best_seconds(run)
    return {"rate": seeds * steps / seconds, "compile": first - seconds}


def rejax_rate(task, seeds, updates):
    import jax
    import rejax

    steps = updates * ENVS * ROLLOUT
    agent = rejax.PPO.create(
        env=GYMNAX[task],
        num_envs=ENVS,
        num_steps=ROLLOUT,
        num_epochs=EPOCHS,
        num_minibatches=MINIBATCHES,
        max_grad_norm=0.5,
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
        agent_kwargs={"hidden_layer_sizes": (WIDTH, WIDTH), "activation": "tanh"},
    ).replace(eval_callback=lambda *_: ())
    keys, devices = jax.random.split(jax.random.PRNGKey(0), seeds), jax.device_count()
    if seeds == 1:
        train, keys = jax.jit(agent.train), keys[0]
    elif devices == 1:
        train = jax.jit(jax.vmap(agent.train))
    else:
        train, keys = jax.pmap(jax.vmap(agent.train)), keys.reshape(devices, -1, 2)

    def run():
        jax.block_until_ready(train(keys))

    first, seconds = best_seconds(run, 1), best_seconds(run)
    return {"rate": seeds * steps / seconds, "compile": first - seconds}


def matrix_rate():
    import jax

    square, x = jax.jit(lambda x: x @ x), jax.numpy.ones((2048, 2048))
    return 2 * 2048**3 / best_seconds(lambda: square(x).block_until_ready(), 10)


def products_rate():
    """CartPole steps per second if an update were its gradients' matrix products and no more."""
    import jax
    import jax.numpy as jnp

    inputs, actions = SIZES["cartpole"]
    shapes = [[(inputs, WIDTH), (WIDTH, WIDTH), (outputs, WIDTH)] for outputs in (actions, 1)]
    weights = [[jnp.full(shape, 0.01) for shape in network] for network in shapes]

    def loss(weights, x):
        return sum(jnp.square(jnp.inner(x @ a @ b, c)).sum() for a, b, c in weights)

    def descend(weights, x):
        return jax.tree.map(lambda w, g: w - 1e-6 * g, weights, jax.grad(loss)(weights, x)), None

    run = jax.pmap(lambda batches: jax.lax.scan(descend, weights, batches)[0])
    x = jnp.ones((CORES, 512, 256, inputs))
    return x[..., 0].size / EPOCHS / best_seconds(lambda: jax.block_until_ready(run(x)), 10)


def our_solve(seed):
    """The clock at the first score that solves the task, with the trainer under `train`."""
    import numpy as np

    import jaxrl_agents as rl
    import jaxrl_envs as envs
    from jaxrl_agents.training.mesh import Layout
    from jaxrl_agents.training.program import Setup
    from jaxrl_agents.training.trainer import Job, Trainer

    env = envs.make("cartpole")
    agent = rl.PPO.preset(env, num_envs=16, learning_rate=1e-3, trace_decay=1.0)
    setup = Setup(agent, env, np.uint32(seed))
    schedule = tuple(range(SCORE_EVERY, GIVE_UP + 1, SCORE_EVERY))
    trainer = Trainer(Job([setup], schedule, EPISODES, "return"), Layout(1, 1))
    while not trainer.finished:
        trainer.advance()
        if trainer.history.scores and trainer.history.scores[-1][0] >= SOLVED:
            return time.time()
    return float("inf")


def rejax_solve(seed):
    import jax
    import rejax
    from rejax.evaluate import evaluate

    solved = []

    def score(agent, state, key):
        def act(obs, _):  # Greedy like ours. rejax's own evaluation samples, which solves later.
            obs = agent.normalize_obs(state.obs_rms_state, obs)[None]
            return agent.actor.apply(state.actor_ts.params, obs, method="_action_dist").mode()[0]

        returns = evaluate(act, key, agent.env, agent.env_params, EPISODES, 500)[1]
        jax.debug.callback(lambda x: x >= SOLVED and solved.append(time.time()), returns.mean())
        return ()

    agent = rejax.PPO.create(
        env="CartPole-v1",
        num_envs=16,
        num_steps=64,
        gae_lambda=1.0,
        num_epochs=4,
        num_minibatches=4,
        learning_rate=3e-3,
        max_grad_norm=0.5,
        normalize_observations=True,
        normalize_rewards=True,
        total_timesteps=2 * GIVE_UP,
        eval_freq=SCORE_EVERY,
        skip_initial_evaluation=True,
        agent_kwargs={"activation": "tanh"},
    ).replace(eval_callback=score)
    jax.block_until_ready(jax.jit(agent.train)(jax.random.PRNGKey(seed)))
    jax.effects_barrier()
    return min(solved, default=float("inf"))


def measure(function, *args, devices=1, flags=""):
    environment = {**os.environ, "JAX_NUM_CPU_DEVICES": str(devices), "XLA_FLAGS": flags}
    command = [sys.executable, __file__, "--call", json.dumps([function.__name__, *args])]
    done = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout.splitlines()[-1])


def flops_per_step(task):
    """The matrix products of acting once and of `EPOCHS` gradient passes, for both networks."""
    inputs, actions = SIZES[task]
    first, rest = 2 * inputs * WIDTH, 2 * WIDTH * WIDTH + WIDTH * (actions + 1)
    # No gradient is needed for the observations.
    return 2 * (first + rest + EPOCHS * (2 * first + 3 * rest))


def throughput(rounds):
    limit, ceiling = measure(matrix_rate), measure(products_rate, devices=CORES)
    print(f"Large matrix products: {limit / 1e9:.0f} GFLOP/s")
    print(f"CartPole's own products alone: {ceiling / 1e3:.0f}k steps/s\n")
    print("| Work | Ours, k steps/s | rejax | Ratio | Of the matrix rate | Compile s |")
    print("|---|---|---|---|---|---|")
    for task, seeds, updates in [("cartpole", 1, 40), ("cartpole", 8, 16), ("breakout", 1, 16)]:
        sides = {"ours": (our_rate, CORES), "jit": (rejax_rate, 1)}
        # rejax cannot split a run, but a user can spread its seeds over the cores by hand.
        if CORES > 1 and seeds % CORES == 0:
            sides["pmap"] = (rejax_rate, CORES)
        found = {name: [] for name in sides}
        for _ in range(rounds):
            for name, (function, devices) in sides.items():
                found[name].append(measure(function, task, seeds, updates, devices=devices))
        best = {name: max(found[name], key=lambda one: one["rate"]) for name in sides}
        ours = best.pop("ours")
        for name, theirs in best.items():
            print(
                f"| {task} × {seeds} | {ours['rate'] / 1e3:.0f} "
                f"| {theirs['rate'] / 1e3:.0f} ({name}) | {ours['rate'] / theirs['rate']:.1f}× "
                f"| {ours['rate'] * flops_per_step(task) / limit:.0%} "
                f"| {ours['compile']:.0f} / {theirs['compile']:.0f} |",
                flush=True,
            )


def time_to_solve(seeds):
    sides = {
        "ours": (our_solve, ""),
        "rejax": (rejax_solve, ""),
        "rejax, given our compiler options": (rejax_solve, UNOPTIMIZED),
    }
    seconds = {name: [] for name in sides}
    for seed in range(seeds):
        for name, (function, flags) in sides.items():
            began = time.time()
            seconds[name].append(measure(function, seed, flags=flags) - began)
    print("\n| Process start to a solved CartPole | Median s | Ratio | Each seed |")
    print("|---|---|---|---|")
    for name, times in seconds.items():
        median, each = statistics.median(times), ", ".join(f"{t:.1f}" for t in times)
        ratio = median / statistics.median(seconds["ours"])
        print(f"| {name} | {median:.1f} | {ratio:.1f}× | {each} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="of the throughput comparison")
    parser.add_argument("--seeds", type=int, default=5, help="of the time to solve")
    parser.add_argument("--call", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.call:
        print(json.dumps(globals()[options.call[0]](*options.call[1:])))
    else:
        if options.rounds:
            throughput(options.rounds)
        if options.seeds:
            time_to_solve(options.seeds)
