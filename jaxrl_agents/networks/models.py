"""Whole networks: an actor with a critic, and a Q-function."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxrl_agents.networks.encoders import encoder_class
from jaxrl_agents.networks.heads import Categorical, PointerHead, head_class
from jaxrl_agents.networks.layers import Readout, activate, dense
from jaxrl_agents.networks.layout import Inputs, of_mover, per_agent
from jaxrl_agents.networks.memories import memory_class
from jaxrl_agents.networks.mixers import Hypernetwork, Mixer, MixerName
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.env import Kind
from jaxrl_envs.core.policy import Memory
from jaxrl_envs.core.timestep import TimeStep


class Prediction(struct.PyTreeNode):
    """A network's output for every seat.

    Attributes:
        distribution: over actions. A Q-function's has the Q values as its logits.
        value: [..., seats].
        mixer: from the agents' Q values to the team's, if they learn as one.
    """

    distribution: Any
    value: Array
    mixer: Mixer | None = None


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
        if (last := _beside(inputs)) is not None:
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


def _beside(inputs: Inputs) -> Array | None:
    """[..., agents, features]: what each reads beside its observation."""
    parts = [] if inputs.last_action is None else [inputs.last_action]
    if inputs.reward is not None:
        parts.append((jnp.sign(inputs.reward) * jnp.log1p(abs(inputs.reward)))[..., None])
    if inputs.identity is not None:
        parts.append(inputs.identity)
    return jnp.concatenate(parts, -1) if parts else None


class Model(nn.Module):
    """Maps `(inputs, memory)` to `(prediction, memory)`; a `sequence` leads with a time axis.

    Attributes:
        actions: the number of discrete actions, or the shape of a box of them.
        owners: which set of weights each agent has. Empty if it serves any number of them.
        pointer: the set of entities that the last actions point at, and how many come before.
    """

    network: Network
    actions: int | tuple[int, ...]
    owners: tuple[int, ...] = ()
    pointer: tuple[str, int] | None = None

    @nn.nowrap
    def reads_state(self) -> bool:
        """Whether it learns from the global state. It never needs that to act."""
        return False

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
        if self.reads_state():
            parts = jax.tree.leaves(timestep.final_global_state if final else timestep.global_state)
            flat = [part.reshape(*inputs.first.shape, -1) for part in parts]
            inputs = inputs.replace(global_state=jnp.concatenate(flat, -1, dtype=jnp.float32))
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
        if self.network.agent_id and inputs.identity is None:
            shape = inputs.active.shape
            inputs = inputs.replace(
                identity=jnp.broadcast_to(jnp.eye(shape[-1]), (*shape, shape[-1]))
            )
        if len(set(self.owners)) > 1:
            prediction, memory = self._each_with_its_weights(inputs, memory, sequence)
        else:
            features, memory = {}, dict(memory)
            for name in self.trunks():
                trunk = Trunk(self.network, name=name)
                features[name], memory[name] = trunk(inputs, memory[name], sequence)
            prediction = self.predict(features, inputs)
        return self.combine(prediction, inputs), memory

    @nn.nowrap
    def predict(self, features: dict[str, Array], inputs: Inputs) -> Prediction:
        raise NotImplementedError

    @nn.nowrap
    def combine(self, prediction: Prediction, inputs: Inputs) -> Prediction:
        """What follows once every agent has its own prediction."""
        return prediction

    @nn.nowrap
    def point(self, features: Array, inputs: Inputs, gain: float) -> Array:
        assert self.pointer is not None
        head = PointerHead(self.pointer[1], gain, name="pointer")
        return head(features, inputs.obs[self.pointer[0]].features)

    @nn.nowrap
    def _each_with_its_weights(
        self, inputs: Inputs, memory: Memory, sequence: bool
    ) -> tuple[Prediction, Memory]:
        """Maps this model over the agents, as teams of one."""
        alone, axis = self.clone(owners=(), parent=None), jnp.ndim(inputs.first)
        common = {"first": inputs.first, "global_state": inputs.global_state}
        own, axes = (inputs.replace(**dict.fromkeys(common)), memory), (axis, axis - sequence)

        def each(function: Any, trees: Any) -> tuple[Any, ...]:
            pairs = zip(trees, axes, strict=True)
            return tuple(jax.tree.map(functools.partial(function, axis=i), x) for x, i in pairs)

        def run(call: Any, own: Any) -> Any:
            inputs, memory = each(jnp.expand_dims, own)
            return call(inputs.replace(**common), memory, sequence)

        def create(key: Array) -> Any:
            first = each(lambda x, axis: jnp.take(x, 0, axis), own)
            keys = jax.random.split(key, max(self.owners) + 1)
            return jax.vmap(lambda key: run(functools.partial(alone.init, key), first))(keys)

        def one(weights: Any, own: Any) -> Any:
            return each(jnp.squeeze, run(functools.partial(alone.apply, weights), own))

        weights = jax.tree.map(lambda x: x[np.array(self.owners)], self.param("sets", create))
        return jax.vmap(one, (0, axes), axes)(weights, own)


class ActorCritic(Model):
    """A policy and a state value. A `central` critic adds the global state after its memory."""

    central: bool = False

    @nn.nowrap
    def trunks(self) -> tuple[str, ...]:
        return ("actor",) if self.network.shared else ("actor", "critic")

    @nn.nowrap
    def reads_state(self) -> bool:
        return self.central

    @nn.nowrap
    def predict(self, features: dict[str, Array], inputs: Inputs) -> Prediction:
        network, x = self.network, features[self.trunks()[-1]]
        if inputs.global_state is not None:
            width = x.shape[-1]
            state = activate(network, dense(width, 2**0.5, "state")(inputs.global_state))
            x = dense(width, name="own")(x) + dense(width, name="joint")(state)[..., None, :]
            x = activate(network, x)
        value = Readout(1, name="value")(x)[..., 0]
        if self.pointer and network.head == "auto":
            logits = self.point(features["actor"], inputs, 0.01)
            return Prediction(Categorical.masked(logits, inputs.action_mask), value)
        head = head_class(network, self.actions)(network, self.actions, name="head")
        return Prediction(head(features["actor"], inputs.action_mask), value)


class QFunction(Model):
    """A value for each discrete action. The state's value is the largest legal one."""

    actions: int
    dueling: bool = False
    mixer: MixerName = "none"

    @nn.nowrap
    def reads_state(self) -> bool:
        return self.mixer == "qmix"

    @nn.nowrap
    def predict(self, features: dict[str, Array], inputs: Inputs) -> Prediction:
        x, mask = features["trunk"], inputs.action_mask
        q = self.point(x, inputs, 1.0) if self.pointer else Readout(self.actions, name="q")(x)
        if self.dueling:  # Wang et al. (2016), centred on the legal actions.
            legal = jnp.ones(q.shape[-1]) if mask is None else jnp.float32(mask)
            mean = (q * legal).sum(-1, keepdims=True) / jnp.maximum(legal.sum(-1, keepdims=True), 1)
            q += Readout(1, name="value")(x) - mean
        q_values = Categorical.masked(q, mask)
        best = q_values.logits.max(-1)
        return Prediction(q_values, best if mask is None else jnp.where(mask.any(-1), best, 0.0))

    @nn.nowrap
    def combine(self, prediction: Prediction, inputs: Inputs) -> Prediction:
        if self.mixer == "none" or inputs.seats == 1:
            return prediction
        mixer = Mixer(inputs.active)
        if inputs.global_state is not None:
            mixer = Hypernetwork(self.network, name="mixer")(inputs.global_state, inputs.active)
        return prediction.replace(value=mixer(prediction.value), mixer=mixer)
