"""Settings of the `replay` and `relabel` groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from rl_train.core.settings import Count, Fraction, NonNegative, Part, Positive

if TYPE_CHECKING:
    from rl_train.assembly import Assembly
    from rl_train.replay.hindsight import Hindsight


class Replay(Part):
    capacity: Count | None = None  # steps kept; None: all of the run's, up to a million


class Uniform(Replay):
    # On a goal task, this share of each batch comes from episodes whose achieved goal moved.
    moved_share: Fraction = 0.0
    moved_distance: Positive = 0.02
    favour_lifts: bool = False  # among those, the ones whose third coordinate rose

    def attach(self, run: Assembly) -> None:
        from functools import partial

        from rl_train.replay.episodes import EpisodeWeighted, moved

        if self.moved_share and {"goals", "replay"} <= run.traits:
            weigh = partial(moved, distance=self.moved_distance, favour_lifts=self.favour_lifts)
            run.select_with(EpisodeWeighted(run.store, run.rng("replay"), weigh, self.moved_share))
            favoured = "moved, lifts first" if self.favour_lifts else "moved"
            run.notes.append(f"{self.moved_share:.0%} of each batch from episodes that {favoured}")


class Energy(Replay):
    share: Fraction = 1.0  # of each batch; the rest is uniform
    step_seconds: Positive = 0.04
    max_gain: Positive = 0.5  # of energy in one step, in joules a kilogram
    exponent: Positive = 1.0  # above 1, the few episodes with most energy stand out more

    def needs(self) -> set[str]:
        return {"replay", "goals"}

    def attach(self, run: Assembly) -> None:
        from functools import partial

        from rl_train.replay.episodes import EpisodeWeighted, energy_gained

        weigh = partial(energy_gained, step_seconds=self.step_seconds, max_gain=self.max_gain)
        rng = run.rng("replay")
        run.select_with(EpisodeWeighted(run.store, rng, weigh, self.share, self.exponent))


class Curriculum(Energy):
    candidates: Count = 8  # batches drawn for each one that is trained on
    max_trade_off: NonNegative = 1000.0  # the weight of proximity, against diversity
    width: Positive = 0.3  # the weight is max_trade_off * exp(-gap / width^2)

    def needs(self) -> set[str]:
        return {"transitions", "goals"}

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import ReplayFeed, Stage
        from rl_train.replay.curriculum import BatchChoice

        super().attach(run)
        assert isinstance(run.feed, ReplayFeed)
        run.feed.surplus = self.candidates
        choice = BatchChoice(
            run.spec.obs, run.feed.batch_size, run.goal_distance, run.goal_gap, run.clock, self
        )
        run.feed.add(Stage.FILTER, choice)
        run.reporters.append(lambda: {"goals/trade_off": choice.trade_off() or 0.0})


class Prioritized(Replay):
    exponent: NonNegative = 0.6
    correction: Fraction = 0.4  # the importance weights' exponent, which rises to 1
    floor: Positive = 1e-6
    batches_at_once: Count = 4  # drawn before any of their new priorities count

    def needs(self) -> set[str]:
        return {"replay"}

    def attach(self, run: Assembly) -> None:
        from rl_train.replay.prioritized import ByPriority

        run.select_with(ByPriority(run.store, run.rng("replay"), run.clock, self))


class Mirroring(Part):
    """No option chooses it: the wiring adds it to every run, and `env.mirrors` turns it off."""

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import Stage
        from rl_train.replay.mirrors import Mirrors

        if (
            "mirrorable" in run.traits
            and run.task.settings.mirrors
            and run.task.knowledge.symmetries
        ):
            mirrors = run.keep("mirrors", Mirrors(run.task, run.rng("mirrors")))
            for feed in (run.feed, *run.also_mirrored):
                feed.add(Stage.AUGMENT, mirrors)


class Her(Part):
    strategy: Literal["future", "final", "episode"] = "future"
    probability: Fraction = 0.8
    # A new goal this near the present achieved goal teaches little, and is mostly passed over.
    trivial_distance: NonNegative = 0.0
    keep_trivial: Fraction = 0.15
    # So is, always, one this far outside the box that the episodes' starts and goals span, such
    # as where an object lands after falling off the table. None: no limit.
    margin: NonNegative | None = None

    def needs(self) -> set[str]:
        return {"transitions", "goals"}

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import Stage

        hindsight = run.keep("relabel", self.relabeller(run))
        run.feed.add(Stage.RELABEL, hindsight)
        for feed in run.also_relabelled:
            feed.add(Stage.RELABEL, hindsight.by_hindsight)
        run.listeners.append(hindsight.observe)

    def relabeller(self, run: Assembly) -> Hindsight:
        from rl_train.replay.hindsight import Hindsight

        assert run.task.goals is not None
        return Hindsight(run.store, run.task.goals, run.rng("relabel"), self)


class Foresight(Her):
    probability: Fraction = 1.0
    horizon: Count = 10  # a hindsight goal within this many steps gives way to a foreseen one

    def needs(self) -> set[str]:
        return super().needs() | {"vectors", "control", "critic", "box_goals"}

    def gives(self) -> set[str]:
        return {"uses_model"}

    def relabeller(self, run: Assembly) -> Hindsight:
        from rl_train.replay.foresight import ForeseenGoals

        assert run.task.goals is not None
        assert run.foresee is not None
        return ForeseenGoals(run.store, run.task.goals, run.rng("relabel"), self, run.foresee)


class Auto(Her):
    def needs(self) -> set[str]:
        return set()

    def resolve(self, traits: set[str]) -> Part:
        her = Her(**{**self.model_dump(), "name": "her"})
        return her if her.needs() <= traits else Part(name="none")
