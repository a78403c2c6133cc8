"""The fast path of a plain MLP: its whole backward pass as one autograd node."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rl_train.core.protocols import Array

Layers = list[tuple[Tensor, Tensor]]

LEAK = 0.01
aten = torch.ops.aten


class _Nonlinearity(NamedTuple):
    apply_: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, Tensor], Tensor]  # (gradient, output) -> gradient
    on_array: Callable[[Array], Array]


# Those whose derivative follows from their output, which is all that the pass keeps.
NONLINEARITIES = {
    "relu": _Nonlinearity(
        torch.relu_,
        lambda g, y: aten.threshold_backward.default(g, y, 0),
        lambda x: np.maximum(x, 0),
    ),
    "tanh": _Nonlinearity(torch.tanh_, aten.tanh_backward.default, np.tanh),
    "leaky_relu": _Nonlinearity(
        functional.leaky_relu_,
        lambda g, y: aten.leaky_relu_backward.default(g, y, LEAK, True),
        lambda x: np.maximum(x, LEAK * x),
    ),
}


def propagate(x: Tensor, layers: Layers, activation: str) -> list[Tensor]:
    """The input of each layer, then the output."""
    activate_ = NONLINEARITIES[activation].apply_
    stacked = layers[0][0].dim() == 3
    affine = stacked_affine if stacked else torch.addmm
    trace = []
    for depth, (weight, bias) in enumerate(layers):
        if depth > 0:
            x = activate_(x)
        if x.dtype != weight.dtype:
            x = x.to(weight.dtype)
        if stacked and depth == 0:
            x = x.expand(weight.shape[0], -1, -1).contiguous()
        trace.append(x)
        x = affine(bias, x, weight)
    return [*trace, x]


# On the CPU, `bmm` is ten times slower than it need be where a width is 1, as in a critic's
# last layer. These two turn such products into forms that it does well.
def stacked_affine(bias: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    if weight.shape[-1] > 1:
        return torch.baddbmm(bias, x, weight)
    members = weight.shape[0]
    return torch.baddbmm(bias, weight.view(members, 1, -1), x.transpose(1, 2)).view(members, -1, 1)


def _stacked_product(a: Tensor, b: Tensor) -> Tensor:
    if a.shape[-1] == 1:
        return a * b
    if b.shape[-1] == 1:
        return torch.bmm(b.reshape(len(b), 1, -1), a.mT).view(len(b), -1, 1)
    return torch.bmm(a, b)


class Backprop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, flat: Tensor, mlp: Any, layers: Layers, member: int | None
    ) -> Tensor:
        *inputs, output = propagate(x, layers, mlp.activation)
        ctx.save_for_backward(x, flat, *inputs)  # so that torch notices a change in place
        ctx.pass_ = (mlp, layers, member)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (given, flat, *inputs), (mlp, layers, member) = ctx.saved_tensors, ctx.pass_
        wants_input, wants_weights = ctx.needs_input_grad[:2]
        if torch.is_grad_enabled():  # `create_graph`: the gradient must be differentiable too
            # Aliases, or a path from `flat` to `given` through an earlier call would count twice.
            given, flat = given.view_as(given), flat.view_as(flat)
            output = mlp.with_weights(given.to(flat.dtype), flat, member, False).view_as(gradient)
            wanted = [given] * wants_input + [flat] * wants_weights
            found = torch.autograd.grad(output, wanted, gradient, create_graph=True)
            pair = found[0] if wants_input else None, found[-1] if wants_weights else None
            return *pair, None, None, None
        through_activation = NONLINEARITIES[mlp.activation].backward
        product = _stacked_product if gradient.dim() == 3 else torch.mm
        pieces: list[Tensor] = []
        for depth in reversed(range(len(layers))):
            x, weight = inputs[depth], layers[depth][0]
            if gradient.dtype != weight.dtype:
                gradient = gradient.to(weight.dtype)
            if wants_weights:
                pieces += [gradient.sum(-2).view(-1), product(x.mT, gradient).view(-1)]
            if depth > 0:
                gradient = through_activation(product(gradient, weight.mT), x)
            elif wants_input:
                gradient = product(gradient, weight.mT).to(given.dtype)

        input_gradient = flat_gradient = None
        if wants_input:
            input_gradient = gradient.sum(0) if gradient.dim() == 3 else gradient
        if wants_weights:
            flat_gradient = _flat_gradient(mlp, pieces[::-1], member)
        return input_gradient, flat_gradient, None, None, None


def _flat_gradient(mlp: Any, pieces: list[Tensor], member: int | None) -> Tensor:
    if member is None and pieces[0].dtype == mlp.flat.dtype:
        return torch.cat(pieces)
    flat = torch.empty_like(mlp.flat) if member is None else torch.zeros_like(mlp.flat)
    for place, piece in zip(flat.split_with_sizes(mlp.lengths), pieces, strict=True):
        (place if member is None else place.view(mlp.members or 1, -1)[member]).copy_(piece)
    return flat
