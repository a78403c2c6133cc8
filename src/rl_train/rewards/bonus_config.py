"""Settings of the `bonus` group: intrinsic rewards."""

from typing import Annotated, Literal

from pydantic import Field

from rl_train.core.limits import MAX_WEIGHTS, Limit, Product, activations
from rl_train.core.schedule import Decay
from rl_train.core.settings import (
    BatchSize,
    Fraction,
    NonNegative,
    Part,
    Positive,
    UpdateRatio,
    Width,
)


class AutoBonusConfig(Part):
    """Leaves any intrinsic reward to the other parts."""

    def gives(self) -> set[str]:
        return {"any_bonus"}

    def resolve(self, traits: set[str]) -> Part:
        return self if {"transitions", "box_goals"} <= traits else Part(name="none")


class CuriosityConfig(Part):
    products = (
        Product("weights", MAX_WEIGHTS, "bonus.width bonus.width bonus.members"),
        activations("bonus.width bonus.members bonus.batch_size"),
    )

    weight: NonNegative = 1.0
    """Of the intrinsic reward, once its discounted sum has unit standard deviation."""
    schedule: Decay = "constant"
    """How that weight decays over the run."""
    lr: Positive = 1e-3
    """The learning rate of the bonus's networks."""
    batch_size: BatchSize = 128
    """Transitions in each of their updates."""
    updates_per_step: UpdateRatio = 0.02
    """Their updates for each environment step."""
    features: Width = 32
    """The size of the features that they predict."""
    width: Width = 64
    """Of their hidden layers."""
    peak: Positive = 255.0
    """The pixel value that becomes 1."""

    def needs(self) -> set[str]:
        return {"learner"}

    def gives(self) -> set[str]:
        return {"intrinsic_reward"}


class RndConfig(CuriosityConfig):
    builder = "rl_train.rewards.rnd:Rnd.build"

    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The random share of each batch that trains the predictor. Less keeps states novel longer."""


class IcmConfig(CuriosityConfig):
    builder = "rl_train.rewards.forward_models:Icm.build"

    inverse_weight: Fraction = 0.8
    """Of the inverse model's loss. The forward model's is 1 minus this."""


class DisagreementConfig(IcmConfig):
    builder = "rl_train.rewards.forward_models:Disagreement.build"

    members: Annotated[int, Field(ge=2), Limit(1_024)] = 5
    """Forward models in the ensemble."""
    encoder: Literal["fixed", "learned"] = "fixed"
    """Random features, or features learned by an inverse model."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.2
    """On each member's squared errors, so that members see different data."""
