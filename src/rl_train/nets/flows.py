"""Normalising flows: densities that can be evaluated exactly."""

from collections.abc import Sequence

import zuko
from torch import Tensor, nn


class Flow(nn.Module):
    """Affine couplings over a standard normal (RealNVP), given a context if it has one."""

    def __init__(self, size: int, context: int, couplings: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.size = size
        self.flow = zuko.flows.NICE(size, context, couplings, hidden_features=list(hidden))

    def log_density(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        return self.flow(context).log_prob(x)
