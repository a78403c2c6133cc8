"""The multilayer perceptron (MLP) that all learners use by default.

An ensemble's members are stacked into one batched product, and all weights are one flat parameter,
so an optimiser or target step is one kernel. A plain MLP also has a hand-written backward pass,
and its hidden layers may multiply in bf16.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_train.accel.tracing import is_tracing
from rl_train.core.errors import InputError
from rl_train.core.network_config import Activation, Init, Norm
from rl_train.core.protocols import Array
from rl_train.nets.mlp_backward import NONLINEARITIES, Backprop, Layers, propagate, stacked_affine
from rl_train.nets.network import Network
from rl_train.nets.norms import NORMS

# Acting is a few rows at a time: it stays in fp32, and so matches the saved policy exactly.
MIN_BF16_ROWS = 32
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "tanh": torch.tanh,
    "leaky_relu": functional.leaky_relu,
    "elu": functional.elu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "mish": functional.mish,
}


class Mlp(Network):
    """A hidden layer is linear, then dropout, the norm and the activation, as in DroQ.

    With `residual`, each hidden layer after the first adds its input to its output.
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
        if residual and (len(hidden) < 2 or len(set(hidden)) > 1):
            raise InputError(
                f"residual=true needs two or more hidden layers of one width, not {hidden}."
            )
        self.activation, self.dropout, self.residual = activation, dropout, residual
        self.bf16 = False
        self.lengths = [count * n for i, o in pairwise(sizes) for n in (i * o, o)]
        self.flat = nn.Parameter(torch.zeros(sum(self.lengths)))
        self.norms = None
        if norm != "none":
            self.norms = nn.ModuleList(NORMS[norm](count, width) for width in hidden)
        self._cache = _Cache()
        if not self.flat.is_meta:
            _initialise(self.layers(self.flat.detach()), init, output_scale)

    @property
    def is_plain(self) -> bool:
        extras = self.norms is not None or self.dropout or self.residual
        return self.activation in NONLINEARITIES and not extras

    def layers(self, flat: Tensor) -> Layers:
        """Views of `flat`: weights `[members, in, out]` and biases `[members, 1, out]`."""
        pieces, count = iter(flat.split_with_sizes(self.lengths)), self.members or 1
        return [
            (next(pieces).view(count, inputs, outputs), next(pieces).view(count, 1, outputs))
            for inputs, outputs in pairwise(self.sizes)
        ]

    def forward(self, x: Tensor, member: int | None = None, frozen: bool = False) -> Tensor:
        exporting = torch.compiler.is_exporting() or torch.jit.is_tracing()  # type: ignore[attr-defined]
        flat = self.flat.detach() if frozen else self.flat
        if exporting or not self.is_plain:
            return self.with_weights(x, flat, member, self.is_learning(frozen))
        rows = x if x.dim() == 2 else x.reshape(-1, x.shape[-1])
        layers = self._working_layers(member, self.bf16 and len(rows) >= MIN_BF16_ROWS)
        if torch.is_grad_enabled():
            y = Backprop.apply(rows, flat, self, layers, member)
        else:
            y = propagate(rows, layers, self.activation)[-1]
        if self.members is not None and member is None and y.dim() == 2:
            y = y[None]
        return y if x.dim() == 2 else y.view(*y.shape[:-2], *x.shape[:-1], -1)

    def plain(self, x: Tensor) -> Tensor:
        return self.with_weights(x, self.flat, None, training=False)

    def with_weights(self, x: Tensor, flat: Tensor, member: int | None, training: bool) -> Tensor:
        """The network that `flat` describes, in fp32 through ordinary autograd."""
        y, layers = x.reshape(-1, x.shape[-1]), self.layers(flat)
        affine = stacked_affine if member is None else torch.addmm
        if member is None:
            y = y.expand(self.members or 1, -1, -1).contiguous()
        else:
            layers = [(weight[member], bias[member]) for weight, bias in layers]
        for depth, (weight, bias) in enumerate(layers[:-1]):
            out = functional.dropout(affine(bias, y, weight), self.dropout, training)
            if self.norms is not None:
                out = self.norms[depth](out, member, training)
            out = ACTIVATIONS[self.activation](out)
            y = y + out if self.residual and depth > 0 else out
        weight, bias = layers[-1]
        y = affine(bias, y, weight)
        y = y.reshape(*y.shape[:-2], *x.shape[:-1], self.sizes[-1])
        return y[0] if self.members is None and member is None else y

    def on_array(self, x: Array) -> Array:
        """One plain network in NumPy, whose calls cost a third of torch's on a few rows."""
        cache = self._current_cache()
        if not cache.arrays:
            cache.arrays = [
                (w[0].numpy(), b[0].numpy()) for w, b in self.layers(self.flat.detach())
            ]
        activate = NONLINEARITIES[self.activation].on_array
        for depth, (weight, bias) in enumerate(cache.arrays):
            x = (activate(x) if depth else x) @ weight + bias
        return x

    def _current_cache(self) -> "_Cache":
        if self._cache.address != (address := self.flat.data_ptr()):
            self._cache = _Cache(address)
        return self._cache

    def _working_layers(self, member: int | None, bf16: bool) -> Layers:
        """Cached views of the weights, the hidden ones from a bf16 copy that is kept current."""
        # A trace must see the views and the copy being made.
        cache, flat = _Cache() if is_tracing() else self._current_cache(), self.flat
        if bf16:  # at every call, since a write through `.data` leaves no mark
            if cache.rounded is None:
                cache.rounded = torch.empty_like(flat, dtype=torch.bfloat16)
            cache.rounded.copy_(flat.detach())
        if (member, bf16) not in cache.views:
            layers = self.layers(flat.detach())
            if bf16 and cache.rounded is not None:
                # The output layer stays fp32: 8 bits are too few for a value near -20.
                layers[:-1] = self.layers(cache.rounded)[:-1]
            if member is not None or (self.members or 1) == 1:
                layers = [(weight[member or 0], bias[member or 0]) for weight, bias in layers]
            cache.views[member, bf16] = layers
        return cache.views[member, bf16]


class _Cache:
    def __init__(self, address: int | None = None) -> None:
        self.address = address
        self.rounded: Tensor | None = None
        self.arrays: list[tuple[Array, Array]] = []
        self.views: dict[tuple[int | None, bool], Layers] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Cache, ()  # a copy of the network must not look at the original's weights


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
