"""The value of a state, for a planner that has no critic to ask."""

from collections.abc import Sequence

from torch import Tensor, nn

from rl_train.nets.mlp import Mlp
from rl_train.nets.scaling import Normaliser

MEMBERS = 2
MIN_UNIT = 1e-8


class StateValue(nn.Module):
    """Its network's unit is a typical reward for ever, so that it suits rewards of any size."""

    def __init__(self, size: int, hidden: Sequence[int], gamma: float) -> None:
        super().__init__()
        self.layout = {"size": size, "hidden": list(hidden), "gamma": gamma}
        self.inputs, self.rewards = (Normaliser(n, clip=10.0, min_std=1e-3) for n in (size, 1))
        self.mlp = Mlp([size, *hidden, 1], MEMBERS, norm="layer", output_scale=0.1)
        self.gamma = gamma

    @property
    def unit(self) -> Tensor:
        typical = (self.rewards.mean.square() + self.rewards.variance).sqrt()
        return typical.clamp(min=MIN_UNIT) / (1 - self.gamma)

    def forward(self, obs: Tensor) -> Tensor:
        """The lowest of the members', in the task's own units."""
        return self.unit * self.mlp.forward(self.inputs.forward(obs)).amin(0).squeeze(-1)
