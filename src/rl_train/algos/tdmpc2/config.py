from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rl_train.algos.common.config import AlgoConfig, ExplorationConfig, InputConfig
from rl_train.core.limits import Limit, activations
from rl_train.core.network_config import Activation, KeysConfig
from rl_train.core.settings import (
    MAX_PLANNED_STEPS,
    Count,
    CountOrZero,
    Fraction,
    Horizon,
    NonNegative,
    Positive,
    RoundSteps,
    Settings,
    UpdateRatio,
    Widths,
)


class LatentSearchConfig(Settings):
    """TD-MPC2's planner."""

    horizon: Horizon = 3
    """Steps planned ahead, and steps of each training sequence."""
    candidates: Annotated[int, Field(ge=2), Limit(10**6)] = 96
    """Action sequences compared in each iteration."""
    prior_candidates: Annotated[CountOrZero, Limit(10**6)] = 16
    """Those of them that the policy prior proposes."""
    elites: Annotated[Count, Limit(10**6)] = 16
    """The best candidates, to which the Gaussian is refitted."""
    iterations: Annotated[Count, Limit(1_024)] = 2
    """Refinements of the plan for each action."""
    temperature: Positive = 10.0
    """An elite's weight is exp(this times its return). Few iterations need it high."""
    explores: bool = False
    """In training, add the elites' spread as noise, as published. A high temperature ends it."""
    compile: bool = False
    """Compile the model rollout, in training and in the saved policy. It needs a C++ compiler."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if max(self.elites, self.prior_candidates) > self.candidates:
            raise ValueError("elites and prior_candidates cannot be more than candidates")
        if (steps := self.horizon * self.candidates * self.iterations) > MAX_PLANNED_STEPS:
            raise ValueError(
                f"horizon, candidates and iterations make {steps:,} model steps for a decision, "
                f"which is over the limit of {MAX_PLANNED_STEPS:,}"
            )
        return self


class TDMPC2Config(AlgoConfig):
    builder = "rl_train.algos.tdmpc2.learner:TDMPC2Learner.build"
    family = "tdmpc2"
    products = (activations("algo.atoms algo.batch_size"),)

    actor: KeysConfig = KeysConfig()
    lr: Positive = 1e-3
    gamma: Fraction | None = None  # type: ignore[assignment]
    """The discount factor. null: 1 - 5 / an episode's max steps, kept within 0.95 and 0.995."""
    batch_size: Count = 64
    """Sequences in a gradient step."""
    hidden: Annotated[Widths, Field(min_length=1)] = [128, 128]
    """Widths of the hidden layers of every network. The encoder has the first alone."""
    activation: Activation = "relu"
    max_grad_norm: Positive | None = 20.0
    inputs: InputConfig = InputConfig(normalise=True)
    norm: Literal["none", "layer"] = "layer"
    """LayerNorm before each hidden activation."""
    state_size: Annotated[int, Field(ge=8, multiple_of=8), Limit(16_384)] = 64
    """Of the latent state."""
    atoms: Annotated[int, Field(ge=2), Limit(10_000)] = 101
    """Of the two-hot rewards and values."""
    critics: Annotated[int, Field(ge=2), Limit(1_024)] = 2
    """Critics in the ensemble."""
    critic_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The dropout probability in the critics' hidden layers."""
    learning_starts: CountOrZero = 1000
    """Steps of uniform actions. The updates for these steps are then made at once."""
    updates_per_step: UpdateRatio = 1.0
    """Gradient steps for each environment step: the update-to-data ratio."""
    round_steps: RoundSteps = 16
    """Steps, over all environments, between bursts of updates."""
    tau: Fraction = 0.02
    """The Polyak rate of the target networks."""
    encoder_lr_scale: Positive = 0.3
    """The encoder's learning rate, as a multiple of `lr`."""
    rho: Fraction = 0.7
    """Step t of a sequence has this to the power of t as its weight in the losses."""
    consistency_weight: NonNegative = 20.0
    """Of the squared error of predicted latent states."""
    reward_weight: NonNegative = 0.1
    """Of the reward loss."""
    value_weight: NonNegative = 0.1
    """Of the value loss."""
    entropy_weight: NonNegative = 1e-4
    """Of the policy prior's entropy, for each action dimension."""
    plan: LatentSearchConfig = LatentSearchConfig()
    explore: ExplorationConfig = ExplorationConfig(sigma=0.6, correlation=0.8, final_scale=0.25)

    def needs(self) -> set[str]:
        return {"continuous", "bounded", "vectors"}

    def work_per_step(self) -> float:
        return self.updates_per_step * self.work_per_update(critics=self.critics)

    def gives(self) -> set[str]:
        return {"replay", "transitions", "learner", "mirrorable"}
