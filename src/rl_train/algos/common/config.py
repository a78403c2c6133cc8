"""The settings that algorithms share."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rl_train.core.limits import Limit, Product, network_limits
from rl_train.core.network_config import Activation, Init, OwnModule
from rl_train.core.noise import Noise
from rl_train.core.schedule import Decay
from rl_train.core.settings import (
    BatchSize,
    Count,
    CountOrZero,
    Fraction,
    Horizon,
    NonNegative,
    Part,
    Positive,
    RoundSteps,
    Settings,
    UserPath,
    Width,
    Widths,
)


class InputConfig(Settings):
    normalise: bool = False
    """Standardise observations by their running mean and standard deviation."""
    robust: bool = True
    """In doing so, compress outliers, and keep entries that are nearly always constant small."""
    clip: Positive = 10.0
    """The max size of a standardised input."""
    min_std: Positive = 1e-8
    """The min standard deviation that an input is divided by."""
    goal_offset: bool = False
    """Give the networks the desired goal minus the achieved goal, in place of the achieved goal."""
    history: Annotated[Count, Limit(1_024)] = 1
    """The policy sees this many of its latest observations, and keeps them itself."""


class EncoderConfig(OwnModule):
    """The feature extractor: used with images, a `represent` loss, `load` or `module`."""

    latent: Width = 50
    """The number of features."""
    channels: Annotated[Count, Limit(1_024)] = 16
    """Of the first convolution. Later ones have twice as many."""
    nature: bool = False
    """For images, the Nature DQN's convolutions, and ReLU in place of LayerNorm and tanh."""
    peak: Positive = 255.0
    """The pixel value that becomes 1."""
    shift: Annotated[CountOrZero, Limit(1_024)] = 0
    """The max random shift of replayed images, in pixels."""
    sub_pixel: bool = False
    """Shift by fractions of a pixel too."""
    tau: Fraction = 0.05
    """The Polyak rate of an actor-critic's target encoder."""
    load: UserPath | None = None
    """A run folder or a policy file to take the encoder from."""
    frozen: bool = False
    """Leave the encoder untrained."""
    store_latents: bool = False
    """Keep the frozen encoder's features in the replay buffer, in place of the images."""

    @model_validator(mode="after")
    def _latents_stay_valid(self) -> Self:
        if self.store_latents and (self.shift or not self.frozen):
            raise ValueError("store_latents needs frozen=true and shift=0")
        return self


class AlgoConfig(Part):
    """Any method that trains networks by gradient descent."""

    products = (
        *network_limits("algo.hidden", "algo.critics", "algo.batch_size", "algo.critic.hidden"),
        *network_limits("algo.critic.hidden", "algo.critics", "algo.batch_size"),
        *network_limits("algo.hidden", "", "algo.batch_size", "algo.actor.hidden"),
        *network_limits("algo.actor.hidden", "", "algo.batch_size"),
        Product(
            "pixels in a batch",
            2 * 10**9,
            "env.pixels.size env.pixels.stack algo.batch_size",
            math.prod,
        ),
    )

    lr: Positive = 3e-4
    """The learning rate."""
    gamma: Fraction = 0.99
    """The discount factor."""
    batch_size: BatchSize = 256
    """Samples in a gradient step."""
    hidden: Widths = [256, 256]
    """Widths of the hidden layers of every network that has no `hidden` of its own."""
    activation: Activation = "relu"
    """Of the hidden layers."""
    init: Init = "fan_in"
    """How weights are initialised."""
    output_scale: Positive = 1.0
    """Scales the initial weights of the output layer."""
    optimiser: Literal["adam", "adamw", "rmsprop"] = "adam"
    """The optimiser of every network."""
    adam_beta1: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """The decay of the gradient's running mean, in Adam and AdamW."""
    optimiser_eps: Positive = 1e-8
    """The epsilon in the optimiser's denominator."""
    weight_decay: NonNegative | None = None
    """Decoupled for AdamW, else an L2 penalty. null: 0.01 for AdamW, else none."""
    lr_schedule: Decay = "constant"
    """How the learning rate decays over the run."""
    lr_milestones: list[Fraction] = []
    """Shares of the run at each of which the learning rate is also multiplied by `lr_factor`."""
    lr_factor: Positive = 0.1
    """That factor."""
    max_grad_norm: Positive | None = None
    """Gradients are clipped to this norm. null: they are not."""
    inputs: InputConfig = InputConfig()
    encoder: EncoderConfig = EncoderConfig()

    def lagging_steps(self) -> int:
        learns_from_old_data = self.gives() & {"transitions", "offline"} == {"transitions"}
        return getattr(self, "round_steps", 0) if learns_from_old_data else 0

    def work_per_update(self, hidden: list[int] | None = None, critics: int = 2) -> float:
        weights = sum(inputs * outputs for inputs, outputs in pairwise(hidden or self.hidden))
        return weights * self.batch_size * max(critics / 2, 1)


class ExplorationConfig(Settings):
    epsilon: Fraction = 0.0
    """The probability of a uniform action."""
    epsilon_at_goal: Fraction = 0.0
    """Added to `epsilon`, until the episode ends, after each step at a goal with sparse rewards.
    With a curriculum, only at the goals that it chose."""
    sigma: NonNegative = 0.0
    """The standard deviation of Gaussian action noise, where the action bounds are -1 and 1."""
    correlation: Fraction = 0.0
    """Between successive Gaussian draws: an Ornstein-Uhlenbeck process."""
    hold: Count = 1
    """Steps that each draw lasts."""
    final_scale: NonNegative = 1.0
    """`epsilon` and `sigma` decay linearly to this share of themselves."""
    decay_fraction: Fraction = 1.0
    """The share of the run over which they decay."""

    def noise(self, random_steps: int, budget: int) -> Noise:
        decay_steps = max(round(self.decay_fraction * budget), 1)
        shape = self.model_dump(exclude={"decay_fraction"})
        return Noise(random_steps=random_steps, decay_steps=decay_steps, **shape)


class OffPolicyConfig(AlgoConfig):
    """A method that learns from n-step transitions in a replay buffer."""

    learning_starts: CountOrZero = 1000
    """Steps of uniform actions before the first update."""
    updates_per_step: Annotated[NonNegative, Limit(10_000)] = 1.0
    """Gradient steps for each environment step: the update-to-data ratio."""
    round_steps: RoundSteps = 16
    """Steps, over all environments, between bursts of updates."""
    n_step: Horizon = 1
    """The n of n-step returns."""
    n_step_end: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of the run by which n has fallen to 1, starting from half of it: longer returns
    rate the exploring actions in them. null: it stays."""
    reward_scale: Positive = 1.0
    """Multiplies the rewards that the learner sees."""
    absorbing_failures: bool = False
    """On a goal task, a termination away from the goal goes on paying its negative reward."""
    tau: Fraction = 0.005
    """The Polyak rate of the target networks."""
    target_every: Count = 1
    """Updates between steps of the target networks."""
    explore: ExplorationConfig = ExplorationConfig()

    def work_per_step(self) -> float:
        return self.updates_per_step * self.work_per_update()

    def gives(self) -> set[str]:
        return {"replay", "transitions", "learner", "mirrorable", "mixes_demos"}

    def excludes(self) -> set[str]:
        return {"encoded", "intrinsic_reward"} if self.encoder.store_latents else set()
