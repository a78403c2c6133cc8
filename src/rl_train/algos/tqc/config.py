from typing import Annotated, Literal, Self

from pydantic import model_validator

from rl_train.algos.sac.config import SACConfig
from rl_train.core.limits import Limit, Product
from rl_train.core.settings import Count, CountOrZero


class TQCConfig(SACConfig):
    builder = "rl_train.algos.tqc.learner:TQCLearner.build"
    family = "tqc"
    products = (
        Product(
            "quantile pairs in a batch",
            2 * 10**9,
            "algo.quantiles algo.quantiles algo.critics algo.critics algo.batch_size",
        ),
    )

    quantiles: Annotated[Count, Limit(10_000)] = 25
    """Of each critic."""
    dropped: CountOrZero = 2
    """For each critic, how many of the largest pooled target quantiles are left out."""
    actor_critics: Literal["min", "mean"] = "mean"
    target_critics: None = None
    """All of them: the truncation takes the place of a minimum."""

    @model_validator(mode="after")
    def _keeps_a_quantile(self) -> Self:
        if self.dropped >= self.quantiles:
            raise ValueError("dropped must be less than quantiles")
        return self
