"""Kernels that Inductor would call as they are, written as arithmetic that it can fuse."""

import math
from functools import cache
from typing import Any

import torch
from torch import Tensor

from rl_train.system.machine import processor_name

aten = torch.ops.aten
# An eager step is one of these kernels. `torch.optim`, their public face, imports Dynamo.
FUSED_ADAM = {"adam": torch._fused_adam_, "adamw": torch._fused_adamw_}
# Below these, oneDNN's call and its transposed copies cost what its wider vectors save.
MIN_ONEDNN_SIDE, MIN_ONEDNN_WORK = 64, 2**22


def _adam(decoupled: bool) -> Any:
    def step(*lists: list[Tensor], lr: Any, beta1: float, beta2: float, **options: Any) -> None:
        parameters, gradients, moments, squares, peaks, counts = lists
        decay, eps = options["weight_decay"], options["eps"]

        @cache  # our optimiser has one count for all its parameters
        def corrections(count: Tensor) -> tuple[Tensor, Tensor]:
            first, second = (1 - beta ** count.double() for beta in (beta1, beta2))
            return _once((lr / first).float()), _once(second.rsqrt().float())

        for index, parameter in enumerate(parameters):
            moment, square = moments[index], squares[index]
            gradient = -gradients[index] if options["maximize"] else gradients[index]
            if decay and decoupled:
                parameter.mul_(1 - lr * decay)
            elif decay:
                gradient = gradient + decay * parameter
            moment.add_((1 - beta1) * (gradient - moment))
            square.mul_(beta2).add_((1 - beta2) * gradient * gradient)
            if options["amsgrad"]:
                square = peaks[index].copy_(peaks[index].maximum(square))
            step_size, correction = corrections(counts[index])
            parameter.sub_(step_size * moment / (square.sqrt() * correction + eps))

    return step


def _once(value: Tensor) -> Tensor:
    """Keeps Inductor from computing it within another loop, as again for each weight."""
    return torch.ops._inductor_test.realize(value) if torch.compiler.is_exporting() else value


def _product(a: Tensor, b: Tensor) -> Tensor:
    """A product with a side of 1, as in a critic's last layer, is a loop that can be fused."""
    if a.dtype == torch.float32:
        if a.shape[-1] == 1:
            return a * b
        if b.shape[-1] == 1:
            return (a * b.mT).sum(-1, keepdim=True)
        if a.shape[-2] == 1:
            return (a.mT * b).sum(-2, keepdim=True)
        sides = (*a.shape[-2:], b.shape[-1])
        if min(sides) >= MIN_ONEDNN_SIDE and math.prod(sides) >= MIN_ONEDNN_WORK and _onednn_wins():
            return _by_onednn(a, b)
    return torch.mm(a, b) if a.dim() == 2 else torch.bmm(a, b)


@cache
def _onednn_wins() -> bool:
    """Torch's usual library, MKL, uses AVX-512 on Intel's processors alone."""
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_avx512 and "AMD" in processor_name() and torch.backends.mkldnn.is_available()


def _by_onednn(a: Tensor, b: Tensor) -> Tensor:
    if a.dim() == 3:
        return torch.stack([_by_onednn(*pair) for pair in zip(a, b, strict=True)])
    # Apart, or Inductor would fuse what follows into a form that needs constant weights.
    return _once(torch.ops.mkldnn._linear_pointwise(a, b.mT, None, "none", [], ""))


def _affine(bias: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    """Apart from the product, adding the bias joins the activation's loop."""
    if a.dtype == torch.float32 and beta == alpha == 1:
        return _product(a, b) + bias
    return (torch.addmm if a.dim() == 2 else torch.baddbmm)(bias, a, b, beta=beta, alpha=alpha)


FUSABLE = {
    aten._fused_adam_.default: _adam(decoupled=False),
    aten._fused_adam_.tensor_lr: _adam(decoupled=False),
    aten._fused_adamw_.default: _adam(decoupled=True),
    aten._fused_adamw_.tensor_lr: _adam(decoupled=True),
    aten.mm.default: _product,
    aten.bmm.default: _product,
    aten.addmm.default: _affine,
    aten.baddbmm.default: _affine,
}
