"""Settings of the `goals` group."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rl_train.core.limits import Limit, Product, network_limits
from rl_train.core.settings import Count, Fraction, NonNegative, Part, Positive, Settings, Widths


class Obstacle(Settings):
    centre: list[float]
    """Of an axis-aligned box."""
    half_size: list[Positive]
    """Half of its extent along each axis."""


class GoalCurriculumConfig(Part):
    radius: Positive | None = None
    """The radius of success. null: the task's `distance_threshold`, else as measured."""
    field_low: list[float] | None = None
    """The lower corner of the box in which goals lie. null: from the task."""
    field_high: list[float] | None = None
    """The upper corner of the box in which goals lie. null: from the task."""
    obstacles: list[Obstacle] = []
    """Boxes in the way, besides the task's own."""
    paced: bool = True
    """Follow measured success: in how hard goals are, and in handing over to the task's own."""
    target_success: Annotated[float, Field(gt=0, lt=1)] = 0.4
    """Paced goals get harder while more than this share of them are reached, and else easier."""
    pace_rate: Positive = 0.04
    """How much an early episode changes the difficulty, which runs from 0 to 1. Later, less."""
    min_task_share: Fraction = 0.15
    """The min share of a paced curriculum's episodes that pursue the task's own goal."""
    hand_over_success: Annotated[float, Field(gt=0, le=1)] = 0.5
    """That share grows by the success rate of those episodes, divided by this."""
    patience: Annotated[float, Field(gt=0, le=1)] | None = 0.2
    """The share of the time limit for which an episode may stall before it is cut. null: no end."""

    def needs(self) -> set[str]:
        return {"goals", "separate_envs", "settable_goal"}

    def gives(self) -> set[str]:
        return {"curriculum"}


class HggConfig(GoalCurriculumConfig):
    builder = "rl_train.goals.hgg:build"
    products = (Product("pairs to match", 10**8, "goals.episodes goals.pool"),)

    episodes: Annotated[Count, Limit(100_000)] = 50
    """Goals chosen at a time: M in the paper."""
    pool: Annotated[Count, Limit(10**6)] = 1000
    """Recent trajectories that goals are chosen from."""
    start_weight: NonNegative = 3.0
    """The weight of the distance between initial states in the matching: c in the paper."""
    lipschitz: Positive = 5.0
    """The Lipschitz constant L. The higher it is, the less the critic holds goals back."""
    min_movement: NonNegative | None = 0.01
    """How far a trajectory's achieved goal must move to enter the pool. null: the radius."""
    noise: NonNegative = 0.0
    """The standard deviation of noise on the first two coordinates of a chosen goal."""
    hand_over: Fraction | None = None
    """The share of goals on target that ends the curriculum for good. null: no such end."""
    distance: Literal["task", "graph", "route"] = "task"
    """Between goals: the task's own, the shortest path around obstacles, or along waypoints."""
    grid: Annotated[list[Annotated[int, Field(ge=2)]] | None, Limit(10_000)] = None
    """The graph's vertices on each axis. null: enough for the thinnest obstacle."""
    margin: NonNegative | None = 0.02
    """By how much the graph enlarges obstacles. null: about a radius, or less to keep ways open."""
    waypoints: list[list[float]] = []
    """The corners of the route, for `distance=route`. Empty: the environment's `waypoints`."""

    def needs(self) -> set[str]:
        return super().needs() | {"vectors", "critic"}


class MegaConfig(GoalCurriculumConfig):
    builder = "rl_train.goals.mega:build"
    products = (
        Product("kernel values", 10**8, "goals.candidates goals.density_samples goals.episodes"),
    )

    paced: Literal[True] = True
    episodes: Annotated[Count, Limit(100_000)] = 4
    """Goals chosen at a time."""
    candidates: Annotated[Count, Limit(10**6)] = 100
    """Achieved goals from the replay buffer that each is chosen from."""
    density_samples: Annotated[int, Field(ge=2), Limit(10**6)] = 5000
    """Achieved goals that the kernel density estimate is fitted to."""
    bandwidth: Positive = 0.1
    """Of its Gaussian kernel, in standard deviations of the achieved goals."""
    omega: bool = True
    """Also pursue the task's goals more often as achieved goals come to cover them."""

    def needs(self) -> set[str]:
        return super().needs() | {"vectors", "critic", "box_goals"}


class GoalGanConfig(GoalCurriculumConfig):
    builder = "rl_train.goals.goalgan:build"
    products = network_limits("goals.hidden", "", "goals.new_goals")

    new_goals: Annotated[Count, Limit(100_000)] = 12
    """Generated in each round of the curriculum, which adds half as many from the archive."""
    trials: Annotated[int, Field(ge=2), Limit(10_000)] = 3
    """Episodes for each goal."""
    min_success: Fraction = 0.1
    """The min success rate of a goal of intermediate difficulty."""
    max_success: Fraction = 0.9
    """The max success rate of a goal of intermediate difficulty."""
    noise: NonNegative = 0.1
    """The standard deviation of noise on generated goals, where the field runs from -1 to 1."""
    archive_spacing: NonNegative = 0.1
    """The min distance between archived goals, in the same units."""
    gan_steps: Annotated[Count, Limit(10**6)] = 100
    """Gradient steps of the GAN in each round."""
    lr: Positive = 1e-3
    """The GAN's learning rate."""
    hidden: Widths = [64, 64]
    """Widths of the generator's and the discriminator's hidden layers."""

    @model_validator(mode="after")
    def _has_no_difficulty(self) -> Self:
        for name in ("target_success", "pace_rate"):
            if getattr(self, name) != GoalCurriculumConfig.model_fields[name].default:
                raise ValueError(f"goalgan has no use for {name}. Set min_success and max_success")
        return self

    def needs(self) -> set[str]:
        return super().needs() | {"box_goals"}
