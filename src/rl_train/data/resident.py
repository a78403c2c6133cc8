"""A copy of the store's observations on a GPU, so that a batch crosses to it as row numbers."""

import numpy as np
import torch
from torch import Tensor

from rl_train.core.protocols import Array, Columns
from rl_train.data.packing import NewestFrame
from rl_train.data.store import Store

# Of the device's free memory. A larger replay stays on the host.
MOST_MEMORY_SHARE = 0.5


class ResidentObservations:
    """A table of the store's rows, followed by its true last observations."""

    def __init__(self, store: Store, device: torch.device) -> None:
        self.store = store
        self.table = torch.from_numpy(store["obs"][:0]).to(device)
        self.copied_until = 0

    @staticmethod
    def fits(store: Store, device: torch.device) -> bool:
        if device.type != "cuda" or isinstance(store.packing, NewestFrame):
            return False
        return store["obs"].nbytes < MOST_MEMORY_SHARE * torch.cuda.mem_get_info(device)[0]

    def places(self, rows: Array) -> Columns:
        """Where in the table `obs` and `next_obs` are."""
        store = self.store
        final = store["final"][rows]
        following = np.where(final > 0, store.size + final, store.later(rows, 1))
        return {"obs": rows, "next_obs": following}

    def look_up(self, places: Tensor) -> Tensor:
        self._catch_up()
        return self.table[places]

    def _catch_up(self) -> None:
        store = self.store
        if self.copied_until == store.now:
            return
        if (missing := store.size + len(store.finals) - len(self.table)) > 0:
            self.table = torch.cat([self.table, self.table.new_empty(missing, self.table.shape[1])])
        # From the step before, whose episode a resumed run may have ended since.
        oldest = max(self.copied_until - 1, store.now + 1 - store.slots, 0)
        rows = np.arange(oldest * store.envs, (store.now + 1) * store.envs) % store.size
        finals = np.unique(store["final"][rows]).astype(np.int64)
        values = np.concatenate([store["obs"][rows], store.finals[finals]])
        places = torch.from_numpy(np.concatenate([rows, store.size + finals]))
        self.table[places.to(self.table.device)] = torch.from_numpy(values).to(self.table.device)
        self.copied_until = store.now
