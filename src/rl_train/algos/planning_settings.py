"""Settings of the methods that act by planning: PETS and MuZero."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from rl_train.algos.settings import Algo, Exploration, InputSettings
from rl_train.core.schedule import PerStep
from rl_train.core.settings import Count, CountOrZero, Fraction, NonNegative, Part, Positive, Widths

if TYPE_CHECKING:
    from rl_train.assembly import Assembly


class Pets(Part):
    """Has no networks of its own: the `model` and `planner` groups do its work."""

    # conf/algo/pets.yaml hands these three to the model.
    lr: Positive = 2e-3
    batch_size: Count = 128
    hidden: Widths = [128, 128]
    gamma: Fraction = 1.0
    learning_starts: CountOrZero = 400
    round_steps: Count = 50
    explore: Exploration = Exploration(sigma=0.1)

    def needs(self) -> set[str]:
        return {"continuous", "bounded", "vectors", "planner"}

    def gives(self) -> set[str]:
        return {"control"}

    def attach(self, run: Assembly) -> None:
        from rl_train.nets.control import Control

        run.collect(self.round_steps, run.replay_capacity)
        run.control = Control(
            self.gamma, self.explore.noise(self.learning_starts, run.clock.budget)
        )


class MuZero(Algo):
    lr: Positive = 2e-3
    gamma: Fraction = 0.99
    batch_size: Count = 128
    hidden: Widths = [64]
    max_grad_norm: Positive | None = 5.0
    inputs: InputSettings = InputSettings(normalise=True)
    state_size: Count = 32
    learning_starts: CountOrZero = 500
    updates_per_step: Positive = 0.125
    round_steps: Count = 64
    unroll: Count = 5
    n_step: Count = 10
    simulations: Count = 16
    candidates: Annotated[int, Field(ge=2)] = 6  # continuous actions drawn at each node
    reanalyse: NonNegative = 4.0  # stored steps searched again, for each new one
    value_limit: Positive = 300.0  # of the support of values and rewards
    value_weight: NonNegative = 1.0
    entropy_weight: NonNegative = 0.01

    def needs(self) -> set[str]:
        return {"searchable"}

    def gives(self) -> set[str]:
        return {"replay", "learner", "encoder"}

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.muzero import MuZeroLearner, Reanalysis, UnrollTargets
        from rl_train.data.feed import Stage
        from rl_train.data.job import Job
        from rl_train.nets.inputs import EncoderOwner
        from rl_train.nets.muzero import MuZeroPolicy

        shape = self.model_dump(
            include={"state_size", "simulations", "candidates", "value_limit", "gamma"}
        )
        policy = MuZeroPolicy(
            run.spec, self.input_layout(run), self.hidden, self.activation, **shape
        )
        run.policy = run.behaviour = self.place(run, policy)
        run.collect(self.round_steps, run.replay_capacity)
        if self.reanalyse:
            rows, again = 4 * self.batch_size, Reanalysis(policy, run.rng("reanalysis"))
            schedule = PerStep(self.reanalyse / rows, self.learning_starts)
            run.jobs["reanalysis"] = Job(again, run.side_feed("reanalysis", rows), schedule)
        feed = run.replay(self.batch_size, self.unroll + self.n_step + 1)
        feed.add(Stage.FOLD, UnrollTargets(self.unroll, self.n_step, self.gamma))
        schedule = PerStep(self.updates_per_step, self.learning_starts)
        learner = MuZeroLearner(self, policy)
        run.jobs["algo"] = Job(learner, feed, schedule)
        run.encoder_owner = EncoderOwner(policy.inputs, learner.optimiser)
