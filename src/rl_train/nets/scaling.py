"""Running statistics that keep inputs and rewards near unit size."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.protocols import Array
from rl_train.core.state import Stateful
from rl_train.ops.value_losses import symlog

TAIL_SHARE = 0.05  # of a batch, on each side, that may be outliers
LINEAR_RANGE = 3.0  # standard deviations
ROUNDING = 1e-5  # of its mean: an entry that varies by less has few digits left in 32 bits
GAUSSIAN_KURTOSIS = 3.0
OFTEN = 0.25  # of the steps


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


class RobustNormaliser(Normaliser):
    """Also keeps rare, large values from hiding the usual ones, or from drowning other entries.

    The mean and the deviation leave out outliers, and a logarithm compresses those. An entry that
    is seldom far from its mean is then shrunk by its size when it is: the root of E y^4 / E y^2,
    which does not depend on how seldom. Readings that are often exactly 0, as contact forces are,
    share one unit of variance. A Gaussian entry comes out as a plain normaliser leaves it.
    """

    moments: Tensor
    gain: Tensor

    def __init__(self, size: int, clip: float, min_std: float) -> None:
        super().__init__(size, clip, min_std)
        self.register_buffer("moments", torch.zeros(4, size))
        self.register_buffer("gain", torch.ones(size))

    @torch.no_grad()
    def observe(self, x: Tensor) -> None:
        x = x.reshape(-1, x.shape[-1])
        tail = int(TAIL_SHARE * len(x)) + 1
        low, high = (x.topk(tail, 0, largest).values[-1] for largest in (False, True))
        width = high - low
        super().observe(x.clamp(low - width, high + width).where(width > 0, x))
        self.scale.clamp_(max=(ROUNDING * self.mean.abs()).reciprocal())

        squares = self._compressed(x).clamp(-self.clip, self.clip).square()
        measured = squares, squares.square(), (x == 0).float(), (x != x.round()).float()
        self.moments.lerp_(torch.stack([one.mean(0) for one in measured]), len(x) / self.count)
        second, fourth, zeros, fractions = self.moments
        gain = (fourth / second / GAUSSIAN_KURTOSIS).nan_to_num(1.0).clamp(min=1.0).rsqrt()
        intermittent = (zeros / OFTEN).clamp(max=1.0) * (fractions > 0)  # no flags or counts
        variance = (intermittent * second * gain.square()).sum().clamp(min=1.0)
        self.gain.copy_(gain * variance ** (-intermittent / 2))

    def forward(self, x: Tensor) -> Tensor:
        return (self._compressed(x) * self.gain).clamp(-self.clip, self.clip)

    def on_array(self, x: Array) -> Array:
        z = (x - self.mean.numpy()) * self.scale.numpy()
        usual = np.minimum(np.maximum(z, -LINEAR_RANGE), LINEAR_RANGE)
        scaled = (usual + np.copysign(np.log1p(np.abs(z - usual)), z)) * self.gain.numpy()
        return np.minimum(np.maximum(scaled, -self.clip), self.clip)

    def _compressed(self, x: Tensor) -> Tensor:
        z = (x - self.mean) * self.scale
        usual = z.clamp(-LINEAR_RANGE, LINEAR_RANGE)
        return usual + symlog(z - usual)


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
