"""From a stored observation to a network's input. Part of the policy, so that it is saved too."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from rl_train.core.protocols import Batch
from rl_train.core.spec import Observations

# A replay's statistics drift slowly, so most batches need not be counted.
OBSERVE_EVERY = 10


class Normaliser(nn.Module):
    """Standardises by the running mean and deviation of all that it has observed."""

    count: Tensor
    mean: Tensor
    variance: Tensor
    scale: Tensor

    def __init__(self, size: int, clip: float, min_std: float) -> None:
        super().__init__()
        self.clip, self.min_std = clip, min_std
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("scale", torch.ones(size))

    @torch.no_grad()
    def observe(self, x: Tensor) -> None:
        x = x.reshape(-1, x.shape[-1])
        mean = x.mean(0)
        variance = (x - mean).square_().mean(0)
        self.count += len(x)
        share = len(x) / self.count
        between = (mean - self.mean).square_() * (1 - share)
        self.variance.lerp_(variance + between, share)
        self.mean.lerp_(mean, share)
        self.scale.copy_(self.variance.sqrt().clamp_(min=self.min_std).reciprocal_())

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) * self.scale).clamp_(-self.clip, self.clip)


class Inputs(nn.Module):
    """Drops the `ignored` entries, then normalises.

    With `goal_offset`, the achieved goal gives way to the desired goal minus the achieved one.
    """

    kept: Tensor

    def __init__(
        self,
        obs: Observations,
        normalise: bool = False,
        clip: float = 10.0,
        min_std: float = 1e-4,
        ignored: Sequence[int] = (),
        goal_offset: bool = False,
    ) -> None:
        super().__init__()
        self.achieved, self.desired = obs.achieved, obs.desired
        self.goal_offset = goal_offset and obs.goal_space is not None
        replaced = range(obs.size)[obs.achieved] if self.goal_offset else range(0)
        kept = sorted(set(range(obs.size)) - set(ignored) - set(replaced))
        self.keeps_all = len(kept) == obs.size
        self.register_buffer("kept", torch.tensor(kept, dtype=torch.int64), persistent=False)
        self.size = len(kept) + len(replaced)
        self.normaliser = Normaliser(self.size, clip, min_std) if normalise else None

    def observe(self, obs: Tensor) -> None:
        if self.normaliser is not None:
            self.normaliser.observe(self._features(obs))

    def forward(self, obs: Tensor) -> Tensor:
        x = self._features(obs)
        return x if self.normaliser is None else self.normaliser.forward(x)

    def observes_at(self, update: int) -> bool:
        return self.normaliser is not None and update % OBSERVE_EVERY == 1

    def of_transitions(self, batch: Batch, update: int) -> tuple[Tensor, Tensor]:
        """The inputs before and after replayed transitions, which now and then are observed."""
        if self.observes_at(update):
            self.observe(torch.cat([batch["obs"], batch["next_obs"]]))
        return self.forward(batch["obs"]), self.forward(batch["next_obs"])

    def _features(self, obs: Tensor) -> Tensor:
        x = obs if self.keeps_all else obs.index_select(-1, self.kept)
        if self.goal_offset:
            x = torch.cat([x, obs[..., self.desired] - obs[..., self.achieved]], -1)
        return x
