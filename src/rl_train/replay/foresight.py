"""Foresight goal inference (Zhu et al. 2021): goals that the current policy would reach."""

import numpy as np

from rl_train.core.protocols import Columns
from rl_train.envs.goals.rules import GoalRules
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.config import ForesightConfig
from rl_train.replay.hindsight import Hindsight, add_relabelling
from rl_train.wiring.interfaces import PredictStates
from rl_train.wiring.wiring import Wiring


class Foresight(Hindsight):
    config: ForesightConfig

    def __init__(
        self,
        buffer: ReplayBuffer,
        rules: GoalRules,
        rng: np.random.Generator,
        config: ForesightConfig,
        predict_states: PredictStates,
    ) -> None:
        super().__init__(buffer, rules, rng, config)
        self.predict_states = predict_states

    def __call__(self, batch: Columns) -> Columns:
        goals, steps = self.goals_and_offsets(batch["row"][0], self.buffer)
        # A goal that the transition itself achieved stays, since those carry most of the rewards.
        near = np.flatnonzero((steps > 0) & (steps <= self.config.horizon))
        aimed = batch["next_obs"][0, near]
        aimed[:, self.desired] = goals[near]
        if (predicted := self.predict_states(aimed, steps[near], self.rng)) is not None:
            goals[near] = predicted[:, self.achieved]
        return self.relabel(batch, goals, steps)


def build(config: ForesightConfig, run: Wiring) -> None:
    assert run.task.goals is not None
    buffer, predict_states = run.require(ReplayBuffer), run.require(PredictStates)
    foresight = Foresight(buffer, run.task.goals, run.rng("relabel"), config, predict_states)
    add_relabelling(run, foresight)
