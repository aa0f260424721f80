"""DQN's buffer and targets."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxrl_agents as rl
import jaxrl_envs as envs
from jaxrl_agents.algorithms.returns import n_step_returns
from probes import tiny

KEY, RUN = jax.random.key(0), rl.Run()


def test_n_step_returns_follow_their_definition():
    rng, n, discount = np.random.default_rng(0), 3, 0.9
    reward = rng.normal(size=(7, 500, 2)).astype(np.float32)
    again, terminated, truncated = rng.random((3, 7, 500)) < np.reshape([0.6, 0.1, 0.1], (3, 1, 1))
    found = jax.device_get(n_step_returns(reward, again, terminated, truncated, discount, n))
    for i, (earned, weight, last, known) in enumerate(zip(*found, strict=True)):
        total, decisions, wanted = 0, 0, None
        for t in range(7):
            total = total + discount**decisions * reward[t, i]
            decisions += again[t, i]
            if terminated[t, i] or again[t, i]:
                wanted = [*total, 0 if terminated[t, i] else discount**decisions, t]
            if terminated[t, i] or truncated[t, i] or decisions == n:
                break
        assert known == (wanted is not None)
        assert not known or [*earned, weight, last] == pytest.approx(wanted, abs=1e-5)


class Clock(envs.Env):
    """Shows and pays a number that rises by 1 from a random start, for five steps."""

    observation_space = envs.spaces.Box(0.0, 1e4, (2,))
    action_space, max_steps = envs.spaces.Discrete(2), 5

    def reset(self, key):
        return jnp.array([jax.random.randint(key, (), 1, 1000), 0], jnp.float32)

    def step(self, key, state, action):
        return state + 1, envs.Outcome(state[0], state[1] == 4, jnp.array(False))

    def observe(self, state):
        return state


class Audited(rl.DQN):
    def _past(self, policy):
        return jax.tree.map(jnp.zeros_like, policy.params)

    def loss(self, params, prediction, batch, run):
        number, time = jnp.moveaxis(batch.inputs.obs, -1, 0)
        steps = jnp.minimum(3, 5 - time)
        wanted = steps * number + steps * (steps - 1) / 2
        error = abs(batch.target - wanted) + (number == 0) + (batch.valued != 1)
        return 0 * prediction.value.sum(), {"error": error.max()}


def test_samples_are_real_before_and_after_the_buffer_wraps():
    settings = {"rollout_steps": 4, "buffer_size": 100, "batch_size": 256, "discount": 1}
    agent = Audited.preset(Clock(), **{**tiny(rl.DQN), **settings}).replace(target_rate=0.0)

    def update(state, _):
        return agent.update(state, Clock(), RUN)

    _, metrics = jax.jit(lambda: jax.lax.scan(update, agent.init(KEY, Clock(), RUN), length=12))()
    assert metrics["error"].tolist() == [0] * 12


def test_the_buffer_is_never_copied():
    env = envs.make("cartpole")
    agent = rl.DQN.preset(env, **{**tiny(rl.DQN), "buffer_size": 10**6})
    state = jax.eval_shape(agent.init, KEY, env, RUN)
    update = jax.jit(lambda state: agent.update(state, env, RUN), donate_argnums=0)
    assert update.lower(state).compile().memory_analysis().temp_size_in_bytes < 10**6


@pytest.mark.parametrize("double", [True, False])
def test_double_targets_value_the_learned_networks_choice(double):
    env, changes = Clock(), {"n_step": 1, "discount": 1, "double": double, "dueling": False}
    agent = rl.DQN.preset(env, **tiny(rl.DQN), **changes)

    def run():
        state = agent.init(KEY, env, RUN)
        learner, slots = state.shared, state.per_env.slots

        def constant(q):
            zeros = jax.tree.map(jnp.zeros_like, learner.policy.params)
            return {**zeros, "q": {**zeros["q"], "bias": jnp.array(q)}}

        steps = agent._experience(agent._collect(learner, slots, env, RUN)[1])
        policy = learner.policy.replace(params=constant([1.0, 0.0]))
        learner = learner.replace(policy=policy, past=constant([3.0, 7.0]))
        return agent._batch(learner, steps, slots.memory, env, RUN).target - steps.reward[:1]

    assert (jax.jit(run)() == (3 if double else 7)).all()
