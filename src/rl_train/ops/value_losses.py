"""Losses of the discrete value methods."""

import torch
from torch import Tensor
from torch.nn import functional


def huber(error: Tensor, threshold: float | None) -> Tensor:
    """Half the square up to `threshold`, linear beyond it."""
    if threshold is None:
        return 0.5 * error.square()
    return functional.huber_loss(error, torch.zeros_like(error), "none", threshold)


def project_onto_atoms(probs: Tensor, values: Tensor, atoms: Tensor) -> Tensor:
    """Shares each `[batch, n]` value's mass between its two nearest, evenly spaced, atoms."""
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
