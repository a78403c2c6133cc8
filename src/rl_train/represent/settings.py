"""Settings of the `represent` group."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from rl_train.core.errors import InputError
from rl_train.core.settings import Count, CountOrZero, Fraction, NonNegative, Part, Positive

if TYPE_CHECKING:
    from rl_train.assembly import Assembly
    from rl_train.represent.auxiliary import Auxiliary


class Represent(Part):
    weight: Positive = 1.0  # beside the learner's own loss
    batch_size: Count = 64

    @property
    def window(self) -> int:
        """Successive steps that the loss looks at."""
        return 1

    def needs(self) -> set[str]:
        return {"encoder"}

    def gives(self) -> set[str]:
        return {"encoded"}

    def attach(self, run: Assembly) -> None:
        owner = run.encoder_owner
        assert owner is not None
        if owner.inputs.frozen:
            raise InputError(
                f"represent={self.name} trains the encoder: unset algo.encoder.frozen."
            )
        feed = run.side_feed("represent", self.batch_size, self.window)
        auxiliary = run.keep("represent", self.loss_class()(self, owner, feed))
        owner.optimiser.adopt(auxiliary.heads.parameters())
        owner.optimiser.auxiliaries.append(auxiliary)
        run.reporters.append(auxiliary.report)

    def loss_class(self) -> type[Auxiliary]:
        raise NotImplementedError


class Vae(Represent):
    offset: CountOrZero = 0  # decode the frame this many steps on, given the actions between
    code: Count = 32
    kl_weight: NonNegative = 0.1  # at 1, tiny sprites are not worth encoding

    @property
    def window(self) -> int:
        return max(self.offset, 1)

    def needs(self) -> set[str]:
        return super().needs() | {"images"}

    def loss_class(self) -> type[Auxiliary]:
        from rl_train.represent.vae import VaeLoss

        return VaeLoss


class Predictive(Represent):
    steps: Count = 5
    width: Count = 100
    # What is predicted at each step, with its weight.
    decoders: dict[Literal["reward", "obs", "cost"], NonNegative] = {
        "reward": 1.0,
        "obs": 0.0,
        "cost": 0.0,
    }

    @property
    def window(self) -> int:
        return self.steps

    def needs(self) -> set[str]:
        return super().needs() | ({"cost"} if self.decoders.get("cost") else set())

    def loss_class(self) -> type[Auxiliary]:
        from rl_train.represent.predictive import PredictiveLoss

        if not any(self.decoders.values()):
            raise InputError("represent=predictive needs a weight above 0 in represent.decoders.")
        return PredictiveLoss


class Spr(Represent):
    weight: Positive = 5.0
    batch_size: Count = 32
    steps: Count = 5
    width: Count = 128
    tau: Fraction = 0.01  # of the target encoder; 1 suits augmented images
    intensity: NonNegative = 0.05  # the deviation of a random factor on each image

    @property
    def window(self) -> int:
        return self.steps

    def loss_class(self) -> type[Auxiliary]:
        from rl_train.represent.spr import SelfPredictionLoss

        return SelfPredictionLoss


class Similarity(Represent):
    weight: Positive = 0.1
    noise: NonNegative = 0.1  # Gaussian, on each pixel, as a share of the brightest
    shift: CountOrZero = 0

    def needs(self) -> set[str]:
        return super().needs() | {"images", "judge"}

    def loss_class(self) -> type[Auxiliary]:
        from rl_train.represent.similarity import SimilarityLoss

        return SimilarityLoss
