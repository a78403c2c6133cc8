from rl_train.algos.common.config import AlgoConfig, InputConfig
from rl_train.core.network_config import NetworkConfig
from rl_train.core.schedule import Decay
from rl_train.core.settings import Count, Fraction, Positive, Widths
from rl_train.demos.config import DemosConfig


class CloningConfig(AlgoConfig):
    """What BC and BCO share."""

    actor: NetworkConfig = NetworkConfig()
    lr: Positive = 2e-3
    batch_size: Count = 128
    hidden: Widths = [128, 128]
    inputs: InputConfig = InputConfig(normalise=True, min_std=0.01)
    demos: DemosConfig = DemosConfig()
    held_out: Fraction = 0.1
    """The share of the demonstrations kept for validation, if there are several episodes."""

    def gives(self) -> set[str]:
        return {"mirrorable", "uses_demos"}


class BCConfig(CloningConfig):
    """It steps no environment, so `steps` counts updates."""

    builder = "rl_train.algos.bc.learner:BCLearner.build"
    family = "bc"

    lr_schedule: Decay = "cosine"

    def gives(self) -> set[str]:
        return super().gives() | {"offline", "clones"}
