"""The settings that UVD and VDI share."""

from typing import Annotated, Literal

from rl_train.algos.common.config import InputConfig
from rl_train.algos.td3.config import TD3Config
from rl_train.core.limits import Limit, network_limits
from rl_train.core.settings import (
    BatchSize,
    Count,
    Fraction,
    Horizon,
    NonNegative,
    Positive,
    Settings,
    UpdateRatio,
    Widths,
)


class DensityConfig(Settings):
    products = network_limits(
        "algo.density.hidden", "algo.density.couplings", "algo.density.batch_size"
    )

    couplings: Annotated[Count, Limit(1_024)] = 2
    """Coupling layers in the normalising flow."""
    hidden: Widths = [64, 64]
    """Widths of each coupling's hidden layers."""
    lr: Positive = 1e-3
    """The flow's learning rate."""
    batch_size: BatchSize = 256
    """Transitions in each of its updates."""
    updates_per_step: UpdateRatio = 0.1
    """Its updates for each environment step."""
    horizon: Horizon = 4
    """It models where the agent is up to this many steps on."""
    newest: Annotated[Count, Limit(10**8)] = 50_000
    """It learns from only the newest so many transitions, so that it follows the policy."""
    noise: NonNegative = 0.5
    """The standard deviation of noise on its targets, in their scaled units."""


class ValueDensityConfig(TD3Config):
    """TD3's actor and critics, with a density in place of the reward."""

    lr: Positive = 1e-3
    gamma: Fraction = 0.95
    hidden: Widths = [128, 128]
    n_step: Literal[1] = 1
    tau: Fraction = 0.05
    updates_per_step: NonNegative = 0.25
    round_steps: Count = 100
    target_noise: NonNegative = 0.0
    policy_delay: Count = 1
    target_every: Count = 1
    inputs: InputConfig = InputConfig(normalise=True, clip=5.0, min_std=0.01, goal_offset=True)
    density: DensityConfig = DensityConfig()

    def needs(self) -> set[str]:
        return super().needs() | {"vectors"}

    def gives(self) -> set[str]:
        return {"replay"}
