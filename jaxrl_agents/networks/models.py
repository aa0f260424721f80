"""Whole networks: an actor with a critic, and a Q-function."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxrl_agents.networks.encoders import encoder_class
from jaxrl_agents.networks.heads import Categorical, head_class
from jaxrl_agents.networks.layers import Readout
from jaxrl_agents.networks.layout import Inputs, of_mover
from jaxrl_agents.networks.memories import memory_class
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.policy import Memory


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
        x = x.reshape(*leading, -1)
        if (cls := memory_class(self.network)) is None:
            return x, memory

        module, agents = cls(self.network, name="memory"), inputs.active.shape
        turn_based = agents != leading
        memory, x = (module.sequence if sequence else module.step)(
            memory,
            jnp.broadcast_to(x, (*agents, x.shape[-1])),
            jnp.broadcast_to(inputs.first[..., None], agents),
            inputs.active,
        )
        return of_mover(x, inputs.active) if turn_based else x, memory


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
        return {
            name: None if cls is None else cls(self.network, parent=None).initial(agents)
            for name in self.trunks()
        }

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

    @nn.nowrap
    def predict(self, features: dict[str, Array], mask: Array | None) -> Prediction:
        q_values = Categorical.masked(Readout(self.actions, name="q")(features["trunk"]), mask)
        best = q_values.logits.max(-1)
        return Prediction(q_values, best if mask is None else jnp.where(mask.any(-1), best, 0.0))
