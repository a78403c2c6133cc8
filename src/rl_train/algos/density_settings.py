"""Settings of the value density methods, UVD and VDI (Schroecker and Isbell 2020)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from rl_train.algos.continuous_settings import TD3
from rl_train.algos.settings import Exploration, InputSettings
from rl_train.core.errors import InputError
from rl_train.core.schedule import PerStep
from rl_train.core.settings import Count, Fraction, NonNegative, Positive, Settings, Widths
from rl_train.demos.settings import Selection

if TYPE_CHECKING:
    from rl_train.algos.density import DensityLearner
    from rl_train.assembly import Assembly
    from rl_train.data.feed import Feed
    from rl_train.nets.actors import DeterministicActor


class Density(Settings):
    couplings: Count = 2
    hidden: Widths = [64, 64]
    lr: Positive = 1e-3
    batch_size: Count = 256
    updates_per_step: Positive = 0.1
    horizon: Count = 4  # it models where the agent is up to this many steps on
    newest: Count = 50_000  # steps that it learns from, so that it follows the policy
    noise: NonNegative = 0.5  # on its targets, in their scaled units


class ValueDensity(TD3):
    """TD3's actor and critics, with a density in place of the reward."""

    lr: Positive = 1e-3
    gamma: Fraction = 0.95
    hidden: Widths = [128, 128]
    n_step: Literal[1] = 1
    tau: Fraction = 0.05
    updates_per_step: NonNegative = 0.25
    round_steps: Count = 100
    target_noise: NonNegative = 0.0
    actor_every: Count = 1
    target_every: Count = 1
    inputs: InputSettings = InputSettings(normalise=True, clip=5.0, min_std=0.01, goal_offset=True)
    density: Density = Density()

    def needs(self) -> set[str]:
        return super().needs() | {"vectors"}

    def gives(self) -> set[str]:
        return {"replay"}

    def actor(self, run: Assembly) -> DeterministicActor:
        from rl_train.nets.actors import DeterministicActor

        layout, options = self.input_layout(run), self.mlp_options()
        return self.place(run, DeterministicActor(run.spec, layout, self.hidden, **options))

    def train_density(self, run: Assembly, learner: DensityLearner, decay: float) -> Feed:
        from rl_train.algos.density import SoonAfter
        from rl_train.data.feed import Stage
        from rl_train.data.job import Job

        d = self.density
        feed = run.side_feed("density", d.batch_size, d.horizon, d.newest)
        feed.add(Stage.FOLD, run.keep("density/offsets", SoonAfter(decay, run.rng("offsets"))))
        schedule = PerStep(d.updates_per_step, self.learning_starts)
        run.add_earlier_job("density", Job(learner, feed, schedule))
        return feed


class UVD(ValueDensity):
    goal_scale: Positive | None = None  # the density's unit; None: the task's distance_threshold
    goal_dimensions: Count | None = None  # model only the first so many; None: all
    density: Density = Density(horizon=1)
    density_weight: Positive = 10.0  # kappa
    # Of density and bootstrap. The paper's max pays for arriving; the sum pays for staying too.
    backup: Literal["max", "sum"] = "sum"
    # Critics also learn other goals. Unlike hindsight's, neither kind depends on what followed.
    swapped_goals: Fraction = 0.2  # the share that gets another row's
    nearby_goals: Fraction = 0.5  # the share that gets one around the present achieved goal...
    nearby_spread: Positive = 2.0  # ...with this deviation, in the density's unit
    explore: Exploration = Exploration(epsilon=0.2, sigma=0.2, hold=2)

    def needs(self) -> set[str]:
        return super().needs() | {"goals", "box_goals"}

    def gives(self) -> set[str]:
        return super().gives() | {"mirrorable"}

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.uvd import GoalDensity, UVDLearner

        env = run.task.spare.env
        if self.goal_scale is None and not env.has_wrapper_attr("distance_threshold"):
            raise InputError(
                f"algo=uvd needs algo.goal_scale, about the radius of success: "
                f"env={run.task.settings.name} has no distance_threshold."
            )
        unit = self.goal_scale or float(env.get_wrapper_attr("distance_threshold"))
        actor = self.actor(run)
        density = GoalDensity(self, actor, unit, run.device)
        self.train_from_replay(run, actor, UVDLearner(self, actor, density, run.device))
        run.also_mirrored.append(self.train_density(run, density, self.gamma))


class VDI(ValueDensity):
    demos: Selection = Selection()
    density: Density = Density(noise=0.1, newest=500_000)
    freeze_every: Count = 100  # density updates between copies of both flows
    max_weight: Positive = 4.0  # of a demonstrated state that the agent seldom visits
    smoothing: Fraction = 0.0  # lambda: how much of the bootstrap stays beside the density
    explore: Exploration = Exploration(sigma=0.3)

    def attach(self, run: Assembly) -> None:
        from rl_train.algos.vdi import StateDensity, VDILearner

        actor, shown = self.actor(run), self.demos.open(run, set()).columns["obs"]
        density = StateDensity(self, actor, actor.tensor(shown), run.device)
        self.train_from_replay(run, actor, VDILearner(self, actor, density, run.device))
        # The loss is a mean over dimensions, so the discount counts once for each.
        self.train_density(run, density, self.gamma**run.spec.obs.size)
