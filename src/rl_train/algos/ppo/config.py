from typing import Annotated

from rl_train.algos.common.on_policy_config import OnPolicyConfig
from rl_train.core.limits import Limit
from rl_train.core.schedule import Decay
from rl_train.core.settings import Count, Positive


class PPOConfig(OnPolicyConfig):
    builder = "rl_train.algos.ppo.learner:PPOLearner.build"
    family = "ppo"

    batch_size: Count = 128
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
