"""Running statistics that keep inputs and rewards near unit size."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.protocols import Array
from rl_train.core.state import Stateful


class Normaliser(nn.Module):
    """Standardises by the running mean and standard deviation of all that it has observed.

    An entry that has never varied becomes 0, since no weight has been trained on it.
    """

    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, size: int, clip: float, min_std: float) -> None:
        super().__init__()
        self.clip, self.min_std, self.ignores_constants = clip, min_std, True
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("scale", torch.ones(size))

    @torch.no_grad()
    def observe(self, x: Tensor) -> None:
        x = x.reshape(-1, x.shape[-1])
        mean = x[0].where((x == x[0]).all(0), x.mean(0))  # a constant's variance must be exactly 0
        variance = (x - mean).square_().mean(0)
        self.count += len(x)
        share = len(x) / self.count
        between = (mean - self.mean).square_() * (1 - share)
        self.variance.lerp_(variance + between, share)
        self.mean.lerp_(mean, share)
        scale = self.variance.sqrt().clamp_(min=self.min_std).reciprocal_()
        self.scale.copy_(scale * (self.variance > 0) if self.ignores_constants else scale)

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) * self.scale).clamp_(-self.clip, self.clip)

    def inverse(self, x: Tensor) -> Tensor:
        return (x / self.scale).where(self.scale > 0, 0.0) + self.mean

    def on_array(self, x: Array) -> Array:
        scaled = (x - self.mean.numpy()) * self.scale.numpy()
        return np.minimum(np.maximum(scaled, -self.clip), self.clip)


class RewardScaler(Stateful):
    """Divides rewards by the running standard deviation of their discounted sum."""

    saved = ("sums", "statistics")

    def __init__(self, gamma: float, clip: float | None = None) -> None:
        self.gamma, self.clip = gamma, clip or math.inf
        self.sums: Array | float = 0.0
        self.statistics = Normaliser(1, self.clip, min_std=1e-12)

    def __call__(self, reward: Array, goes_on: Array) -> Array:
        sums = np.empty_like(reward)
        for t in range(len(reward)):
            sums[t] = self.gamma * self.sums + reward[t]
            self.sums = sums[t] * goes_on[t]
        self.statistics.observe(torch.from_numpy(sums)[..., None])
        scaled = reward * float(self.statistics.scale)
        return scaled.clip(-self.clip, self.clip)
