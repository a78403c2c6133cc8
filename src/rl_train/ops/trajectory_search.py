"""Optimising action sequences `[envs, horizon, action]`, each entry within [-1, 1]."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# Sequences [envs, candidates, horizon, action] -> scores [envs, candidates].
Score = Callable[[Tensor], Tensor]
# Scores -> weights of the candidates, which sum to 1.
Weigh = Callable[[Tensor], Tensor]
WORST = -1e30


def finite(scores: Tensor) -> Tensor:
    return scores.nan_to_num(WORST, WORST, WORST)


def best_of(candidates: Tensor, scores: Tensor) -> Tensor:
    return candidates[torch.arange(len(scores)), finite(scores).argmax(1)]


def elite_weights(scores: Tensor, elites: int) -> Tensor:
    """The cross-entropy method: the best few count equally."""
    return torch.zeros_like(scores).scatter_(1, scores.topk(elites).indices, 1 / elites)


def path_integral_weights(scores: Tensor, temperature: float) -> Tensor:
    """MPPI (Williams et al. 2017). The temperature's unit is the best's lead over the median."""
    regret = scores.amax(1, keepdim=True) - scores
    return (-regret / (temperature * regret.median(1, keepdim=True).values + 1e-9)).softmax(1)


def smoothed(noise: Tensor, correlation: float) -> Tensor:
    """White noise `[..., horizon, action]` made correlated in time, still of unit variance."""
    steps = torch.arange(noise.shape[-2], device=noise.device)
    mixing = (correlation ** (steps[:, None] - steps).clamp(min=0)).tril()
    return (mixing / mixing.norm(dim=1, keepdim=True)) @ noise


def refine(
    score: Score, weigh: Weigh, mean: Tensor, noises: Tensor, adapt_spread: bool = True
) -> Tensor:
    """Refits a Gaussian to weighted draws, once for each of `noises`. Returns its last mean."""
    spread: Any = 1.0
    for noise in noises:
        candidates = (mean[:, None] + spread * noise).clamp(-1, 1)
        weights = weigh(finite(score(candidates)))[..., None, None]
        mean = (weights * candidates).sum(1)
        if adapt_spread:
            variance = (weights * (candidates - mean[:, None]).square()).sum(1, keepdim=True)
            spread = variance.sqrt() / noise.std()
    return mean
