"""The attention model (Kool, van Hoof and Welling, 2019), for routing and packing."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from jaxrl_agents.networks.attention import attend, blocks, linear
from jaxrl_agents.networks.constructive import Constructive, centered
from jaxrl_agents.networks.layers import Readout, dense
from jaxrl_envs.spaces import Box, Dict, Nodes, Space

_LOGIT_LIMIT = 10.0


class AttentionModel(Constructive):
    """A Transformer over the nodes, and a decoder that points at one of them.

    The query is made of the observation's scalars and, for each of its sets of flags, the mean of
    the flagged nodes. It attends to the legal nodes, passes an MLP, and scores them. Where
    there are coordinates, it also sets how much a node loses by its distance from the current one.

    Attributes:
        nodes: the names of the observation's `Nodes`.
    """

    nodes: tuple[str, ...] = ()

    @nn.nowrap
    def encode(self, obs: Any) -> Any:
        network, width = self.network, self.network.set_size
        features = [obs[name].reshape(*obs[name].shape[:2], -1) for name in self.nodes]
        x = dense(width, name="nodes")(centered(jnp.concatenate(features, -1)))
        x = blocks(network, x, [None] * network.set_layers)
        keys, values = (
            self._by_head(linear(network, width, name)(x)) for name in ("keys", "values")
        )
        flagged = [linear(network, width, f"query_{name}")(x) for name in self._context(obs, 2)]
        return {
            "apart": _apart(obs["coordinates"]) if "coordinates" in self.nodes else None,
            "keys": keys,
            "values": values,
            "pointers": linear(network, width, "pointers", 0.5)(x) * width**-0.5,
            "whole": dense(width, name="whole")(x.mean(1)),
            "flagged": jnp.concatenate([x[:, :0], *flagged], 1),
        }

    @nn.nowrap
    def decode(self, encoding: Any, obs: Any, mask: Array, latent: Array) -> tuple[Array, Array]:
        network, width = self.network, self.network.set_size
        x = encoding["whole"][:, None]
        if flags := [obs[name] for name in self._context(obs, 3)]:
            shares = [part / jnp.maximum(part.sum(-1, keepdims=True), 1) for part in flags]
            x += jnp.concatenate(shares, -1) @ encoding["flagged"]
        for name in self._context(obs, 2):
            weights = self.param(f"scalar_{name}", nn.initializers.normal(1), width)
            x += centered(obs[name])[..., None] * weights
        x = jnp.broadcast_to(x, (*mask.shape[:2], width))
        queries = self._by_head(x)[:, :, None].astype(encoding["keys"].dtype)
        seen = attend(queries, encoding["keys"], encoding["values"], mask)
        x += 2 * seen[:, :, 0].swapaxes(1, 2).reshape(x.shape)
        for i, size in enumerate(network.decoder):
            hidden = nn.relu(linear(network, size, f"decoder_up_{i}")(x))
            x += linear(network, width, f"decoder_down_{i}", 0.5)(hidden)
        x = self.condition(x, latent)
        scores = jnp.einsum("iqf,inf->iqn", x, encoding["pointers"])
        logits = _LOGIT_LIMIT * jnp.tanh(scores / 4)
        if encoding["apart"] is not None and "current" in obs:
            slope = 2 + Readout(1, 0.1, name="slope")(x)
            current = obs["current"]
            apart = jnp.take_along_axis(encoding["apart"], current.argmax(-1)[..., None], 1)
            logits -= slope * apart * current.max(-1, keepdims=True)
        return logits, x

    @nn.nowrap
    def check(self, trained: Space, given: Space) -> str | None:
        ours, theirs = _outline(trained), _outline(given)
        if "coordinates" in ours and "distances" in theirs:
            return "two coordinates for each node, but the file gives only distances or three"
        if ours != theirs:
            return f"the observations {', '.join(ours)}, but gets {', '.join(theirs) or given}"
        return None

    @nn.nowrap
    def tokens(self, space: Any) -> int:
        return space.spaces[self.nodes[0]].shape[0]

    @nn.nowrap
    def _context(self, obs: Any, rank: int) -> list[str]:
        return [name for name in sorted(obs) if name not in self.nodes and obs[name].ndim == rank]

    @nn.nowrap
    def _by_head(self, x: Array) -> Array:
        return x.reshape(*x.shape[:2], self.network.attention_heads, -1).swapaxes(1, 2)


def node_names(space: Space, actions: int) -> tuple[str, ...]:
    """The `Nodes` of a space that the attention model can read, and otherwise none."""
    parts = space.spaces if isinstance(space, Dict) else {}

    def readable(part: Space) -> bool:
        if isinstance(part, Nodes):
            return part.shape[:1] == (actions,)
        flags = isinstance(part, Box) and part.dtype == "bool" and part.shape == (actions,)
        return flags or (isinstance(part, Box) and part.shape == ())

    if not all(map(readable, parts.values())):
        return ()
    return tuple(sorted(name for name, part in parts.items() if isinstance(part, Nodes)))


def _apart(points: Array) -> Array:
    """[instances, nodes, nodes]: the logarithms of distances, in units of the nodes' spacing."""
    squared = sum(jnp.square(x[:, None] - x[..., None]) for x in jnp.moveaxis(points, -1, 0))
    return jnp.log(jnp.sqrt(squared * points.shape[1]) + 0.3)


def _outline(space: Space) -> dict[str, Any]:
    """Each part's shape, without the number of nodes."""
    parts = space.spaces if isinstance(space, Dict) else {}
    shapes = {name: getattr(parts[name], "shape", ()) for name in sorted(parts)}
    return {name: (len(shape), shape[1:]) for name, shape in shapes.items()}
