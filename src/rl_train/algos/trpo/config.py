from typing import Annotated, Self

from pydantic import model_validator

from rl_train.algos.common.on_policy_config import OnPolicyConfig
from rl_train.core.limits import Limit
from rl_train.core.settings import Count, Fraction, NonNegative, Positive


class TRPOConfig(OnPolicyConfig):
    builder = "rl_train.algos.trpo.learner:TRPOLearner.build"
    family = "trpo"

    lr: Positive = 1e-3
    """The critic's learning rate."""
    batch_size: Count = 128
    """Samples in each of the critic's gradient steps."""
    epochs: Annotated[Count, Limit(10_000)] = 10
    """The critic's passes over each rollout."""
    max_kl: Positive = 0.01
    """The max mean KL divergence of a policy step."""
    damping: NonNegative = 0.1
    """Added to the diagonal of the Fisher matrix."""
    cg_steps: Annotated[Count, Limit(10_000)] = 15
    """Iterations of conjugate gradients."""
    backtracks: Annotated[Count, Limit(1_024)] = 10
    """The max number of tries in the line search."""
    backtrack_ratio: Fraction = 0.8
    """By which each try shrinks the step."""

    @model_validator(mode="after")
    def _own_trust_region(self) -> Self:
        if self.recurrent or self.trust_region:
            raise ValueError(
                "trpo takes neither algo.recurrent nor algo.trust_region; a2c, ppo and vmpo do"
            )
        if self.actor.dropout or self.actor.norm.startswith("batch"):
            raise ValueError(
                "trpo's line search needs a fixed policy, without algo.actor.dropout or "
                "algo.actor.norm=batch"
            )
        return self
