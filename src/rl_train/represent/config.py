"""Settings of the `represent` group: auxiliary losses."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from rl_train.core.limits import Limit, activations
from rl_train.core.settings import (
    BatchSize,
    Count,
    CountOrZero,
    Fraction,
    NonNegative,
    Part,
    Positive,
    Width,
)


class AuxiliaryConfig(Part):
    products = (activations("represent.width represent.steps algo.batch_size"),)

    weight: Positive = 1.0
    """Of the auxiliary loss, beside the learner's own."""
    batch_size: BatchSize = 64
    """Sequences in each of its batches."""

    @property
    def window(self) -> int:
        """Successive steps that the loss looks at."""
        return 1

    def needs(self) -> set[str]:
        return {"encoder"}

    def gives(self) -> set[str]:
        return {"encoded"}


class VaeConfig(AuxiliaryConfig):
    builder = "rl_train.represent.vae:VaeLoss.build"

    offset: Annotated[CountOrZero, Limit(1_024)] = 0
    """Decode the frame this many steps on, given the actions between."""
    code: Width = 32
    """The size of the latent variable."""
    kl_weight: NonNegative = 0.1
    """Of the KL term. At 1, tiny sprites are not worth encoding."""

    @property
    def window(self) -> int:
        return max(self.offset, 1)

    def needs(self) -> set[str]:
        return super().needs() | {"images"}


class PredictiveConfig(AuxiliaryConfig):
    builder = "rl_train.represent.predictive:PredictiveLoss.build"

    steps: Annotated[Count, Limit(1_024)] = 5
    """Steps predicted ahead."""
    width: Width = 100
    """Of the recurrent state and the decoders."""
    decoders: dict[Literal["reward", "obs", "cost"], NonNegative] = {
        "reward": 1.0,
        "obs": 0.0,
        "cost": 0.0,
    }
    """What is predicted at each step, with its weight."""

    @model_validator(mode="after")
    def _predicts_something(self) -> Self:
        if not any(self.decoders.values()):
            raise ValueError("represent.decoders needs a weight above 0")
        return self

    @property
    def window(self) -> int:
        return self.steps

    def needs(self) -> set[str]:
        return super().needs() | ({"cost"} if self.decoders.get("cost") else set())


class SprConfig(AuxiliaryConfig):
    builder = "rl_train.represent.spr:SelfPredictionLoss.build"

    weight: Positive = 5.0
    batch_size: Count = 32
    steps: Annotated[Count, Limit(1_024)] = 5
    """Steps predicted ahead."""
    width: Width = 128
    """Of the transition model and the projection."""
    tau: Fraction = 0.01
    """The Polyak rate of the target encoder. 1 suits augmented images."""
    intensity: NonNegative = 0.05
    """The standard deviation of a random factor on each image."""

    @property
    def window(self) -> int:
        return self.steps


class SimilarityConfig(AuxiliaryConfig):
    builder = "rl_train.represent.similarity:SimilarityLoss.build"

    weight: Positive = 0.1
    noise: NonNegative = 0.1
    """The standard deviation of Gaussian noise on each pixel, as a share of the brightest."""
    shift: Annotated[CountOrZero, Limit(1_024)] = 0
    """The max random shift of the augmented view, in pixels."""

    def needs(self) -> set[str]:
        return super().needs() | {"images", "policy_and_value"}
