from typing import Self

from pydantic import model_validator

from rl_train.algos.common.on_policy_config import PolicyGradientConfig
from rl_train.core.schedule import Decay
from rl_train.core.settings import (
    Count,
    CountOrZero,
    Horizon,
    NonNegative,
    Positive,
    RoundSteps,
    UpdateRatio,
)


class VTraceConfig(PolicyGradientConfig):
    builder = "rl_train.algos.vtrace.learner:VTraceLearner.build"
    family = "vtrace"

    lr: Positive = 1e-3
    batch_size: Count = 16
    """Sequences in a gradient step."""
    n_step: Horizon = 16
    """The length of each sequence."""
    round_steps: RoundSteps = 64
    """Steps, over all environments, between bursts of updates."""
    learning_starts: CountOrZero = 0
    """Steps before the first update."""
    updates_per_step: UpdateRatio = 1 / 32
    """Gradient steps for each environment step."""
    critic_warmup: CountOrZero = 0
    """Updates at the start that train the critic alone."""
    policy_delay: Count = 1
    """Critic updates for each actor update."""
    entropy_weight: NonNegative = 0.01
    kl_weight: NonNegative = 0.0
    """Of the KL divergence from the policy that acted (Rolnick et al. 2019)."""
    lr_schedule: Decay = "linear"
    rho_clip: Positive = 1.0
    """The max importance weight of a TD error: rho-bar in the paper."""
    c_clip: Positive = 1.0
    """The max importance weight in the trace: c-bar in the paper."""
    normalise_advantage: bool = True
    """Divide the advantages of each batch by their root mean square."""
    reward_scale: Positive = 0.1
    """Multiplies the rewards that the learner sees."""

    @model_validator(mode="after")
    def _is_feed_forward(self) -> Self:
        if self.recurrent:
            raise ValueError("vtrace does not take algo.recurrent; a2c, ppo and vmpo do")
        return self

    def gives(self) -> set[str]:
        return super().gives() | {"replay"}
