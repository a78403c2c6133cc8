"""A loss with a feed of its own, which the encoder's optimiser adds to each of its steps."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn

from rl_train.core.protocols import Batch, Report
from rl_train.core.state import Stateful
from rl_train.data.feed import ReplayFeed
from rl_train.nets.inputs import EncoderOwner
from rl_train.represent.settings import Represent


class Auxiliary(Stateful):
    saved: ClassVar[Sequence[str]] = ("heads", "metrics")

    def __init__(self, settings: Represent, owner: EncoderOwner, feed: ReplayFeed) -> None:
        self.settings, self.owner, self.inputs, self.feed = settings, owner, owner.inputs, feed
        self.spec = feed.store.spec
        self.heads = nn.ModuleList(self.networks()).to(feed.device)
        self.metrics: dict[str, float] = {}

    def networks(self) -> list[nn.Module]:
        """Those that only this loss uses."""
        return []

    def terms(self, windows: Batch) -> dict[str, Tensor]:
        """`loss`, and whatever else is worth logging."""
        raise NotImplementedError

    def __call__(self) -> Tensor:
        terms = self.terms(next(self.feed.batches(1)))
        self.metrics = {name: float(value.detach()) for name, value in terms.items()}
        return self.settings.weight * terms["loss"]

    def report(self) -> Report:
        return {f"train/represent/{name}": value for name, value in self.metrics.items()}


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)
