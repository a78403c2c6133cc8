"""Losses and densities of the continuous off-policy learners."""

import math

import torch
from torch import Tensor
from torch.nn import functional

HALF_LOG_TAU = 0.5 * math.log(math.tau)


def critic_loss(error: Tensor, weight: Tensor | None = None) -> Tensor:
    """Half the squared error `[critics, batch]`: the mean over the batch, summed over critics."""
    squared = error.square() if weight is None else weight * error.square()
    return squared.sum() * (0.5 / error.shape[-1])


def squashed_log_prob(noise: Tensor, log_std: Tensor, unsquashed: Tensor) -> Tensor:
    """Log-density of tanh(u), where u = mean + std * noise (Haarnoja et al. 2018, appendix C)."""
    # log(1 - tanh(u)^2) = 2 (log 2 - u - softplus(-2u)), which stays finite for large u.
    squashing = 2.0 * (unsquashed + functional.softplus(-2.0 * unsquashed))
    varying = torch.addcmul(squashing - log_std, noise, noise, value=-0.5).sum(-1)
    return varying - noise.shape[-1] * (HALF_LOG_TAU + 2.0 * math.log(2.0))


def standard_normal_log_prob(action: Tensor) -> Tensor:
    return -0.5 * action.square().sum(-1) - action.shape[-1] * HALF_LOG_TAU
