from typing import Annotated

from rl_train.algos.common.config import AlgoConfig, InputConfig
from rl_train.core.limits import Limit
from rl_train.core.network_config import Activation, NetworkConfig
from rl_train.core.schedule import Decay
from rl_train.core.settings import Positive, RoundSteps, UserPath, Widths


class DistillConfig(AlgoConfig):
    builder = "rl_train.algos.distill.learner:DistillLearner.build"
    family = "distill"

    teacher: UserPath | None = None
    """The run folder or policy file whose actions the student learns."""
    actor: NetworkConfig = NetworkConfig()
    lr: Positive = 2e-3
    lr_schedule: Decay = "cosine"
    hidden: Widths = [128, 128]
    activation: Activation = "elu"
    output_scale: Positive = 0.1
    inputs: InputConfig = InputConfig(normalise=True)
    log_std: float = -2.0
    """Of the noise on the student's continuous actions, which is also where fine-tuning starts."""
    round_steps: RoundSteps = 64
    """Steps, over all environments, between bursts of updates."""
    updates_per_step: Annotated[Positive, Limit(10_000)] = 0.25
    """Gradient steps for each environment step."""
