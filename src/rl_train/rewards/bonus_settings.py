"""Settings of the `bonus` group."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from rl_train.core.schedule import Decay, PerStep
from rl_train.core.settings import Count, Fraction, NonNegative, Part, Positive

if TYPE_CHECKING:
    from rl_train.assembly import Assembly
    from rl_train.rewards.bonus import Curiosity


class Bonus(Part):
    weight: NonNegative = 1.0  # of the bonus, once its discounted sum has unit deviation
    schedule: Decay = "constant"  # of the weight
    lr: Positive = 1e-3
    batch_size: Count = 128
    updates_per_step: Positive = 0.02
    features: Count = 32
    width: Count = 64  # of the hidden layers
    peak: Positive = 255.0  # the pixel value that becomes 1

    def needs(self) -> set[str]:
        return {"learner"}

    def gives(self) -> set[str]:
        return {"curious"}

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import Stage
        from rl_train.data.job import Job

        curiosity = self.make(run)
        feed = run.side_feed("bonus", self.batch_size)
        # After the main job, so that a rollout is paid for before it has become familiar.
        run.jobs["bonus"] = Job(curiosity, feed, PerStep(self.updates_per_step))
        run.listeners.append(curiosity.observe)
        run.feed.add(Stage.BONUS, curiosity.add_bonus)

    def make(self, run: Assembly) -> Curiosity:
        raise NotImplementedError


class Rnd(Bonus):
    def make(self, run: Assembly) -> Curiosity:
        from rl_train.rewards.rnd import Distillation

        return Distillation(self, run.store, run.clock, run.device)


class Icm(Bonus):
    inverse_weight: Fraction = 0.8  # the forward model's is 1 minus this

    def make(self, run: Assembly) -> Curiosity:
        from rl_train.rewards.forward_models import PredictionError

        return PredictionError(self, run.store, run.clock, run.device)


class Disagreement(Icm):
    members: Annotated[int, Field(ge=2)] = 5
    encoder: Literal["fixed", "learned"] = "fixed"  # learned: by an inverse model
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2  # of each member's squared errors

    def make(self, run: Assembly) -> Curiosity:
        from rl_train.rewards.forward_models import EnsembleSpread

        return EnsembleSpread(self, run.store, run.clock, run.device)
