from rl_train.algos.common.config import ExplorationConfig
from rl_train.core.settings import (
    BatchSize,
    CountOrZero,
    Fraction,
    Part,
    Positive,
    RoundSteps,
    Widths,
)


class PetsConfig(Part):
    """It has no networks of its own: conf/algo/pets.yaml hands the first three to the model."""

    builder = "rl_train.algos.pets.build:build"
    family = "pets"

    lr: Positive = 2e-3
    """The model's learning rate."""
    batch_size: BatchSize = 128
    """Transitions for each of the model's members in a gradient step."""
    hidden: Widths = [128, 128]
    """Widths of the model's hidden layers."""
    gamma: Fraction = 1.0
    """The discount factor of plans."""
    learning_starts: CountOrZero = 400
    """Steps of uniform actions before the model is first fitted."""
    round_steps: RoundSteps = 50
    """Steps, over all environments, between chances to refit."""
    explore: ExplorationConfig = ExplorationConfig(sigma=0.1)

    def needs(self) -> set[str]:
        return {"continuous", "bounded", "vectors", "planner"}

    def gives(self) -> set[str]:
        return {"control"}
