"""Optimising action sequences `[envs, horizon, action]`, each entry within [-1, 1]."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

# Sequences [envs, candidates, horizon, action] -> scores [envs, candidates].
Score = Callable[[Tensor], Tensor]
# Scores -> weights of the candidates, which sum to 1.
Weigh = Callable[[Tensor], Tensor]
WORST = -1e30


class Search(NamedTuple):
    """The refitted Gaussian's mean, and the last candidates with their scores and weights."""

    mean: Tensor
    candidates: Tensor
    scores: Tensor
    weights: Tensor

    def best(self, count: int) -> Tensor:
        places = self.scores.topk(count).indices
        return self.candidates[torch.arange(len(places))[:, None], places]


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


def elite_softmax_weights(scores: Tensor, elites: int, temperature: float) -> Tensor:
    """TD-MPC's MPPI (Hansen et al. 2022): exp(temperature x score), among the best few."""
    best = scores.topk(elites)
    weights = (temperature * best.values).softmax(1)
    return torch.zeros_like(scores).scatter_(1, best.indices, weights)


def weighted_std(candidates: Tensor, weights: Tensor, mean: Tensor) -> Tensor:
    return (weights[..., None, None] * (candidates - mean[:, None]).square()).sum(1).sqrt()


def smoothed(noise: Tensor, correlation: float) -> Tensor:
    """White noise `[..., horizon, action]` made correlated in time, still of unit variance."""
    steps = torch.arange(noise.shape[-2], device=noise.device)
    mixing = (correlation ** (steps[:, None] - steps).clamp(min=0)).tril()
    return (mixing / mixing.norm(dim=1, keepdim=True)) @ noise


def refine(
    score: Score,
    weigh: Weigh,
    mean: Tensor,
    noises: Tensor,
    min_std: float | None = 0.0,
    given: Tensor | None = None,
) -> Search:
    """Refits a Gaussian to weighted draws, once for each of `noises`.

    With a `min_std` of None, the mean alone is refitted. `given` candidates replace the last draws.
    """
    spread: Any = 1.0
    for noise in noises:
        candidates = (mean[:, None] + spread * noise).clamp(-1, 1)
        if given is not None:
            candidates[:, candidates.shape[1] - given.shape[1] :] = given
        weights = weigh(scores := finite(score(candidates)))
        mean = (weights[..., None, None] * candidates).sum(1)
        if min_std is not None:
            std = weighted_std(candidates, weights, mean).clamp(min=min_std)
            spread = std[:, None] / noise.std()
    return Search(mean, candidates, scores, weights)
