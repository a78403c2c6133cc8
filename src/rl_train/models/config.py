"""Settings of the `model`, `planner` and `rollouts` groups."""

import math
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from rl_train.core.limits import Limit, Product, activations, network_limits
from rl_train.core.settings import (
    MAX_PLANNED_STEPS,
    BatchSize,
    Count,
    CountOrZero,
    Fraction,
    Horizon,
    NonNegative,
    Part,
    Positive,
    Widths,
)


class ModelConfig(Part):
    """Switched on by any part that gives the `uses_model` trait."""

    builder = "rl_train.models.fitting:build"
    products = (
        *network_limits("model.hidden", "model.members", "model.batch_size"),
        *network_limits("model.ending_hidden", "", "model.batch_size"),
    )

    members: Annotated[Count, Limit(1_024)] = 5
    """Networks in the dynamics ensemble."""
    elites: Annotated[Count, Limit(1_024)] = 3
    """The best members, which make the predictions."""
    hidden: Widths = [128, 128, 128]
    """Widths of each member's hidden layers."""
    ending_hidden: Annotated[Widths | None, Limit(16_384)] = [32, 32]
    """Those of the classifier that tells from the next state whether the episode ends. null: each
    member predicts that from the state and action, for endings that no observation shows."""
    lr: Positive = 2e-3
    """The ensemble's learning rate."""
    batch_size: BatchSize = 128
    """Transitions for each member in a gradient step."""
    weight_decay: NonNegative = 1e-6
    """The L2 penalty on the ensemble's weights."""
    every: Count = 250
    """Environment steps between refits."""
    max_transitions: Annotated[int, Field(ge=2), Limit(10**8)] = 20_000
    """The max number of transitions that one refit trains on."""
    max_steps: Annotated[Count, Limit(10**7)] = 300
    """The max number of gradient steps in one refit."""
    patience: CountOrZero = 2
    """Validation checks without progress that end a refit early."""

    @model_validator(mode="after")
    def _elites_fit(self) -> Self:
        if self.elites > self.members:
            raise ValueError("elites cannot be more than members")
        return self

    def resolve(self, traits: set[str]) -> Part:
        return self if "uses_model" in traits else Part(name="none")


class ShootingConfig(Part):
    builder = "rl_train.models.planner:build"
    method: ClassVar[str] = "shooting"

    products = (activations("planner.candidates planner.particles env.num_envs model.hidden"),)

    horizon: Horizon = 5
    """Steps planned ahead."""
    candidates: Annotated[Count, Limit(10**6)] = 10
    """Action sequences compared."""
    particles: Annotated[Count, Limit(1_024)] = 1
    """Rollouts of each candidate, each step by a random elite."""
    sample: bool = False
    """Add the model's own noise to its predictions."""
    terminal_value: NonNegative = 0.0
    """The weight of the value beyond the horizon: a critic's, or else one learned in the model."""

    @model_validator(mode="after")
    def _is_affordable(self) -> Self:
        sizes = self.model_dump(include={"horizon", "candidates", "particles", "iterations"})
        if (steps := math.prod(sizes.values())) > MAX_PLANNED_STEPS:
            given = " and ".join(f"planner.{key}={size}" for key, size in sizes.items() if size > 1)
            raise ValueError(
                f"{given} make {steps:,} model steps for a decision, which is over the limit of "
                f"{MAX_PLANNED_STEPS:,}"
            )
        return self

    def after_terminations(self) -> Self:
        return self

    def needs(self) -> set[str]:
        return {"vectors", "control", "critic"}

    def gives(self) -> set[str]:
        return {"uses_model"}


class SequenceSearchConfig(ShootingConfig):
    horizon: Count = 15
    candidates: Annotated[int, Field(ge=2)] = 100
    iterations: Annotated[Count, Limit(1_024)] = 3
    """Refinements of the plan for each action."""
    spread: Positive = 0.7
    """The initial standard deviation of the candidates, where the action bounds are -1 and 1."""
    min_spread_share: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The candidates' spreads are spaced geometrically, from this share of `spread` up to it."""
    correlation: Fraction = 0.7
    """Between the noise on successive actions."""
    kept_share: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    """The share of the candidates that are the last decision's best, as in iCEM."""
    shortened: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Once an episode has terminated, plans are this share of `horizon`, and end with a value."""
    shortened_spread: Positive = 0.7
    """The `spread` of those plans."""
    compile: bool = False
    """Compile the model rollout, in training and in the saved policy. It needs a C++ compiler."""

    def after_terminations(self) -> Self:
        if (horizon := max(round(self.shortened * self.horizon), 1)) == self.horizon:
            return self
        changes = {
            "horizon": horizon,
            "spread": self.shortened_spread,
            "terminal_value": self.terminal_value or 1.0,
            "correlation": self.correlation ** (1 / self.shortened),  # as many turns in a plan
        }
        return self.model_copy(update=changes)

    def needs(self) -> set[str]:
        return super().needs() - {"critic"}

    def gives(self) -> set[str]:
        return {"uses_model", "planner"}


class CemConfig(SequenceSearchConfig):
    method: ClassVar[str] = "cem"

    min_spread_share: Annotated[float, Field(gt=0, le=1)] = 0.1
    elites: Annotated[Count, Limit(10**6)] = 10
    """The best candidates, to which the Gaussian is refitted."""

    @model_validator(mode="after")
    def _elites_fit(self) -> Self:
        if self.elites > self.candidates:
            raise ValueError("elites cannot be more than candidates")
        return self


class MppiConfig(SequenceSearchConfig):
    method: ClassVar[str] = "mppi"

    spread: Positive = 0.5
    temperature: Positive = 0.15
    """Of the softmax over returns, as a share of the best candidate's lead over the median."""


SEARCHES = {search.method: search for search in (ShootingConfig, CemConfig, MppiConfig)}


class RolloutsConfig(Part):
    builder = "rl_train.models.rollouts:build"
    products = (Product("model steps at once", 10**8, "rollouts.starts_at_once rollouts.length"),)

    length: Annotated[Count, Limit(1_024)] = 3
    """Steps in a model rollout."""
    starts_per_step: Annotated[Positive, Limit(100_000)] = 50.0
    """Rollouts begun for each environment step."""
    starts_at_once: Annotated[Count, Limit(10**6)] = 1000
    """Rollouts made together."""
    capacity: Annotated[Count, Limit(10**8)] = 100_000
    """Model transitions kept."""
    real_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    """The share of real transitions in each batch."""

    def needs(self) -> set[str]:
        return {"vectors", "control", "critic"}

    def gives(self) -> set[str]:
        return {"uses_model"}
