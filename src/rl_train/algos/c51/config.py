from typing import Annotated, Self

from pydantic import Field, model_validator

from rl_train.algos.common.q_learning_config import QLearningConfig
from rl_train.core.limits import Limit, activations
from rl_train.core.settings import Positive


class C51Config(QLearningConfig):
    builder = "rl_train.algos.c51.learner:C51Learner.build"
    family = "c51"
    products = (activations("algo.atoms algo.batch_size"),)

    optimiser_eps: Positive = 1e-4
    atoms: Annotated[int, Field(ge=2), Limit(10_000)] = 51
    """Points in the support of the return distribution."""
    v_min: float | None = None
    """The lowest return in the support. null: lowered from 0 as far as the targets reach."""
    v_max: float | None = None
    """The highest return in the support. null: raised from 0 as far as the targets reach."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.v_min is not None and self.v_max is not None and self.v_min >= self.v_max:
            raise ValueError("v_min must be below v_max")
        return self
