from typing import Annotated, Self

from pydantic import Field, model_validator

from rl_train.algos.common.config import AlgoConfig, InputConfig
from rl_train.core.limits import Limit, Product, activations
from rl_train.core.network_config import NetworkConfig
from rl_train.core.settings import (
    Count,
    CountOrZero,
    Fraction,
    Horizon,
    NonNegative,
    Positive,
    RoundSteps,
    UpdateRatio,
    Width,
    Widths,
)


class MuZeroConfig(AlgoConfig):
    """`critic` shapes all three networks: representation, dynamics and prediction."""

    builder = "rl_train.algos.muzero.learner:MuZeroLearner.build"
    family = "muzero"
    products = (
        activations("algo.hidden algo.batch_size algo.unroll", "algo.critic.hidden"),
        activations("algo.critic.hidden algo.batch_size algo.unroll"),
        Product("search nodes for a step", 10**8, "algo.simulations algo.candidates env.num_envs"),
    )

    critic: NetworkConfig = NetworkConfig()
    lr: Positive = 2e-3
    gamma: Fraction = 0.99
    batch_size: Count = 128
    hidden: Widths = [64]
    max_grad_norm: Positive | None = 5.0
    inputs: InputConfig = InputConfig(normalise=True)
    state_size: Width = 32
    """Of the latent state."""
    learning_starts: CountOrZero = 500
    """Steps before the first update."""
    updates_per_step: UpdateRatio = 0.125
    """Gradient steps for each environment step."""
    round_steps: RoundSteps = 64
    """Steps, over all environments, between bursts of updates."""
    unroll: Annotated[Count, Limit(1_024)] = 5
    """Steps that the dynamics are unrolled in training: K in the paper."""
    n_step: Horizon = 10
    """The n of the n-step value targets."""
    simulations: Annotated[Count, Limit(100_000)] = 16
    """Of the tree search, for each action."""
    candidates: Annotated[int, Field(ge=2), Limit(10_000)] = 6
    """Continuous actions sampled at each node."""
    reanalyse: Annotated[NonNegative, Limit(10_000)] = 4.0
    """Stored states searched again, for each new one."""
    value_limit: Positive = 300.0
    """The max size of a value or a reward in their support."""
    value_weight: NonNegative = 1.0
    """Of the value loss."""
    entropy_weight: NonNegative = 0.01
    """Of the entropy bonus."""

    @model_validator(mode="after")
    def _uses_mlps(self) -> Self:
        if self.critic.module:
            raise ValueError("muzero takes algo.encoder.module, but not algo.critic.module")
        return self

    def needs(self) -> set[str]:
        return {"searchable"}

    def gives(self) -> set[str]:
        return {"replay", "learner", "encoder"}
