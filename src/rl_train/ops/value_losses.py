"""Losses of the discrete value methods."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

SQUASH_SLOPE = 1e-3


def huber(error: Tensor, threshold: float | None) -> Tensor:
    """e^2 / 2 where |e| <= d, else d (|e| - d / 2).

    Its gradient is the clipped error of Mnih et al. 2015, Methods, "Training algorithm".
    """
    if threshold is None:
        return 0.5 * error.square()
    return functional.huber_loss(error, torch.zeros_like(error), "none", threshold)


def weighted_mean(losses: Tensor, weight: Tensor | None) -> Tensor:
    """mean w_b L_b, with the importance weights of Schaul et al. 2016, section 3.4."""
    return (losses if weight is None else losses * weight).mean()


def project_onto_atoms(probs: Tensor, values: Tensor, atoms: Tensor) -> Tensor:
    """m_i = sum_j p_j max(0, 1 - |clip(v_j) - z_i| / dz). Bellemare et al. 2017, section 4.2.

    Each `[batch, n]` value's mass is shared between its two nearest, evenly spaced, atoms.
    """
    last = len(atoms) - 1
    position = ((values - atoms[0]) / (atoms[1] - atoms[0])).clamp(0, last)
    if probs.is_cuda:  # where a scatter adds in no fixed order, which would spoil exact resume
        gaps = position[..., None] - torch.arange(last + 1, device=probs.device)
        return (probs[..., None] * (1 - gaps.abs()).clamp(min=0)).sum(1)
    below = position.floor().clamp(max=last - 1)
    upper_mass = probs * (position - below)
    projected = probs.new_zeros(len(probs), len(atoms))
    projected.scatter_add_(1, below.long(), probs - upper_mass)
    return projected.scatter_add_(1, below.long() + 1, upper_mass)


def overshoot(probs: Tensor, values: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """The expected distance of `[batch, n]` values below `low`, and above `high`."""
    below, above = (low - values).relu(), (values - high).relu()
    return (probs * below).sum(-1).mean(), (probs * above).sum(-1).mean()


def squash(x: Tensor) -> Tensor:
    """h(x) = sign(x) (sqrt(|x| + 1) - 1) + eps x. Pohlen et al. 2018, with MuZero's eps."""
    return x.sign() * ((x.abs() + 1).sqrt() - 1) + SQUASH_SLOPE * x


def unsquash(y: Tensor) -> Tensor:
    # The root of a quadratic, in the form that does not cancel in single precision.
    c = y.abs() + 1 + SQUASH_SLOPE
    return y.sign() * ((2 * c / (1 + (1 + 4 * SQUASH_SLOPE * c).sqrt())).square() - 1)


def symlog(x: Tensor) -> Tensor:
    """h(x) = sign(x) log(1 + |x|). Hafner et al. 2023."""
    return x.sign() * x.abs().log1p()


def symexp(y: Tensor) -> Tensor:
    return y.sign() * y.abs().expm1()


def two_hot_loss(
    logits: Tensor, target: Tensor, atoms: Tensor, h: Callable[[Tensor], Tensor] = squash
) -> Tensor:
    """L = -sum_i m_i log softmax(logits)_i, where m is h(target) projected onto the atoms.

    Schrittwieser et al. 2020, appendix F of the preprint.
    """
    values = h(target).reshape(-1, 1)
    shares = project_onto_atoms(torch.ones_like(values), values, atoms).view(*target.shape, -1)
    return -(shares * logits.log_softmax(-1)).sum(-1)
