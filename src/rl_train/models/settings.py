"""Settings of the `model`, `planner` and `rollouts` groups."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import Field, model_validator

from rl_train.core.errors import InputError
from rl_train.core.rng import stream
from rl_train.core.schedule import Every, PerStep
from rl_train.core.settings import Count, CountOrZero, Fraction, NonNegative, Part, Positive, Widths

if TYPE_CHECKING:
    from rl_train.assembly import Assembly

# A policy file states these sizes, and has no weights to back them.
MOST_PLANNED_STEPS = 10**7


class Model(Part):
    """Switched on by any part that gives the `uses_model` trait."""

    members: Count = 5
    elites: Count = 3  # the best members, which make the predictions
    hidden: Widths = [128, 128, 128]
    lr: Positive = 2e-3
    batch_size: Count = 128
    weight_decay: NonNegative = 1e-6
    every: Count = 250  # steps between refits
    most_rows: Annotated[int, Field(ge=2)] = 20_000  # that one refit looks at
    most_steps: Count = 300  # of gradient descent in one refit
    patience: CountOrZero = 2  # held-out checks without progress

    @model_validator(mode="after")
    def _elites_fit(self) -> Self:
        if self.elites > self.members:
            raise ValueError("elites cannot be more than members")
        return self

    def resolve(self, traits: set[str]) -> Part:
        return self if "uses_model" in traits else Part(name="none")

    def attach(self, run: Assembly) -> None:
        from rl_train.data.job import Job
        from rl_train.models.ensemble import Ensemble
        from rl_train.models.fitting import EnsembleLearner, bounded_sample
        from rl_train.models.simulator import Simulator

        assert run.control is not None
        obs, rules = run.spec.obs, run.task.goals
        state = obs.size if rules is None else obs.desired.start
        ensemble = Ensemble(state, run.spec.action.size, self.hidden, self.members, self.elites)
        learner = EnsembleLearner(self, ensemble.to(run.device.where), learns_reward=rules is None)
        feed = run.drawn_feed("model", partial(bounded_sample, run.store, self.most_rows))
        schedule = Every(self.every, run.control.noise.random_steps)
        run.add_earlier_job("model", Job(learner, feed, schedule))

        simulator = run.simulator = Simulator(ensemble, obs, rules, run.control)
        run.foresee = simulator.foresee
        store, seed, clock = run.store, run.seed, run.clock
        run.reporters.append(lambda: simulator.drift(store, stream(seed, "drift", clock.steps)))


def require_bare_rewards(run: Assembly, option: str) -> None:
    if run.task.goals is not None and run.task.goals.reads_info:
        raise InputError(
            f"{option} needs the reward of imagined steps, which have no `info`, and "
            f"compute_reward of env={run.task.settings.name} reads it."
        )


class Shooting(Part):
    method: ClassVar[str] = "shooting"

    horizon: Count = 5
    candidates: Count = 10
    particles: Count = 1  # futures of each candidate, each step by a random elite
    sample: bool = False  # add the model's own noise to its predictions
    terminal_value: NonNegative = 0.0  # the weight of the critic's value beyond the horizon

    @model_validator(mode="after")
    def _is_affordable(self) -> Self:
        passes = getattr(self, "iterations", 1)
        if self.horizon * self.candidates * self.particles * passes > MOST_PLANNED_STEPS:
            raise ValueError(
                f"a decision is over the limit of {MOST_PLANNED_STEPS:,} imagined steps"
            )
        return self

    def needs(self) -> set[str]:
        return {"vectors", "control", "critic"}

    def gives(self) -> set[str]:
        return {"uses_model"}

    def attach(self, run: Assembly) -> None:
        from rl_train.envs.task import Task
        from rl_train.models.planner import Planner
        from rl_train.nets.exploration import Exploring

        control, ensemble, rules = run.control, run.simulator.ensemble, run.task.goals
        assert control is not None
        require_bare_rewards(run, f"planner={self.name}")
        payment = "learned" if rules is None else "distance" if rules.reward_range else "task"
        settings = self.model_dump(exclude={"name"})
        layout = self.method, settings, payment, ensemble.layout, Planner.describe(control)
        planner = Planner(run.spec, *layout).to(run.device.where)
        # It borrows the networks that are being trained, in place of the ones that it made.
        planner.model, planner.actor, planner.critics = ensemble, control.actor, control.critics
        planner.open_task = partial(Task, run.task.settings, 0)
        run.policy, run.behaviour = planner, Exploring(planner, run.spec.action, control.noise)


class SequenceSearch(Shooting):
    horizon: Count = 15
    candidates: Annotated[int, Field(ge=2)] = 100
    iterations: Count = 3
    spread: Positive = 0.7  # of the first draws, where the action bounds are -1 and 1
    correlation: Fraction = 0.7  # between the noise on successive actions

    def needs(self) -> set[str]:
        return super().needs() - (set() if self.terminal_value else {"critic"})

    def gives(self) -> set[str]:
        return {"uses_model", "planner"}


class Cem(SequenceSearch):
    method: ClassVar[str] = "cem"

    elites: Count = 10

    @model_validator(mode="after")
    def _elites_fit(self) -> Self:
        if self.elites > self.candidates:
            raise ValueError("elites cannot be more than candidates")
        return self


class Mppi(SequenceSearch):
    method: ClassVar[str] = "mppi"

    spread: Positive = 0.5
    temperature: Positive = 0.15  # as a share of the best candidate's lead over the median


SEARCHES = {search.method: search for search in (Shooting, Cem, Mppi)}


class ModelRollouts(Part):
    length: Count = 3
    starts_per_step: Positive = 50.0  # rollouts begun for each real step
    starts_at_once: Count = 1000
    capacity: Count = 100_000  # imagined steps kept
    real_share: Annotated[float, Field(gt=0, lt=1)] = 0.1  # of each batch

    def needs(self) -> set[str]:
        return {"vectors", "control", "critic"}

    def gives(self) -> set[str]:
        return {"uses_model"}

    def attach(self, run: Assembly) -> None:
        from rl_train.data.feed import ReplayFeed, Stage
        from rl_train.data.job import Job
        from rl_train.models.rollouts import Imagination

        require_bare_rewards(run, f"rollouts={self.name}")
        feed = run.feed
        assert isinstance(feed, ReplayFeed)
        assert run.control is not None
        real = max(round(self.real_share * feed.batch_size), 1)
        rows = real, feed.batch_size - real
        imagination = Imagination(self, run.simulator, *rows, run.rng("rollouts"))
        feed.batch_size = real
        feed.add(Stage.MIX, imagination)

        starts = run.side_feed("rollouts", self.starts_at_once)
        run.also_relabelled.append(starts)
        ratio = self.starts_per_step / self.starts_at_once
        schedule = PerStep(ratio, run.control.noise.random_steps)
        run.add_earlier_job("rollouts", Job(imagination, starts, schedule))
