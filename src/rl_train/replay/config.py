"""Settings of the `replay` and `relabel` groups."""

from typing import Annotated, Literal

from rl_train.core.limits import Limit, Product
from rl_train.core.settings import Count, Fraction, Horizon, NonNegative, Part, Positive

DEMO_SHARE = 0.5


class ReplayConfig(Part):
    products = (
        Product(
            "transitions drawn at once",
            10**8,
            "algo.batch_size algo.n_step algo.unroll replay.candidates replay.batches_at_once",
        ),
        Product("updates in a round", 10**7, "algo.updates_per_step algo.round_steps"),
    )

    capacity: Count | None = None
    """Transitions in the replay buffer. null: all of the run's, up to a million."""
    demo_share: Fraction = DEMO_SHARE
    """With `demos=` and an off-policy learner, the share of each batch from the demonstrations."""


class EnergyConfig(ReplayConfig):
    builder = "rl_train.replay.episodes:build_energy"

    share: Fraction = 1.0
    """The share of each batch that is drawn by energy. The rest is uniform."""
    step_seconds: Positive = 0.04
    """The duration of a step, which turns displacements into velocities."""
    max_gain: Positive = 0.5
    """The max energy gained in one step, in joules a kilogram."""
    exponent: Positive = 1.0
    """Of an episode's energy. Above 1, the few episodes with most energy stand out more."""
    min_movement: NonNegative | None = 0.0
    """An episode whose achieved goal gets no further from its start has no energy, since a reset
    can nudge an object. null: the radius of success."""

    def needs(self) -> set[str]:
        return {"replay", "goals"}


class CurriculumReplayConfig(EnergyConfig):
    builder = "rl_train.replay.curriculum:build"

    candidates: Annotated[Count, Limit(1_024)] = 8
    """Batches drawn for each one that is trained on."""
    max_trade_off: NonNegative = 1000.0
    """The max weight of proximity to the goal, against diversity."""
    width: Positive = 0.3
    """That weight is max_trade_off * exp(-distance to the task's goals / width^2)."""

    def needs(self) -> set[str]:
        return {"transitions", "goals"}


class PrioritizedConfig(ReplayConfig):
    builder = "rl_train.replay.prioritized:build"

    exponent: NonNegative = 0.6
    """Of the priorities: alpha in the paper."""
    correction: Fraction = 0.4
    """The initial exponent of the importance weights: beta in the paper."""
    final_correction: Fraction = 1.0
    """That exponent at the end of the run."""
    floor: Positive = 1e-6
    """The min priority."""
    batches_at_once: Annotated[Count, Limit(1_024)] = 4
    """Batches drawn before any of their new priorities count."""

    def needs(self) -> set[str]:
        return {"replay"}


class AutoReplayConfig(PrioritizedConfig):
    """Goal tasks stay uniform: an error under one hindsight goal says little of the next."""

    exponent: NonNegative = 0.4
    correction: Fraction = 0.0
    floor: Positive = 0.01

    def needs(self) -> set[str]:
        return set()

    def resolve(self, traits: set[str]) -> Part:
        if "replay" in traits and "goals" not in traits:
            return PrioritizedConfig(**{**self.model_dump(), "name": "prioritized"})
        return ReplayConfig(name="uniform", capacity=self.capacity, demo_share=self.demo_share)


class HerConfig(Part):
    builder = "rl_train.replay.hindsight:build"

    strategy: Literal["future", "final", "episode"] = "future"
    """Which achieved goals of the episode replace the desired one."""
    probability: Fraction = 0.8
    """The share of transitions that are relabelled."""
    noise: NonNegative = 0.0
    """The standard deviation of noise on each coordinate of a new goal, in radii of success."""
    trivial_distance: NonNegative = 0.0
    """A new goal this near the present achieved goal teaches little, and is mostly skipped."""
    keep_trivial: Fraction = 0.15
    """The share of those goals that are used all the same."""
    margin: NonNegative | None = None
    """A new goal this far outside the box of starts and goals, such as where an object lands after
    falling off the table, is always skipped. null: no limit."""

    def needs(self) -> set[str]:
        return {"transitions", "goals"} | ({"box_goals"} if self.noise else set())


class ForesightConfig(HerConfig):
    builder = "rl_train.replay.foresight:build"

    probability: Fraction = 1.0
    horizon: Horizon = 10
    """A hindsight goal within this many steps is replaced by one that the model predicts."""

    def needs(self) -> set[str]:
        return super().needs() | {"vectors", "control", "critic", "box_goals"}

    def gives(self) -> set[str]:
        return {"uses_model"}


class AutoRelabelConfig(HerConfig):
    def needs(self) -> set[str]:
        return set()

    def resolve(self, traits: set[str]) -> Part:
        her = HerConfig(**{**self.model_dump(), "name": "her"})
        return her if her.needs() <= traits else Part(name="none")
