"""n-step returns, as a transform of sampled windows."""

import numpy as np

from rl_train.core.protocols import Columns
from rl_train.core.schedule import Clock, fading
from rl_train.ops.returns import n_step_return

# What `reward` and `discount` stand in for. Every other column is the first step's.
FOLDED = ("terminated", "truncated", "valid")


class NStepReturn:
    """Folds each window into one transition: an n-step `reward`, and the `discount` after it."""

    ignores_obs = True  # it moves observations about, and never looks into them

    def __init__(self, gamma: float, reward_scale: float = 1.0) -> None:
        self.gamma, self.reward_scale = gamma, reward_scale

    def __call__(self, batch: Columns) -> Columns:
        reward, discount, last = n_step_return(
            batch["reward"], batch["terminated"], batch["valid"], self.gamma
        )
        at_last = last, np.arange(len(last))
        folded: Columns = {name: column[0] for name, column in batch.items() if name not in FOLDED}
        return {
            **folded,
            "reward": self.reward_scale * reward,
            "discount": discount,
            "next_obs": batch["next_obs"][at_last],
            "last_row": batch["row"][at_last],
        }


class ShorterWindows:
    """Cuts windows down to one step by the share `end` of the run."""

    ignores_obs = True

    def __init__(self, clock: Clock, end: float) -> None:
        self.clock, self.end = clock, end

    def __call__(self, batch: Columns) -> Columns:
        later = round((len(batch["valid"]) - 1) * fading(self.clock.progress, self.end))
        return {name: column[: 1 + later] for name, column in batch.items()}
