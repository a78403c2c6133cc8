"""Settings of the `reward` group, from which conf/algo/ makes GAIL and GAIfO."""

from typing import Literal

from rl_train.core.limits import network_limits
from rl_train.core.settings import BatchSize, NonNegative, Part, Positive, UpdateRatio, Widths
from rl_train.demos.config import DemosConfig


class AdversarialConfig(Part):
    builder = "rl_train.rewards.adversarial:build"
    products = network_limits("reward.hidden", "", "reward.batch_size")

    sees: Literal["action", "next_obs", "obs"] = "action"
    """The discriminator's input beside the observation. `obs`: nothing else."""
    form: Literal["auto", "airl", "gail", "gaifo"] = "auto"
    """The reward: log D - log(1 - D); log D; -log(1 - D). auto: by how episodes end."""
    hidden: Widths = [64, 64]
    """Widths of the discriminator's hidden layers."""
    lr: Positive = 1e-3
    """The discriminator's learning rate."""
    batch_size: BatchSize = 128
    """Expert transitions in each of its updates, with as many of the agent's."""
    updates_per_step: UpdateRatio = 1 / 128
    """Its updates for each environment step."""
    gradient_penalty: NonNegative = 0.1
    """The weight of its squared gradient between expert and agent transitions."""
    demos: DemosConfig = DemosConfig()

    def needs(self) -> set[str]:
        return {"vectors", "learner"}

    def gives(self) -> set[str]:
        return {"replaced_reward", "uses_demos"}

    def excludes(self) -> set[str]:
        return {"uses_model"}  # a model predicts the task's own reward
