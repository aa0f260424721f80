"""A network as a policy."""

from collections.abc import Callable
from typing import Any, Self

import jax
from flax import struct
from jax import Array

from jaxrl_agents.networks.builders import wiring
from jaxrl_agents.networks.constructive import Constructive
from jaxrl_agents.networks.layout import Inputs, env_action
from jaxrl_agents.networks.models import Model, Prediction
from jaxrl_agents.networks.normalizer import Normalizer
from jaxrl_agents.networks.team_transformer import TeamTransformer
from jaxrl_envs.core.env import Env, Kind, State
from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.policy import Decision, Memory, Policy
from jaxrl_envs.core.random import fused, uniform
from jaxrl_envs.core.timestep import TimeStep
from jaxrl_envs.spaces import Dict, Discrete, Entities, Space


class NetworkPolicy(Policy):
    """Takes raw observations, through its frozen normaliser.

    Attributes:
        greedy: take the likeliest action; otherwise sample.
        state_normalizer: for the global state, if a critic or a mixer learns from that.
    """

    params: Any
    normalizer: Normalizer
    action_space: Space
    model: Model = struct.field(pytree_node=False)
    kind: Kind = struct.field(pytree_node=False)
    greedy: bool = struct.field(pytree_node=False)
    state_normalizer: Any = None

    def predict(
        self, inputs: Inputs, memory: Memory, sequence: bool = False
    ) -> tuple[Prediction, Memory]:
        """The network's output for raw `inputs` with any leading axes, and its new memory."""
        inputs = self.normalize(inputs)
        output: Any = self.model.apply({"params": self.params}, inputs, memory, sequence)
        return output

    def normalize(self, inputs: Inputs) -> Inputs:
        state = None if inputs.global_state is None else self.state_normalizer(inputs.global_state)
        return inputs.replace(obs=self.normalizer(inputs.obs), global_state=state)

    def having_seen(self, inputs: Inputs, across_devices: Callable[[Array], Array]) -> Self:
        """With a batch of raw `inputs` added to the normalisers."""
        state = self.state_normalizer
        return self.replace(
            normalizer=self.normalizer.update(inputs.obs, across_devices),
            state_normalizer=state and state.update(inputs.global_state, across_devices),
        )

    def initial_memory(self, timestep: TimeStep) -> Memory:
        inputs = Inputs.of(timestep, self._kind(timestep))
        memory = self.model.initial_memory(inputs.active.shape)
        return self.predict(inputs, memory)[1] if isinstance(self.model, Constructive) else memory

    def act(
        self, key: Array, memory: Memory, timestep: TimeStep, state: State
    ) -> tuple[Decision, Memory]:
        inputs = self.model.inputs(timestep, self._kind(timestep), memory).replace(
            global_state=None
        )
        if isinstance(self.model, TeamTransformer) and not self.greedy:
            inputs = inputs.replace(luck=uniform(key, inputs.active.shape))
        prediction, memory = self.predict(inputs, memory)
        distribution = prediction.distribution
        action = distribution.mode() if self.greedy else distribution.sample(seed=fused(key))
        memory, probs = self.model.remember(memory, inputs, action), None
        if isinstance(self.action_space, Discrete):
            n = distribution.probs.shape[-1]
            probs = jax.nn.one_hot(action, n) if self.greedy else distribution.probs
            probs = probs if self.kind == "multi_agent" else probs[0]
        return Decision(env_action(action, self.action_space, self.kind), probs), memory

    def check(self, env: Env) -> None:
        counted = self.model.network.encoder in ("mlp", "conv")
        spaces = self.normalizer.space, env.observation_space
        if isinstance(self.model, Constructive):
            if missing := self.model.check(*spaces):
                raise InputError(
                    f"This policy cannot play {type(env.unwrapped).__name__}: it needs {missing}."
                )
            return self.model.check_size(env.observation_space)
        actions = _outline(self.action_space), _outline(env.action_space)
        network, owners = self.model.network, self.model.owners
        fitting = wiring(network, env)["owners"] if owners and env.kind == self.kind else owners
        if self.model.pointer and network.head == "auto" and not network.last_action:
            actions = str(self.model.pointer), str(wiring(network, env)["pointer"] or actions[1])
        for what, trained, given in (
            ("kind", self.kind, env.kind if "multi_agent" in (self.kind, env.kind) else self.kind),
            ("observations", *(_outline(space, counted) for space in spaces)),
            ("actions", *actions),
            ("agents with the weights", str(owners), str(fitting)),
        ):
            if trained != given:
                raise InputError(
                    f"This policy's network was built for {what} {trained}, "
                    f"but {type(env.unwrapped).__name__} has {what} {given}."
                )

    def _kind(self, timestep: TimeStep) -> Kind:
        """A game and the same game against a fixed opponent share their policies."""
        if self.kind == "multi_agent":
            return self.kind
        return "game" if timestep.active.ndim else "single_agent"


def _outline(space: Any, counted: bool = True) -> str:
    """A space without its bounds, and unless `counted` without its numbers of entities."""
    if isinstance(space, Entities):
        return f"Entities({_outline(space.entity)}{f', {space.n}' * counted})"
    if isinstance(space, Dict):
        parts = (
            f"{name}: {_outline(part, counted)}" for name, part in sorted(space.spaces.items())
        )
        return f"{{{', '.join(parts)}}}"
    return f"Discrete({space.n})" if isinstance(space, Discrete) else f"Box{list(space.shape)}"
