"""Foresight goal inference (Zhu et al. 2021): goals that today's policy would go on to reach."""

from collections.abc import Callable

import numpy as np

from rl_train.core.protocols import Array, Columns
from rl_train.data.store import Store
from rl_train.envs.goal_rules import GoalRules
from rl_train.replay.hindsight import Hindsight
from rl_train.replay.settings import Foresight


class ForeseenGoals(Hindsight):
    settings: Foresight

    def __init__(
        self,
        store: Store,
        rules: GoalRules,
        rng: np.random.Generator,
        settings: Foresight,
        foresee: Callable[[Array, Array, np.random.Generator], Array | None],
    ) -> None:
        super().__init__(store, rules, rng, settings)
        self.foresee = foresee

    def __call__(self, batch: Columns) -> Columns:
        goals = self.achieved_goals(batch)
        steps = self.rng.integers(self.store.steps_after(batch["row"][0]) + 1) + 1
        near = np.flatnonzero(steps <= self.settings.horizon)
        aimed = batch["next_obs"][0, near]
        aimed[:, self.desired] = goals[near]
        if (foreseen := self.foresee(aimed, steps[near], self.rng)) is not None:
            goals[near] = foreseen[:, self.achieved]
        return self.relabel(batch, goals)
