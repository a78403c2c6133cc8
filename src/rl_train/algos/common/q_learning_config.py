"""The settings that the value methods for discrete actions share."""

from typing import Self

from pydantic import model_validator

from rl_train.algos.common.config import ExplorationConfig, OffPolicyConfig
from rl_train.core.network_config import NetworkConfig
from rl_train.core.settings import Count, Fraction, NonNegative, Positive, Widths


class QLearningConfig(OffPolicyConfig):
    """The Q-network is the `critic`, and there is no actor."""

    critic: NetworkConfig = NetworkConfig()
    lr: Positive = 1e-3
    batch_size: Count = 128
    hidden: Widths = [96, 96]
    max_grad_norm: Positive | None = 10.0
    updates_per_step: NonNegative = 0.25
    round_steps: Count = 64
    tau: Fraction = 0.02
    explore: ExplorationConfig = ExplorationConfig(
        epsilon=1.0, final_scale=0.04, decay_fraction=0.16
    )
    double: bool = True
    """Double Q-learning: the online network chooses the next action."""
    dueling: bool = False
    """Separate streams for the state value and the advantages."""
    noisy: NonNegative = 0.0
    """The initial scale of learned noise on the weights (NoisyNet). 0: none."""

    @model_validator(mode="after")
    def _noise_has_an_mlp(self) -> Self:
        if self.noisy and self.critic.module:
            raise ValueError("algo.critic.module needs algo.noisy=0, and algo.explore.epsilon")
        return self

    def needs(self) -> set[str]:
        return {"discrete"}

    def work_per_step(self) -> float:
        return self.updates_per_step * self.work_per_update(self.critic.hidden)

    def gives(self) -> set[str]:
        return super().gives() | {"encoder", "policy_and_value"}
