"""DQN (Mnih et al. 2015), and SARSA, which bootstraps from the action that was really taken."""

import numpy as np
import torch
from torch import Tensor

from rl_train.algos.q_learning import QLearner
from rl_train.algos.value_settings import DQN
from rl_train.core.protocols import Batch, Columns
from rl_train.data.store import Store
from rl_train.ops.value_losses import huber


class DQNLearner(QLearner):
    settings: DQN

    def losses(self, taken: Tensor, following: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        error = taken[:, 0] - torch.addcmul(batch["reward"], batch["discount"], following[:, 0])
        threshold = self.settings.huber
        return huber(error, threshold), error.detach().abs().clamp(0, threshold)


class NextAction:
    """Adds the action that followed each transition; -1 where none did."""

    is_blind = True

    def __init__(self, store: Store) -> None:
        self.store = store

    def __call__(self, batch: Columns) -> Columns:
        store, last = self.store, batch["last_row"]
        followed = store.steps_after(last)[:, None] > 0
        return {
            **batch,
            "next_action": np.where(followed, store["action"][store.later(last, 1)], -1),
        }
