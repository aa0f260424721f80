"""What a network is made of."""

from dataclasses import dataclass
from typing import Literal

from jaxrl_envs.core.errors import InputError
from jaxrl_envs.core.settings import setting

Encoder = Literal["auto", "mlp", "conv", "resnet", "board_transformer", "set", "attention"]


@dataclass(frozen=True)
class Network:
    """An encoder, a memory and a head. Each is a name or a Flax module class of your own.

    The `set`, `attention` and `board_transformer` encoders and the `transformer` and `min_gru`
    memories are made of pre-norm blocks. `attention` has a decoder in place of memory and head.
    """

    encoder: Encoder | type = setting(
        "auto",
        "`auto` is `attention` for PPO on `Nodes`, `set` for entities, `conv` for grids of 5 × 5 "
        "and up, or else `mlp`.",
    )
    hidden: tuple[int, ...] = setting((64, 64), "Widths of the dense layers.", at_least=1)
    channels: tuple[int, ...] = setting((16,), "Widths of the 3 × 3 convolutions.", at_least=1)
    activation: Literal["tanh", "relu", "silu", "gelu"] = setting("tanh", "After every layer.")
    layer_norm: bool = setting(False, "Normalise each layer before its activation.")
    board_channels: int = setting(32, "Channels of `resnet` and `board_transformer`.", at_least=1)
    board_layers: int = setting(3, "Their blocks.", at_least=1, at_most=100)
    set_size: int = setting(64, "The width of `set`, `attention` and `mat`.", at_least=1)
    set_layers: int = setting(1, "Their blocks.", at_least=1, at_most=100)
    decoder: tuple[int, ...] = setting(
        (), "Widths of the MLPs in `attention`'s decoder.", at_least=1
    )
    latent_size: int = setting(
        0, "Numbers that condition that decoder, for `compass`.", at_least=0, at_most=1024
    )
    memory: Literal["none", "gru", "lstm", "min_gru", "transformer"] | type = setting(
        "none", "What follows the encoder."
    )
    memory_size: int = setting(64, "The memory's width.", at_least=1)
    memory_layers: int = setting(
        2,
        "Blocks of `transformer` and `min_gru`. The others have one layer.",
        at_least=1,
        at_most=100,
    )
    window: int = setting(
        64, "Steps that each block attends to, the present one included.", at_least=1, at_most=2**16
    )
    attention_heads: int = setting(4, "Attention heads.", at_least=1)
    kv_heads: int = setting(0, "Key and value heads that they share; 0 for one each.", at_least=0)
    expansion: int = setting(4, "The width of a block's MLP, in block widths.", at_least=1)
    gated: bool = setting(False, "GTrXL's gates in place of a block's residual sums.")
    bfloat16: bool = setting(False, "Blocks multiply and cache in bfloat16.")
    last_action: bool = setting(False, "Also read the agent's last action.")
    last_reward: bool = setting(False, "Also read the reward r since then, as ±log(1 + abs(r)).")
    head: Literal["auto"] | type = setting(
        "auto", "`auto` is categorical for discrete actions and Gaussian for boxes."
    )
    shared: bool = setting(False, "Actor and critic share the encoder and the memory.")
    weights: Literal["shared", "per_team", "per_agent"] = setting(
        "per_team", "Where several agents act at once: `shared`, `per_team` or `per_agent`."
    )
    agent_id: bool = setting(False, "Each of those agents also reads its number.")
    mixer_size: int = setting(32, "The width of QMIX's mixer.", at_least=1)

    @property
    def kv_count(self) -> int:
        return self.kv_heads or self.attention_heads

    def check_heads(self, width: Literal["memory_size", "set_size", "board_channels"]) -> None:
        """Raises `InputError` unless attention can have that width."""
        size, heads = getattr(self, width), f"network.attention_heads = {self.attention_heads}"
        if size % self.attention_heads:
            raise InputError(f"{heads} must divide network.{width} = {size}.")
        if self.attention_heads % self.kv_count:
            raise InputError(f"network.kv_heads = {self.kv_heads} must divide {heads}.")
        if width == "memory_size" and size // self.attention_heads % 2:
            raise InputError(
                f"Rotary positions need an even width for each head, "
                f"but {heads} share network.memory_size = {size}."
            )
