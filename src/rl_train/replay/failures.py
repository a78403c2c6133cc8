"""Failures as absorbing states (Kostrikov et al. 2019), so that crashing escapes no costs."""

import numpy as np

from rl_train.core.protocols import Columns
from rl_train.envs.goals.rules import GoalRules


class AbsorbingFailures:
    """An episode that terminates away from its goal pays that place's negative reward for ever."""

    def __init__(self, rules: GoalRules, gamma: float) -> None:
        self.rules, self.steps_left = rules, gamma / (1 - gamma)

    def __call__(self, batch: Columns) -> Columns:
        if not (ended := batch["terminated"]).any():
            return batch
        obs, infos = self.rules.obs, batch["info"][ended] if "info" in batch else None
        goals = batch["next_obs"][ended][:, obs.achieved], batch["obs"][ended][:, obs.desired]
        failed = ~(self.rules.reached(*goals, infos) | self.rules.terminated(*goals, infos))
        reward = batch["reward"].copy()
        reward[ended] += failed * self.steps_left * np.minimum(self.rules.reward(*goals, infos), 0)
        return {**batch, "reward": reward}
