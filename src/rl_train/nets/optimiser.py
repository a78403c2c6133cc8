"""Optimisers without `torch.optim`'s per-step overhead or its second of start-up time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

import torch
from torch import Tensor

from rl_train.accel.fusable import FUSED_ADAM
from rl_train.core.schedule import Decay, decayed
from rl_train.core.state import Stateful

RMSPROP_DECAY, ADAM_BETA2 = 0.99, 0.999


class Optimiser(Stateful):
    saved = ("moments", "squares", "counts")

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        kind: Literal["adam", "adamw", "rmsprop"] = "adam",
        decay: Decay = "constant",
        max_grad_norm: float | None = None,
        eps: float = 1e-8,
        betas: tuple[float, float] = (0.9, ADAM_BETA2),
        weight_decay: float = 0.0,
        milestones: Mapping[float, float] | None = None,
    ) -> None:
        self.milestones = list((milestones or {}).items())  # (progress, factor)
        self.kind, self.decay = kind, decay
        self.max_grad_norm = max_grad_norm
        self.eps, self.betas, self.weight_decay = eps, betas, weight_decay
        self.parameters: list[Tensor] = []
        self.moments: list[Tensor] = []
        self.squares: list[Tensor] = []
        self.auxiliaries: list[Callable[[], Tensor]] = []  # added to every loss
        self.proximal_steps: list[Callable[[Tensor], None]] = []  # given the learning rate
        self.apart: list[bool] = []  # whether each parameter is in the second clipping group
        self.adopt(parameters := list(parameters))
        self.counts = torch.zeros((), device=parameters[0].device)
        self.lr = self.counts.new_tensor(lr)  # a tensor, so that compiled code serves any rate

    def adopt(self, parameters: Iterable[Tensor]) -> None:
        """Takes on these too, apart from frozen ones."""
        for parameter in parameters:
            if parameter.requires_grad:
                self.parameters.append(parameter)
                self.moments.append(torch.zeros_like(parameter))
                self.squares.append(torch.zeros_like(parameter))
                self.apart.append(False)

    def clip_apart(self, parameters: Iterable[Tensor]) -> None:
        """From now on these are clipped by their own norm, and the rest by theirs."""
        chosen = set(parameters)
        self.apart = [parameter in chosen for parameter in self.parameters]

    def minimise(self, loss: Tensor, progress: float = 0.0) -> Tensor | None:
        """One step down `loss`, moving this optimiser's parameters alone."""
        for auxiliary in self.auxiliaries:
            loss = loss + auxiliary()
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        return self.step(gradients, progress)

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], progress: float = 0.0) -> Tensor | None:
        """Returns the gradient's norm before clipping, if it clips."""
        gradients = list(map(_laid_out_as, self.parameters, gradients))
        norm = None
        if self.max_grad_norm is not None:
            grouped = list(zip(gradients, self.apart, strict=True))
            norms = {
                group: gradient_norm([gradient for gradient, its in grouped if its == group])
                for group in (False, True)
                if group in self.apart
            }
            excess = {group: (n / self.max_grad_norm).clamp(min=1.0) for group, n in norms.items()}
            # Not in place: autograd may give two parameters the same tensor.
            gradients = [gradient / excess[group] for gradient, group in grouped]
            norm = torch.hypot(*norms.values()) if len(norms) > 1 else norms[self.apart[0]]
        lr = self.lr * decayed(self.decay, progress)
        for milestone, factor in self.milestones:  # with no branch, since progress may be a tensor
            lr = lr * (1 + (factor - 1) * (progress >= milestone))
        self.counts += 1
        if self.kind == "rmsprop":
            self._rmsprop(gradients, lr)
        else:
            self._adam(gradients, lr)
        for proximal_step in self.proximal_steps:
            proximal_step(lr)
        return norm

    def _adam(self, gradients: list[Tensor], lr: Tensor) -> None:
        FUSED_ADAM[self.kind](
            self.parameters,
            gradients,
            self.moments,
            self.squares,
            [],
            [self.counts] * len(gradients),
            lr=lr,
            beta1=self.betas[0],
            beta2=self.betas[1],
            weight_decay=self.weight_decay,
            eps=self.eps,
            amsgrad=False,
            maximize=False,
        )
        # The fused kernel does not mark its writes, by which autograd knows a stale graph.
        torch.autograd.graph.increment_version(self.parameters)

    def _rmsprop(self, gradients: list[Tensor], lr: Tensor) -> None:
        for parameter, raw, square in zip(self.parameters, gradients, self.squares, strict=True):
            gradient = raw.add(parameter, alpha=self.weight_decay) if self.weight_decay else raw
            square.lerp_(gradient.square(), 1 - RMSPROP_DECAY)
            parameter.addcdiv_(gradient * -lr, square.sqrt().add_(self.eps))


def _laid_out_as(parameter: Tensor, gradient: Tensor) -> Tensor:
    """The fused kernel pairs their entries by place in memory."""
    if parameter.is_contiguous():
        return gradient.contiguous()
    return torch.empty_like(parameter).copy_(gradient)


def gradient_norm(gradients: Sequence[Tensor]) -> Tensor:
    norms = [torch.linalg.vector_norm(gradient) for gradient in gradients]
    return norms[0] if len(norms) == 1 else torch.stack(norms).square().sum().sqrt()
