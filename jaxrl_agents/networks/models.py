"""Whole networks: an actor with a critic, and a Q-function."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_agents.networks.encoders import encoder_class
from jaxrl_agents.networks.heads import Categorical, head_class
from jaxrl_agents.networks.layers import Readout, activate, dense
from jaxrl_agents.networks.layout import Inputs, of_mover, per_agent
from jaxrl_agents.networks.memories import memory_class
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Kind
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.timestep import TimeStep


class Prediction(struct.PyTreeNode):
    """A network's output for every seat.

    Attributes:
        distribution: over actions. A Q-function's has the Q values as its logits.
        value: [..., seats].
    """

    distribution: Any
    value: Array


class Trunk(nn.Module):
    """The encoder, then the memory. In a game the encoder runs on the mover alone."""

    network: Network

    @nn.compact
    def __call__(self, inputs: Inputs, memory: Memory, sequence: bool) -> tuple[Array, Memory]:
        leading = (*inputs.first.shape, inputs.seats)
        obs = jax.tree.map(lambda x: x.reshape(-1, *x.shape[len(leading) :]), inputs.obs)
        x = encoder_class(self.network, obs)(self.network, name="encoder")(obs)
        x, agents = x.reshape(*leading, -1), inputs.active.shape
        turn_based = agents != leading
        if (last := _last_step(inputs)) is not None:
            last = of_mover(last, inputs.active) if turn_based else last
            layer = dense(x.shape[-1], 2**0.5, name="last_step")
            x = activate(self.network, layer(jnp.concatenate([x, last], -1)))
        if (cls := memory_class(self.network)) is None:
            return x, memory

        module = cls(self.network, name="memory")
        memory, x = (module.sequence if sequence else module.step)(
            memory,
            jnp.broadcast_to(x, (*agents, x.shape[-1])),
            jnp.broadcast_to(inputs.first[..., None], agents),
            inputs.active,
        )
        return of_mover(x, inputs.active) if turn_based else x, memory


def _last_step(inputs: Inputs) -> Array | None:
    """[..., agents, features]."""
    parts = [] if inputs.last_action is None else [inputs.last_action]
    if inputs.reward is not None:
        parts.append((jnp.sign(inputs.reward) * jnp.log1p(abs(inputs.reward)))[..., None])
    return jnp.concatenate(parts, -1) if parts else None


class Model(nn.Module):
    """Maps `(inputs, memory)` to `(prediction, memory)`; a `sequence` leads with a time axis.

    Attributes:
        actions: the number of discrete actions, or the shape of a box of them.
    """

    network: Network
    actions: int | tuple[int, ...]

    @nn.nowrap
    def trunks(self) -> tuple[str, ...]:
        return ("trunk",)

    @nn.nowrap
    def initial_memory(self, agents: tuple[int, ...]) -> Memory:
        """An empty memory for each agent of [..., agents]."""
        cls = memory_class(self.network)
        memory = {
            name: None if cls is None else cls(self.network, parent=None).initial(agents)
            for name in self.trunks()
        }
        if self.network.last_action:
            memory["last_action"] = jnp.zeros(
                (*agents, np.prod(self.actions, dtype=int)), jnp.float32
            )
        if self.network.last_reward:
            memory["reward"] = jnp.zeros(agents, jnp.float32)
        return memory

    @nn.nowrap
    def inputs(self, timestep: TimeStep, kind: Kind, memory: Memory, final: bool = False) -> Inputs:
        """What it reads next. With `final`, what it would read if the episode went on."""
        inputs = (Inputs.final if final else Inputs.of)(timestep, kind)
        same_episode = ~inputs.first[..., None]
        if self.network.last_action:
            inputs = inputs.replace(last_action=memory["last_action"] * same_episode[..., None])
        if self.network.last_reward:
            earned = memory["reward"] + per_agent(timestep.reward, kind)
            inputs = inputs.replace(reward=earned * same_episode)
        return inputs

    @nn.nowrap
    def remember(self, memory: Memory, inputs: Inputs, action: Array) -> Memory:
        """The memory once the seats have taken `action`. Those who wait keep what they had."""
        memory = dict(memory)
        if inputs.last_action is not None:
            if isinstance(self.actions, int):
                taken = jax.nn.one_hot(action, self.actions, dtype=jnp.float32)
            else:
                taken = jnp.clip(action, -1, 1).reshape(*inputs.first.shape, inputs.seats, -1)
            memory["last_action"] = jnp.where(inputs.active[..., None], taken, inputs.last_action)
        if inputs.reward is not None:
            memory["reward"] = jnp.where(inputs.active, 0.0, inputs.reward)
        return memory

    @nn.compact
    def __call__(
        self, inputs: Inputs, memory: Memory, sequence: bool = False
    ) -> tuple[Prediction, Memory]:
        features, memory = {}, dict(memory)
        for name in self.trunks():
            trunk = Trunk(self.network, name=name)
            features[name], memory[name] = trunk(inputs, memory[name], sequence)
        return self.predict(features, inputs.action_mask), memory

    @nn.nowrap
    def predict(self, features: dict[str, Array], mask: Array | None) -> Prediction:
        raise NotImplementedError


class ActorCritic(Model):
    """A policy and a state value."""

    @nn.nowrap
    def trunks(self) -> tuple[str, ...]:
        return ("actor",) if self.network.shared else ("actor", "critic")

    @nn.nowrap
    def predict(self, features: dict[str, Array], mask: Array | None) -> Prediction:
        head = head_class(self.network, self.actions)(self.network, self.actions, name="head")
        value = Readout(1, name="value")(features[self.trunks()[-1]])
        return Prediction(head(features["actor"], mask), value[..., 0])


class QFunction(Model):
    """A value for each discrete action. The state's value is the largest legal one."""

    actions: int
    dueling: bool = False

    @nn.nowrap
    def predict(self, features: dict[str, Array], mask: Array | None) -> Prediction:
        q = Readout(self.actions, name="q")(features["trunk"])
        if self.dueling:  # Wang et al. (2016), centred on the legal actions.
            legal = jnp.ones(self.actions) if mask is None else jnp.float32(mask)
            mean = (q * legal).sum(-1, keepdims=True) / jnp.maximum(legal.sum(-1, keepdims=True), 1)
            q += Readout(1, name="value")(features["trunk"]) - mean
        q_values = Categorical.masked(q, mask)
        best = q_values.logits.max(-1)
        return Prediction(q_values, best if mask is None else jnp.where(mask.any(-1), best, 0.0))
