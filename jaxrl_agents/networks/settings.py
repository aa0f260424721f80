"""What a network is made of."""

from dataclasses import dataclass
from typing import Literal

from jaxrl_envs.core.settings import setting


@dataclass(frozen=True)
class Network:
    """An encoder, a memory and a head. Each is a name or a Flax module class of your own."""

    encoder: Literal["auto", "mlp", "conv"] | type = setting(
        "auto", "`auto` is `conv` for grids of 5 × 5 and up, and otherwise `mlp`."
    )
    hidden: tuple[int, ...] = setting((64, 64), "Widths of the dense layers.", at_least=1)
    channels: tuple[int, ...] = setting((16,), "Widths of the 3 × 3 convolutions.", at_least=1)
    activation: Literal["tanh", "relu", "silu", "gelu"] = setting("tanh", "After every layer.")
    layer_norm: bool = setting(False, "Normalise each layer before its activation.")
    memory: Literal["none", "gru"] | type = setting("none", "What follows the encoder.")
    memory_size: int = setting(64, "The memory's width.", at_least=1)
    head: Literal["auto"] | type = setting(
        "auto", "`auto` is categorical for discrete actions and Gaussian for boxes."
    )
    shared: bool = setting(False, "Actor and critic share the encoder and the memory.")
