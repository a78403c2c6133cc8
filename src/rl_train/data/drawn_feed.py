"""A feed of rows that do not come from the store, such as demonstrations."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

from rl_train.core.protocols import Batch, Columns
from rl_train.core.state import Stateful
from rl_train.data.feed import Feed
from rl_train.data.store import Store


class DrawnFeed(Feed, Stateful):
    """Yields `[batch]` columns, each batch made by `draw`."""

    saved = ("rng",)

    def __init__(
        self,
        store: Store,
        device: torch.device,
        rng: np.random.Generator,
        draw: Callable[[np.random.Generator], Columns],
    ) -> None:
        super().__init__(store, device)
        self.rng, self.draw = rng, draw

    def batches(self, count: int) -> Iterator[Batch]:
        return (self._prepare(self.draw(self.rng)) for _ in range(count))
