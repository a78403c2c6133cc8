"""Settings of behavioural cloning, with the expert's actions (BC) or without them (BCO)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rl_train.algos.settings import Algo, InputSettings
from rl_train.core.errors import InputError
from rl_train.core.schedule import Clock, Decay, PerStep
from rl_train.core.settings import Count, CountOrZero, Fraction, Positive, UserPath, Widths
from rl_train.demos.settings import Selection

if TYPE_CHECKING:
    from rl_train.algos.cloning import Cloner
    from rl_train.assembly import Assembly
    from rl_train.demos.rows import Demonstrations

ROUND_STEPS = 100


class Cloning(Algo):
    lr: Positive = 2e-3
    batch_size: Count = 128
    hidden: Widths = [128, 128]
    inputs: InputSettings = InputSettings(normalise=True, min_std=0.01)
    demos: Selection = Selection()
    held_out: Fraction = 0.1  # the share of the demonstrations kept for validation

    def gives(self) -> set[str]:
        return {"mirrorable"}

    def cloner(self, run: Assembly, demos: Demonstrations) -> Cloner:
        from rl_train.algos.cloning import Cloner
        from rl_train.nets.stochastic import StochasticActor

        actor = StochasticActor(run.spec, self.input_layout(run), self.hidden, **self.mlp_options())
        run.policy = run.behaviour = self.place(run, actor)
        cloner = Cloner(self, actor, demos)
        run.feed = run.drawn_feed("algo", cloner.draw)
        run.reporters.append(cloner.validate)
        return cloner


class BC(Cloning):
    """Moves no environment, so `steps` counts updates."""

    lr_schedule: Decay = "cosine"

    def attach(self, run: Assembly) -> None:
        from rl_train.data.job import Job

        run.collect(ROUND_STEPS)
        run.collects = False
        cloner = self.cloner(run, self.demos.open(run, {"action"}))
        run.jobs["algo"] = Job(cloner, run.feed, PerStep(1))


@dataclass(frozen=True)
class AfterEachPhase:
    first: int
    period: int
    most_later: int | None
    updates: int

    def total(self, clock: Clock) -> int:
        if clock.steps < self.first:
            return 0
        later = (clock.steps - self.first) // self.period
        return self.updates * (
            1 + (later if self.most_later is None else min(later, self.most_later))
        )


class BCO(Cloning):
    learning_starts: CountOrZero = 2000  # steps of uniform actions before the first fit
    round_steps: Count = 1000  # collected by the policy before each later one
    rounds: CountOrZero | None = None  # how many later fits; None: until the run ends
    inverse_hidden: Widths = [64, 64]
    inverse_updates: Count = 500  # in each fit
    cloning_updates: Count = 500
    exploration: UserPath | None = (
        None  # steps with actions, as demos= takes, for the inverse model
    )

    def needs(self) -> set[str]:
        return {"vectors"}

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.inverse_model import InverseModel
        from rl_train.data.feed import Stage
        from rl_train.data.job import Job
        from rl_train.demos.rows import Demonstrations
        from rl_train.nets.exploration import Exploring, Noise

        if self.learning_starts > run.clock.budget:
            raise InputError("steps is less than algo.learning_starts, so nothing would be cloned.")
        run.collect(ROUND_STEPS, run.replay_capacity)
        cloner = self.cloner(run, self.demos.open(run, {"next_obs"}))
        run.behaviour = Exploring(run.policy, run.spec.action, Noise(self.learning_starts))
        earlier = None
        if self.exploration is not None:
            given = self.exploration, run.spec, Selection(), {"action", "next_obs"}
            earlier = run.keep("exploration", Demonstrations(*given))
        inverse = InverseModel(self, run.store, earlier, run.device)
        cloner.label = inverse.label
        run.feed.add(Stage.RELABEL, inverse.label)
        run.reporters.append(inverse.validate)

        phases = partial(AfterEachPhase, self.learning_starts, self.round_steps, self.rounds)
        feed = run.drawn_feed("inverse", inverse.draw)
        run.jobs["inverse"] = Job(inverse, feed, phases(self.inverse_updates))
        run.jobs["algo"] = Job(cloner, run.feed, phases(self.cloning_updates))
