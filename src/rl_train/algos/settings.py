"""What the settings of all algorithms share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from pydantic import model_validator

from rl_train.core.errors import InputError
from rl_train.core.schedule import Decay, PerStep
from rl_train.core.settings import (
    Count,
    CountOrZero,
    Fraction,
    NonNegative,
    Part,
    Positive,
    Settings,
    UserPath,
    Widths,
)

if TYPE_CHECKING:
    from collections.abc import Iterable

    from torch import Tensor

    from rl_train.assembly import Assembly
    from rl_train.core.protocols import Learner
    from rl_train.data.feed import ReplayFeed
    from rl_train.data.packing import Packing
    from rl_train.nets.exploration import Noise
    from rl_train.nets.optimiser import Optimiser
    from rl_train.nets.policy import SavedPolicy

PolicyT = TypeVar("PolicyT", bound="SavedPolicy")


class InputSettings(Settings):
    normalise: bool = False
    clip: Positive = 10.0
    min_std: Positive = 1e-4
    goal_offset: bool = False  # show goal minus achieved goal, in place of the achieved goal


class EncoderSettings(Settings):
    """Used where there are images, a `represent` loss, or an encoder to load."""

    latent: Count = 50
    channels: Count = 16  # of the first convolution; later ones have twice as many
    peak: Positive = 255.0  # the pixel value that becomes 1
    shift: CountOrZero = 0  # replayed images move by up to this many pixels
    sub_pixel: bool = False
    tau: Fraction = 0.05  # how far an actor-critic's target encoder moves in an update
    load: UserPath | None = None  # a run folder or a policy file
    frozen: bool = False
    store_latents: bool = False  # replay what the frozen encoder made, not the images

    @model_validator(mode="after")
    def _latents_keep(self) -> Self:
        if self.store_latents and (self.shift or not self.frozen):
            raise ValueError("store_latents needs frozen=true and shift=0")
        return self


class Algo(Part):
    """Settings of any method that trains networks by gradient descent."""

    lr: Positive = 3e-4
    gamma: Fraction = 0.99
    batch_size: Count = 256
    hidden: Widths = [256, 256]
    activation: Literal["relu", "tanh", "leaky_relu"] = "relu"
    init: Literal["fan_in", "xavier", "orthogonal"] = "fan_in"
    output_scale: Positive = 1.0  # of the last layer's initial weights
    optimiser: Literal["adam", "rmsprop"] = "adam"
    optimiser_eps: Positive = 1e-8
    lr_schedule: Decay = "constant"
    max_grad_norm: Positive | None = None
    inputs: InputSettings = InputSettings()
    encoder: EncoderSettings = EncoderSettings()

    def input_layout(self, run: Assembly) -> dict[str, Any]:
        """The arguments of `nets.inputs.Inputs`."""
        layout = {**self.inputs.model_dump(), "ignored": run.task.ignored_inputs()}
        if {"images", "encoded"} & run.traits or self.encoder.load:
            shape = {"latent", "channels", "peak", "shift", "sub_pixel"}
            layout["encoder"] = self.encoder.model_dump(include=shape)
        return layout

    def place(self, run: Assembly, policy: PolicyT) -> PolicyT:
        """Gives a new policy any pretrained encoder, and moves it to the device."""
        from rl_train.nets.pretrained import load_encoder

        inputs: Any = policy.inputs
        if self.encoder.load:
            load_encoder(inputs, self.encoder.load)
        if self.encoder.frozen and inputs.encoder is not None:
            inputs.freeze()
        return run.device.place(policy)

    def mlp_options(self) -> dict[str, Any]:
        return {"activation": self.activation, "init": self.init, "output_scale": self.output_scale}

    def optimise(self, parameters: Iterable[Tensor], lr: float | None = None) -> Optimiser:
        from rl_train.nets.optimiser import Optimiser

        return Optimiser(
            parameters,
            lr or self.lr,
            self.optimiser,
            self.lr_schedule,
            self.max_grad_norm,
            self.optimiser_eps,
        )


class Exploration(Settings):
    epsilon: Fraction = 0.0  # the chance of a uniform action
    sigma: NonNegative = 0.0  # Gaussian noise, where the action bounds are -1 and 1
    correlation: Fraction = 0.0  # between successive Gaussian draws
    hold: Count = 1  # steps that each draw lasts
    final_scale: NonNegative = 1.0  # epsilon and sigma decay to this share of themselves...
    decay_fraction: Fraction = 1.0  # ...over this share of the run

    def noise(self, random_steps: int, budget: int) -> Noise:
        from rl_train.nets.exploration import Noise

        decay_steps = max(round(self.decay_fraction * budget), 1)
        shape = self.model_dump(exclude={"decay_fraction"})
        return Noise(random_steps=random_steps, decay_steps=decay_steps, **shape)


class OffPolicy(Algo):
    """Settings of a method that learns from replayed n-step transitions."""

    learning_starts: CountOrZero = 1000  # steps of uniform actions before the first update
    updates_per_step: NonNegative = 1.0
    round_steps: Count = 16  # steps, over all environments, between bursts of updates
    n_step: Count = 1
    reward_scale: Positive = 1.0
    tau: Fraction = 0.005  # how far target networks move...
    target_every: Count = 1  # ...once in this many updates
    explore: Exploration = Exploration()

    def gives(self) -> set[str]:
        return {"replay", "transitions", "learner", "mirrorable"}

    def excludes(self) -> set[str]:
        return {"encoded", "curious"} if self.encoder.store_latents else set()

    def train_from_replay(self, run: Assembly, policy: SavedPolicy, learner: Learner) -> None:
        from rl_train.data.job import Job
        from rl_train.nets.exploration import Exploring

        noise = self.explore.noise(self.learning_starts, run.clock.budget)
        run.policy = policy
        run.behaviour = Exploring(policy, run.spec.action, noise)
        run.collect(self.round_steps, run.replay_capacity, self._packing(run, policy))
        schedule = PerStep(self.updates_per_step, self.learning_starts)
        run.jobs["algo"] = Job(learner, self.make_feed(run), schedule)

    def _packing(self, run: Assembly, policy: Any) -> Packing | None:
        from rl_train.data.packing import Latents

        if not self.encoder.store_latents:
            return None
        if "images" not in run.traits or "goals" in run.traits:
            raise InputError("algo.encoder.store_latents needs images, and a task without goals.")
        encoder = policy.inputs.encoder
        return Latents(encoder.size + policy.inputs.others, policy.inputs.latents)

    def make_feed(self, run: Assembly) -> ReplayFeed:
        from rl_train.data.feed import FoldSteps, Stage

        feed = run.replay(self.batch_size, self.n_step)
        feed.add(Stage.FOLD, FoldSteps(self.gamma, self.reward_scale))
        return feed
