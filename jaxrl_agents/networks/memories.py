"""Memories act by `step` and learn by `sequence`, and the two agree across episode boundaries.

A memory is a Flax module, built as `Class(network)`, with three methods:

- `initial(shape)` is an empty memory for each index of `shape`. It uses no weights.
- `step(memory, x, first, active)` returns the new memory and the output for `x`, [..., features].
- `sequence` does the same for [time, ..., features], and returns the last memory.

`first` clears the memory before the input is read, and the memory stands still where `active` is
false. Both are shaped like the input without its last axis.
"""

from typing import Any

from jaxrl_agents.networks.recurrent import GRU, LSTM, MinGRU
from jaxrl_agents.networks.settings import Network
from jaxrl_agents.networks.transformer import Transformer

MEMORIES = {"gru": GRU, "lstm": LSTM, "min_gru": MinGRU, "transformer": Transformer}


def memory_class(network: Network) -> Any:
    """The module that `network.memory` means, or None."""
    return network.memory if isinstance(network.memory, type) else MEMORIES.get(network.memory)


def has_memory(network: Network, *kinds: type) -> bool:
    return issubclass(memory_class(network) or object, kinds)
