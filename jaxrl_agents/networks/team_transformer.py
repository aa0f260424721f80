"""The Multi-Agent Transformer (Wen et al., 2022): a team's actions as a sequence."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import attend, blocks, embedding, feed_forward, linear
from jaxrl_agents.networks.heads import Categorical
from jaxrl_agents.networks.layers import Readout
from jaxrl_agents.networks.layout import Inputs
from jaxrl_agents.networks.models import Model, Prediction
from jaxrl_agents.networks.settings import Network
from jaxrl_envs.core.random import choose_at


class Decided(Categorical):
    """Each agent's logits, given the `action` of those before it. The draw has been made."""

    action: Array

    def sample(self, *, seed: Array) -> Array:
        return self.action

    def mode(self) -> Array:
        return self.action


class TeamTransformer(Model):
    """An encoder gives each agent a code and a value. A decoder then acts for each in turn.

    Given `inputs.action`, it scores all agents in one pass. Otherwise it draws their actions with
    `inputs.luck`, or without that takes the likeliest.
    """

    actions: int

    @nn.nowrap
    def predict(self, features: dict[str, Array], inputs: Inputs) -> Prediction:
        network, shape = self.network, inputs.active.shape

        def by_team(x: Array) -> Array:
            return x.reshape(-1, *x.shape[len(shape) - 1 :])

        network.check_heads("set_size")
        seen = by_team(inputs.active)[:, None] | jnp.eye(shape[-1], dtype=bool)
        codes = embedding(network.set_size, "codes")(by_team(features["trunk"]))
        codes = blocks(network, codes, [seen] * network.set_layers)
        legal = inputs.action_mask
        legal = by_team(jnp.ones((*shape, self.actions), bool) if legal is None else legal)
        decoder, action = _Decoder(network, self.actions, name="decoder"), inputs.action
        if self.is_initializing():
            action = jnp.zeros(shape, jnp.int32)
        if action is None:
            luck = None if inputs.luck is None else by_team(inputs.luck)
            logits, action = _in_turn(*decoder.unbind(), codes, legal, luck)
        else:
            earlier = jnp.pad(by_team(action)[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
            logits = Categorical.masked(decoder(codes, earlier)[0], legal).logits
        value = Readout(1, name="value")(codes).reshape(shape)
        return Prediction(Decided(logits.reshape(*shape, -1), action.reshape(shape)), value)


class _Decoder(nn.Module):
    """Causal self-attention over the earlier actions, then causal attention from the codes.

    With a `cache` of each attention's keys and values, it reads only the agent at `place`.
    """

    network: Network
    actions: int

    @nn.compact
    def __call__(
        self, codes: Array, earlier: Array, cache: Any = None, place: Any = 0
    ) -> tuple[Array, list[Array]]:
        network, width = self.network, codes.shape[-1]
        kept: list[Array] = []

        def by_head(x: Array) -> Array:
            return x.reshape(*x.shape[:2], -1, width // network.attention_heads).swapaxes(1, 2)

        def look(queries: Array, at: Array) -> Array:
            name = f"attention_{len(kept)}"
            pairs = by_head(linear(network, 2 * width, f"{name}_pairs")(nn.RMSNorm()(at)))
            if cache is not None:
                pairs = jax.lax.dynamic_update_slice_in_dim(cache[len(kept)], pairs, place, 2)
            kept.append(pairs)
            mask = jnp.arange(pairs.shape[2]) <= place + jnp.arange(queries.shape[1])[:, None]
            asked = by_head(linear(network, width, f"{name}_queries")(queries))[:, :, None]
            keys, values = jnp.split(pairs, 2, 1)
            found = attend(asked, keys, values, mask[None])[:, :, 0]
            return linear(network, width, name, 0.5)(found.swapaxes(1, 2).reshape(queries.shape))

        x = embedding(width)(jax.nn.one_hot(earlier, self.actions))
        for i in range(network.set_layers):
            x += look(nn.RMSNorm()(x), x)
            x = codes + look(codes, x)
            x += feed_forward(network, nn.RMSNorm()(x), f"_{i}")
        return Readout(self.actions, 0.01)(nn.RMSNorm()(x)), kept


def _in_turn(
    decoder: nn.Module, weights: Any, codes: Array, legal: Array, luck: Array | None
) -> tuple[Array, Array]:
    """The logits, [teams, agents, actions], and the actions."""

    def decide(carry: tuple[Array, Any], place: Array) -> tuple[Any, tuple[Array, Array]]:
        output: Any = decoder.apply(
            weights, codes[:, place, None], carry[0][:, None], carry[1], place
        )
        own = Categorical.masked(output[0][:, 0], legal[:, place])
        action = own.mode() if luck is None else choose_at(luck[:, place], own.probs)
        return (action, output[1]), (own.logits, action)

    nobody = jnp.full(codes.shape[:2], -1, jnp.int32)
    cache = jax.tree.map(jnp.zeros_like, jax.eval_shape(decoder.apply, weights, codes, nobody)[1])
    logits, action = jax.lax.scan(decide, (nobody[:, 0], cache), jnp.arange(codes.shape[1]))[1]
    return logits.swapaxes(0, 1), action.T
