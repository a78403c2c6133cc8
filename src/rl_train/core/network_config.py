"""The choices that shape a network, without torch."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rl_train.core.limits import Limit
from rl_train.core.settings import Settings, Widths

Activation = Literal["relu", "tanh", "leaky_relu", "elu", "gelu", "silu", "mish"]
Init = Literal["fan_in", "xavier", "orthogonal"]
Norm = Literal["none", "layer", "batch", "batch_renorm"]


class OwnModule(Settings):
    module: str | None = None
    """The import path of your own `nn.Module`, made known with `register_policy`."""
    kwargs: dict[str, Any] = {}
    """Keyword arguments of `module`, after its input and output sizes."""

    @model_validator(mode="after")
    def _kwargs_have_a_module(self) -> Self:
        if self.kwargs and self.module is None:
            raise ValueError("kwargs are for a network of your own, so set module too")
        return self


class KeysConfig(Settings):
    keys: Annotated[list[str], Field(min_length=1)] | Literal["all"] | None = None
    """The entries of a Dict observation that it reads. null: all, but a network that acts does
    without `critic` and `privileged_state`."""


class NetworkConfig(OwnModule, KeysConfig):
    hidden: Annotated[Widths | None, Limit(16_384)] = None
    """Widths of the hidden layers. null: `algo.hidden`."""
    norm: Norm = "none"
    """LayerNorm, BatchNorm or batch renormalisation before each hidden activation."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The dropout probability in each hidden layer, while the network is being updated."""
    residual: bool = False
    """Skip connections between the hidden layers that are as wide as the first."""

    @model_validator(mode="after")
    def _is_one_network(self) -> Self:
        shaped = self.hidden is not None or self.norm != "none" or self.dropout or self.residual
        if self.module and shaped:
            raise ValueError(
                "hidden, norm, dropout and residual shape the MLP that module replaces"
            )
        return self
