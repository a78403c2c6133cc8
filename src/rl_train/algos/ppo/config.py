from typing import Annotated, Literal, Self

from pydantic import model_validator

from rl_train.algos.common.on_policy_config import OnPolicyConfig
from rl_train.core.limits import Limit
from rl_train.core.schedule import Decay
from rl_train.core.settings import Count, NonNegative, Positive


class PPOConfig(OnPolicyConfig):
    builder = "rl_train.algos.ppo.learner:PPOLearner.build"
    family = "ppo"

    batch_size: Count = 128
    lr_schedule: Decay | Literal["adaptive"] = "constant"  # type: ignore[assignment]
    """How the learning rate decays over the run. adaptive: it follows the KL divergence."""
    target_kl: Positive | None = None
    """Of a minibatch from the collecting policy, for `lr_schedule=adaptive`. null: 0.01."""
    epochs: Annotated[Count, Limit(10_000)] = 10
    """Passes over each rollout."""
    clip: Positive = 0.2
    """The epsilon of the clipped surrogate objective."""
    clip_schedule: Decay = "constant"
    """How `clip` decays over the run."""
    value_clip: Positive | None = None
    """Clip the change in a value to this. null: no clipping."""
    ratio_cap: Positive = 1000.0
    """The max probability ratio, which guards against overflow."""
    smoothness: NonNegative = 0.0
    """The weight of the mean squared change in the greedy action from one step to the next."""

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        if self.target_kl is not None and self.lr_schedule != "adaptive":
            raise ValueError("target_kl needs algo.lr_schedule=adaptive")
        if self.smoothness and self.recurrent:
            raise ValueError("smoothness needs recurrent=false. algo.inputs.history gives memory")
        return self

    def needs(self) -> set[str]:
        return super().needs() | ({"continuous"} if self.smoothness else set())
