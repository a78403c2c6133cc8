"""Where a model rollout ends: by a classifier of its next state, or by the task's own rule."""

from collections.abc import Sequence

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn
from torch.nn import functional

from rl_train.core.errors import RunError, describe
from rl_train.core.protocols import Array
from rl_train.envs.task import Task
from rl_train.nets.mlp import Mlp

HOOK = "terminates_at"
NEVER = -30.0  # log-odds
MAX_DISAGREEMENT = 0.1  # of the endings. Stored observations are rounded to 32 bits


class EndingClassifier(nn.Module):
    """Trained on balanced classes, since few steps end an episode.

    The classes' true odds are added back, or an ending that no state explains would get a half.
    """

    log_odds: Tensor

    def __init__(self, state: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.mlp = Mlp([state, *hidden, 1])
        self.register_buffer("log_odds", torch.tensor(NEVER))

    def forward(self, x: Tensor) -> Tensor:
        """The chance of an ending, from normalised next states."""
        logit = self.balanced_logit(x) * (self.log_odds.abs() < -NEVER)
        return (logit + self.log_odds).sigmoid()

    def balanced_logit(self, x: Tensor) -> Tensor:
        return self.mlp.forward(x).squeeze(-1)

    def observe(self, ended: Tensor) -> bool:
        """Returns whether there are two classes to tell apart."""
        self.log_odds.copy_(ended.float().mean().logit().clamp(NEVER, -NEVER))
        return bool(ended.any() and not ended.all())

    def loss(self, x: Tensor, ended: Tensor) -> Tensor:
        """Of `balanced_rows`."""
        return functional.binary_cross_entropy_with_logits(self.balanced_logit(x), ended.float())


def balanced_rows(ended: Tensor, count: int) -> Tensor:
    classes = (mask.nonzero()[:, 0] for mask in (ended, ~ended))
    return torch.cat([rows[torch.randint(len(rows), (-(-count // 2),))] for rows in classes])


class TaskEnding:
    """The environment's `terminates_at(observations)`, asked about flat rows."""

    def __init__(self, task: Task) -> None:
        self.rule, self.obs = task.spare.env.get_wrapper_attr(HOOK), task.spec.obs

    @classmethod
    def of(cls, task: Task) -> "TaskEnding | None":
        return cls(task) if task.spare.env.has_wrapper_attr(HOOK) else None

    def __call__(self, obs: Tensor) -> Tensor:
        try:
            ended = np.asarray(self.rule(self._native(obs.cpu().numpy())), bool).reshape(len(obs))
        except Exception as error:
            raise RunError(
                f"{HOOK} must give a boolean for each of a batch of observations: {describe(error)}"
            ) from error
        return torch.from_numpy(ended).to(obs.device)

    def check(self, next_obs: Tensor, ended: Tensor) -> None:
        said = self(next_obs)
        wrong, either = int((said != ended).sum()), int((said | ended).sum())
        if wrong > max(MAX_DISAGREEMENT * either, 1):
            raise RunError(
                f"The environment's {HOOK} differs from its step's `terminated` in {wrong} of the "
                f"{either} transitions that either of them ends. Mend it, or remove it, and the "
                "model learns the endings."
            )

    def _native(self, rows: Array) -> Array | dict[str, Array]:
        entries = {
            key: rows[:, where].reshape(len(rows), *part.shape)
            if isinstance(part := self.obs.parts[key], spaces.Box)
            else rows[:, where]
            for key, where in self.obs.keys.items()
        }
        return entries if isinstance(self.obs.space, spaces.Dict) else entries.popitem()[1]
