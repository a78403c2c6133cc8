from typing import Annotated, Self

from pydantic import model_validator

from rl_train.algos.bc.config import CloningConfig
from rl_train.core.limits import Limit, network_limits
from rl_train.core.settings import Count, CountOrZero, RoundSteps, UserPath, Widths


class BCOConfig(CloningConfig):
    builder = "rl_train.algos.bco.learner:BCOLearner.build"
    family = "bco"
    products = network_limits("algo.inverse_hidden", "", "algo.batch_size")

    learning_starts: CountOrZero = 2000
    """Steps of uniform actions before the first fit."""
    round_steps: RoundSteps = 1000
    """Steps that the policy collects before each later fit."""
    rounds: CountOrZero | None = None
    """The number of later fits. null: until the run ends."""
    inverse_hidden: Widths = [64, 64]
    """Widths of the inverse model's hidden layers."""
    inverse_updates: Annotated[CountOrZero, Limit(10**7)] = 500
    """The inverse model's gradient steps in each fit. 0 leaves a loaded one as it is."""
    inverse_model: UserPath | None = None
    """The folder of an earlier BCO run on this task, whose inverse model to start from."""
    cloning_updates: Annotated[Count, Limit(10**7)] = 500
    """The policy's gradient steps in each fit."""
    exploration: UserPath | None = None
    """More transitions with actions for the inverse model, in a form that `demos=` takes."""

    @model_validator(mode="after")
    def _has_an_inverse_model(self) -> Self:
        if not self.inverse_updates and self.inverse_model is None:
            raise ValueError("inverse_updates=0 needs an inverse_model to load")
        return self

    def needs(self) -> set[str]:
        return {"vectors"}
