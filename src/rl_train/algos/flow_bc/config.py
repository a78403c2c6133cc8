from typing import Annotated

from rl_train.algos.bc.config import CloningConfig
from rl_train.core.limits import Limit
from rl_train.core.network_config import Activation
from rl_train.core.schedule import Decay
from rl_train.core.settings import BatchSize, Count, Positive, Widths

MAX_FLOW_STEPS = 100


class FlowBCConfig(CloningConfig):
    """It steps no environment, so `steps` counts updates."""

    builder = "rl_train.algos.flow_bc.learner:FlowBCLearner.build"
    family = "flow_bc"

    lr: Positive = 2e-3
    lr_schedule: Decay = "cosine"
    batch_size: BatchSize = 256
    hidden: Widths = [256, 256, 256]
    activation: Activation = "silu"
    chunk: Annotated[Count, Limit(1_000)] = 8
    """Actions that the policy draws at a time, and then takes one after another."""
    flow_steps: Annotated[Count, Limit(MAX_FLOW_STEPS)] = 10
    """Euler steps from noise to a chunk."""

    def needs(self) -> set[str]:
        return {"continuous"}

    def gives(self) -> set[str]:
        return {"uses_demos", "offline", "clones"}
