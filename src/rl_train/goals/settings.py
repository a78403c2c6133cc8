"""Settings of the `goals` group."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from rl_train.core.settings import Count, Fraction, NonNegative, Part, Positive, Settings, Widths

if TYPE_CHECKING:
    from rl_train.assembly import Assembly
    from rl_train.goals.distances import Distance
    from rl_train.goals.geometry import Geometry


class Obstacle(Settings):
    centre: list[float]
    half_size: list[Positive]


class GoalCurriculum(Part):
    radius: Positive | None = None  # of success; None: the task's distance_threshold, else 0.05
    # The box in which goals lie, and boxes in the way besides the task's own.
    field_low: list[float] | None = None
    field_high: list[float] | None = None
    obstacles: list[Obstacle] = []

    def needs(self) -> set[str]:
        return {"goals", "settable_goal"}


class Hgg(GoalCurriculum):
    episodes: Count = 50  # M: goals chosen at a time
    pool: Count = 1000  # trajectories
    start_weight: NonNegative = 3.0  # c
    lipschitz: Positive = 5.0  # L
    min_movement: NonNegative = 0.01  # from start to end, for a trajectory to be pooled
    noise: NonNegative = 0.0  # on the first two coordinates of a chosen goal
    hand_over: Fraction | None = None  # the share of goals on target that ends the curriculum
    distance: Literal["task", "graph", "route"] = "task"
    grid: list[Annotated[int, Field(ge=2)]] | None = None  # vertices on each axis; None: enough
    margin: NonNegative = 0.02  # by which obstacles are enlarged
    waypoints: list[list[float]] = []

    @model_validator(mode="after")
    def _route_is_given(self) -> Self:
        if self.distance == "route" and len(self.waypoints) < 2:
            raise ValueError("distance=route needs at least two goals.waypoints")
        return self

    def needs(self) -> set[str]:
        return super().needs() | {"vectors", "critic"}

    def attach(self, run: Assembly) -> None:
        from rl_train.goals.geometry import geometry_of
        from rl_train.goals.hgg import HindsightGoals

        assert run.value is not None
        geometry = geometry_of(run.task, self)
        distance = self._distance(run, geometry)
        critic = run.value, run.value_bounds
        hgg = HindsightGoals(
            run.task, run.store, geometry, distance, *critic, run.rng("goals"), self
        )
        run.curriculum = run.keep("goals", hgg)
        run.listeners.append(hgg.observe)
        run.reporters.append(hgg.report)
        run.goal_distance, run.goal_gap = distance.pairs, hgg.remaining_gap

    def _distance(self, run: Assembly, geometry: Geometry) -> Distance:
        from rl_train.goals.distances import Route, task_distance
        from rl_train.goals.graph import GraphDistance

        if self.distance == "graph":
            return GraphDistance(geometry, self.grid, self.margin)
        if self.distance == "route":
            return Route(self.waypoints, len(geometry.low))
        return task_distance(run.task)


class GoalGan(GoalCurriculum):
    new_goals: Count = 12  # for each round of the curriculum, with half as many from the archive
    trials: Annotated[int, Field(ge=2)] = 3  # episodes for each goal
    min_success: Fraction = 0.1  # goals of intermediate difficulty lie between these
    max_success: Fraction = 0.9
    # These two are in units where the field runs from -1 to 1.
    noise: NonNegative = 0.1
    archive_spacing: NonNegative = 0.1
    gan_steps: Count = 100
    lr: Positive = 1e-3
    hidden: Widths = [64, 64]

    def needs(self) -> set[str]:
        return super().needs() | {"box_goals"}

    def attach(self, run: Assembly) -> None:
        from rl_train.goals.geometry import geometry_of
        from rl_train.goals.goalgan import GeneratedGoals

        geometry = geometry_of(run.task, self)
        goalgan = GeneratedGoals(run.task, run.store, geometry, run.rng("goals"), self)
        run.curriculum = run.keep("goals", goalgan)
        run.listeners.append(goalgan.observe)
        run.reporters.append(goalgan.report)
        run.goal_gap = lambda: goalgan.gap
