"""Tiny environments whose right answers are known in closed form."""

import jax
import jax.numpy as jnp

import jaxrl_envs as envs
from jaxrl_envs.spaces import Box, Discrete

TINY = {"num_envs": 8, "rollout_steps": 8, "epochs": 1, "minibatches": 2, "network.hidden": 8}


def tiny(algorithm):
    """`TINY` for any algorithm."""
    known = algorithm.__dataclass_fields__
    replay = {"buffer_size": 512, "batch_size": 16, "gradient_steps": 2, "warmup_steps": 0}
    settings = {**TINY, **replay, "simulations": 2}
    return {name: value for name, value in settings.items() if name.split(".")[0] in known}


class Constant(envs.Env):
    """Pays 1 for ever. Only the clock, which it does not show, ends an episode."""

    terminal: float = envs.setting(0.0, "1 makes the time limit a true end.")
    observation_space, action_space, max_steps = Box(0.0, 1.0, (1,)), Discrete(2), 3
    cheap_reset = True

    def reset(self, key):
        return jnp.int32(0)

    def step(self, key, state, action):
        over = state + 1 >= self.max_steps
        return state + 1, envs.Outcome(jnp.float32(1), over & (self.terminal > 0), over)

    def observe(self, state):
        return jnp.ones(1)


class Recall(envs.Env):
    """Shows a bit once, and pays 1 for naming it two steps later."""

    observation_space, action_space, max_steps = Discrete(4), Discrete(2), 3
    cheap_reset = True

    def reset(self, key):
        return {"bit": jax.random.randint(key, (), 0, 2), "time": jnp.int32(0)}

    def step(self, key, state, action):
        last = state["time"] == 2
        reward = jnp.float32(last & (action == state["bit"]))
        return {**state, "time": state["time"] + 1}, envs.Outcome(reward, last, jnp.array(False))

    def observe(self, state):
        return jnp.where(state["time"] == 0, state["bit"], jnp.minimum(state["time"] + 1, 3))


class Casualties(envs.MultiAgentEnv):
    """Agent 0 has one legal action, and agent 1 dies after a step and then has none."""

    observation_space, action_space, max_steps, num_agents = Box(0.0, 9.0, (1,)), Discrete(3), 4, 3
    cheap_reset = True

    def reset(self, key):
        return jnp.int32(0)

    def step(self, key, state, action):
        reward = jnp.full(3, action[2] == 1, jnp.float32)
        return state + 1, envs.Outcome(reward, jnp.array(False), state + 1 >= self.max_steps)

    def observe(self, state):
        return jnp.arange(3.0)[:, None]

    def active(self, state):
        return jnp.array([True, state == 0, True])

    def action_mask(self, state):
        return (
            jnp.array([[False, False, True], [True] * 3, [True] * 3]) & self.active(state)[:, None]
        )


class Bandit(envs.Env):
    """Pays 1 for one arm of eight."""

    observation_space, action_space, max_steps = Box(0.0, 1.0, (1,)), Discrete(8), 1
    cheap_reset = True

    def reset(self, key):
        return jnp.int32(0)

    def step(self, key, state, action):
        return state, envs.Outcome(jnp.float32(action == 3), jnp.array(True), jnp.array(False))

    def observe(self, state):
        return jnp.ones(1)


class HiddenArm(envs.Env):
    """Pays 1 for one arm of two. The instance says which."""

    observation_space, action_space, max_steps = Discrete(1), Discrete(2), 1

    def generate(self, key):
        return jax.random.randint(key, (), 0, 2)

    def reset(self, key):
        return self.generate(key)

    def reset_to(self, key, instance):
        return instance

    def step(self, key, state, action):
        return state, envs.Outcome(jnp.float32(action == state), jnp.array(True), jnp.array(False))

    def observe(self, state):
        return jnp.int32(0)


class FirstLegal(envs.Policy):
    def act(self, key, memory, timestep, state):
        return envs.Decision(jnp.int32(timestep.action_mask.argmax())), memory
