"""The multilayer perceptron (MLP) that all learners use by default.

An ensemble's members are stacked into one batched product, and all weights are one flat parameter,
so an optimiser or target step is one kernel. A plain MLP's hidden layers may multiply in bf16.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_train.core.errors import InputError
from rl_train.core.network_config import Activation, Init, Norm
from rl_train.core.protocols import Array
from rl_train.nets.network import Network
from rl_train.nets.norms import NORMS

Layers = list[tuple[Tensor, Tensor]]

# Acting is a few rows at a time: it stays in fp32, and so matches the saved policy exactly.
MIN_BF16_ROWS = 32
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "tanh": torch.tanh_,
    "leaky_relu": functional.leaky_relu_,
    "elu": functional.elu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "mish": functional.mish,
}
ON_ARRAYS: dict[Activation, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
}


class Mlp(Network):
    """A hidden layer is linear, then dropout, the norm and the activation, as in DroQ.

    With `residual`, each later layer as wide as the first adds the output of the last such layer.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        members: int | None = None,
        activation: Activation = "relu",
        init: Init = "fan_in",
        output_scale: float = 1.0,
        norm: Norm = "none",
        dropout: float = 0.0,
        residual: bool = False,
    ) -> None:
        options = {"norm": norm, "dropout": dropout, "residual": residual}
        super().__init__(sizes, members, activation=activation, **options)
        hidden, count = self.sizes[1:-1], members or 1
        if residual and (len(hidden) < 2 or hidden[-1] != hidden[0]):
            raise InputError(
                "residual=true needs two or more hidden layers, the first and the last of one "
                f"width, not {hidden}."
            )
        self.activation, self.dropout, self.residual = activation, dropout, residual
        self.bf16 = False
        self.lengths = [count * n for i, o in pairwise(sizes) for n in (i * o, o)]
        self.flat = nn.Parameter(torch.zeros(sum(self.lengths)))
        self.norms = None
        if norm != "none":
            self.norms = nn.ModuleList(NORMS[norm](count, width) for width in hidden)
        if not self.flat.is_meta:
            _initialise(self.layers(self.flat.detach()), init, output_scale)

    @property
    def is_plain(self) -> bool:
        extras = self.norms is not None or self.dropout or self.residual
        return self.activation in ON_ARRAYS and not extras

    @property
    def runs_on_arrays(self) -> bool:
        has_statistics = self.layout["norm"] not in ("none", "layer")
        return self.activation in ON_ARRAYS and not (has_statistics or self.residual)

    def layers(self, flat: Tensor) -> Layers:
        """Views of `flat`: weights `[members, in, out]` and biases `[members, 1, out]`."""
        pieces, count = iter(flat.split_with_sizes(self.lengths)), self.members or 1
        return [
            (next(pieces).view(count, inputs, outputs), next(pieces).view(count, 1, outputs))
            for inputs, outputs in pairwise(self.sizes)
        ]

    def forward(self, x: Tensor, member: int | None = None, frozen: bool = False) -> Tensor:
        flat = self.flat.detach() if frozen else self.flat
        if not self.is_plain:
            return self.with_weights(x, flat, member, self.is_learning(frozen))
        bf16 = self.bf16 and math.prod(x.shape[:-1]) >= MIN_BF16_ROWS
        return self.with_weights(x, flat, member, bf16=bf16)

    def plain(self, x: Tensor) -> Tensor:
        return self.with_weights(x, self.flat, None)

    def with_weights(
        self,
        x: Tensor,
        flat: Tensor,
        member: int | None,
        training: bool = False,
        bf16: bool = False,
    ) -> Tensor:
        """The network that `flat` describes."""
        is_stacked = member is None and self.members is not None
        if member is None and not is_stacked:
            member = 0
        *hidden, output = self._layers_of(flat, member)
        y = x if x.dim() == 2 else x.reshape(-1, x.shape[-1])
        y = y.to(torch.bfloat16 if bf16 else flat.dtype)
        if is_stacked:
            y = y.expand(self.members or 1, -1, -1).contiguous()
        skip = None
        for depth, (weight, bias) in enumerate(hidden):
            out = _affine(y, weight.to(y.dtype), bias.to(y.dtype))
            if self.dropout:
                out = functional.dropout(out, self.dropout, training)
            if self.norms is not None:
                out = self.norms[depth](out, member, training)
            y = ACTIVATIONS[self.activation](out)
            if self.residual and y.shape[-1] == self.sizes[1]:
                y = skip = y if skip is None else skip + y
        # The output layer stays fp32: 8 bits are too few for a value near -20.
        y = _affine(y.to(flat.dtype), *output)
        return y if x.dim() == 2 else y.view(*y.shape[:-2], *x.shape[:-1], self.sizes[-1])

    def shrink_inputs(self, inputs: int, step: float | Tensor) -> None:
        """The group lasso's proximal step w <- w max(0, 1 - step sqrt(width) / |w|).

        Each of the first `inputs` inputs has a group w: its outgoing weights (Yuan and Lin 2006).
        """
        groups = self.flat.detach()[: self.lengths[0]].view(-1, *self.sizes[:2])[:, :inputs]
        norms = groups.norm(dim=-1, keepdim=True).clamp(min=1e-12)
        groups.mul_((1 - step * math.sqrt(self.sizes[1]) / norms).clamp(min=0))

    def normalise_weights(self) -> None:
        """Rescales each hidden unit's incoming weights to length 1."""
        for weight, _ in self.layers(self.flat.detach())[:-1]:
            weight.mul_(weight.square().sum(1, keepdim=True).clamp(min=1e-12).rsqrt())

    def on_array(self, x: Array) -> Array:
        """One network in NumPy, whose calls cost a third of torch's on a few rows."""
        rest, activate = self.flat.detach().numpy(), ON_ARRAYS[self.activation]
        norms: list[Any] = list(self.norms or ())
        for depth, (inputs, outputs) in enumerate(pairwise(self.sizes)):
            if depth:
                x = activate(norms[depth - 1].on_array(x) if norms else x)
            end = (inputs + 1) * outputs
            layer, rest = rest[:end].reshape(-1, outputs), rest[end:]  # the bias is its last row
            x = x @ layer[:-1] + layer[-1]
        return x

    def _layers_of(self, flat: Tensor, member: int | None) -> Layers:
        if member is None:
            return self.layers(flat)
        if (self.members or 1) > 1:
            return [(weight[member], bias[member]) for weight, bias in self.layers(flat)]
        # Without indexing, whose backward pass fills and copies each gradient.
        pieces = iter(flat.split_with_sizes(self.lengths))
        return [(next(pieces).view(shape), next(pieces)) for shape in pairwise(self.sizes)]


def _affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if weight.dim() == 2:
        return torch.addmm(bias, x, weight)
    if weight.shape[-1] == 1:  # as in a critic's last layer, where `bmm` can be slow on the CPU
        return (x * weight.mT).sum(-1, keepdim=True) + bias
    return torch.baddbmm(bias, x, weight)


def _initialise(layers: Layers, init: Init, output_scale: float) -> None:
    for depth, (weights, biases) in enumerate(layers):
        is_output = depth == len(layers) - 1
        for weight, bias in zip(weights, biases, strict=True):
            if init == "orthogonal":
                nn.init.orthogonal_(weight, 1.0 if is_output else math.sqrt(2))
            elif init == "xavier":
                nn.init.xavier_uniform_(weight)
            else:
                bound = 1 / math.sqrt(len(weight))
                weight.uniform_(-bound, bound)
                bias.uniform_(-bound, bound)
        if is_output:
            weights.mul_(output_scale)
            biases.mul_(output_scale)
