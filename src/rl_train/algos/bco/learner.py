"""BCO clones the actions that an inverse model infers (Torabi et al. 2018, algorithm 1)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from rl_train.algos.bc.learner import ROUND_STEPS, BCLearner
from rl_train.algos.bco.inverse_model import InverseModel
from rl_train.core.errors import InputError
from rl_train.core.noise import Noise
from rl_train.core.schedule import Clock
from rl_train.demos.build import open_demos
from rl_train.demos.config import DemosConfig
from rl_train.demos.dataset import Demonstrations
from rl_train.nets.exploration import Exploring
from rl_train.replay.build import add_buffer, sampled_loader
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring


@dataclass(frozen=True)
class AfterEachPhase:
    first: int
    period: int
    max_later: int | None
    updates: int

    def total(self, clock: Clock) -> int:
        if clock.steps < self.first:
            return 0
        later = (clock.steps - self.first) // self.period
        return self.updates * (
            1 + (later if self.max_later is None else min(later, self.max_later))
        )


class BCOLearner(BCLearner):
    @classmethod
    def build(cls, config: Any, run: Wiring) -> None:
        if config.learning_starts > run.clock.budget:
            raise InputError("steps is less than algo.learning_starts, so nothing would be cloned.")
        buffer = add_buffer(run, ROUND_STEPS, run.replay_capacity)
        cloning = cls.join(config, run, partial(open_demos, config.demos, run, {"next_obs"}))
        run.behaviour = Exploring(run.policy, run.spec, Noise(config.learning_starts))
        earlier = None
        if config.exploration is not None:
            given = config.exploration, run.spec, DemosConfig(), {"action", "next_obs"}
            earlier = run.keep("exploration", Demonstrations(*given, run.task))
        inverse, demos = InverseModel(config, buffer, earlier, run.device), run.require(BatchLoader)
        if config.inverse_model is not None:
            inverse.load(config.inverse_model)
        cloning.label = inverse.label
        demos.add(Stage.RELABEL, inverse.label)
        run.hooks.reporters.append(inverse.validate)

        phases = partial(AfterEachPhase, config.learning_starts, config.round_steps, config.rounds)
        transitions = sampled_loader(run, "inverse", inverse.draw)
        run.trainers["inverse"] = Trainer(inverse, transitions, phases(config.inverse_updates))
        run.trainers[MAIN] = Trainer(cloning, demos, phases(config.cloning_updates))
