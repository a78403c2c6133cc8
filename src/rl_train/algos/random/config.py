from rl_train.algos.common.config import AlgoConfig
from rl_train.core.settings import Count, CountOrZero, Positive, RoundSteps, UpdateRatio


class RandomConfig(AlgoConfig):
    builder = "rl_train.algos.random.learner:build"
    family = "random"

    lr: Positive = 1e-3
    batch_size: Count = 64
    round_steps: RoundSteps = 100
    """Steps, over all environments, between bursts of updates."""
    learning_starts: CountOrZero = 1000
    """Steps before the encoder's first update."""
    updates_per_step: UpdateRatio = 0.25
    """The encoder's gradient steps for each environment step."""

    def gives(self) -> set[str]:
        return {"encoder"}
