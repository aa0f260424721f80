"""Updates without the trainer, and probes into them."""

import jax
import jax.numpy as jnp

import jaxrl_agents as rl

KEY = jax.random.key(0)


def run_updates(agent, env, updates, change=lambda state: state):
    def step(state, i):
        return agent.update(state, env, rl.Run(progress=i / updates))

    def run():
        return jax.lax.scan(step, change(agent.init(KEY, env, rl.Run())), jnp.arange(updates))

    return jax.jit(run)()


class RatioProbe(rl.PPO):
    def loss(self, params, prediction, batch, run):
        loss, _ = super().loss(params, prediction, batch, run)
        log_ratio = prediction.distribution.log_prob(batch.action) - batch.log_prob
        drift = 0.0 if batch.value is None else abs(prediction.value - batch.value).max()
        return loss, {"ratio": abs(log_ratio).max(), "value": drift}


def scale_weights(factor):
    def change(state):
        policy = state.shared.policy
        params = jax.tree.map(lambda x: x * factor if x.ndim > 1 else x, policy.params)
        return state.replace(shared=state.shared.replace(policy=policy.replace(params=params)))

    return change
