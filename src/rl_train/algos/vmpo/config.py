from typing import Annotated, Self

from pydantic import model_validator

from rl_train.algos.common.on_policy_config import OnPolicyConfig
from rl_train.core.limits import Limit
from rl_train.core.settings import Count, Fraction, NonNegative, Positive


class VMPOConfig(OnPolicyConfig):
    builder = "rl_train.algos.vmpo.learner:VMPOLearner.build"
    family = "vmpo"

    lr: Positive = 1e-3
    rollout: Count = 512
    batch_size: Count = 512
    epochs: Annotated[Count, Limit(10_000)] = 8
    """Passes over each rollout."""
    value_weight: NonNegative = 1.0
    max_grad_norm: Positive | None = 10.0
    std_from_state: bool = True
    log_std: float = 0.0
    normalise_advantage: bool = False  # PopArt and the temperature set the scale
    normalise_reward: bool = False
    multiplier_lr: Positive = 1e-2
    """The learning rate of the temperature and the Lagrange multipliers."""
    temperature_bound: Positive = 0.1
    """The KL bound of the E-step: epsilon_eta in the paper."""
    kl_bound: Positive = 0.01
    """The KL bound of the M-step, for categorical and Beta policies."""
    mean_bound: Positive = 0.0075
    """The KL bound on a Gaussian policy's mean."""
    spread_bound: Positive = 1e-3
    """The KL bound on a Gaussian policy's standard deviation."""
    popart_rate: Fraction = 0.1
    """The step size of PopArt's statistics, for each rollout. 0 turns PopArt off."""

    @model_validator(mode="after")
    def _popart_has_an_mlp(self) -> Self:
        if self.popart_rate and self.critic.module:
            raise ValueError("algo.critic.module needs algo.popart_rate=0")
        return self
