"""The geometry of the far-goal and obstacle Fetch tasks, in metres. Stated here alone."""

from dataclasses import dataclass

Point = tuple[float, float, float]
Box = tuple[Point, Point]  # centre and half-sizes
Span = tuple[float, float]


@dataclass(frozen=True)
class Layout:
    scene: str  # a model of gymnasium-robotics
    object_xy: tuple[Span, Span] | None  # from the gripper's start
    goal_xy: tuple[Span, Span] = ((0, 0), (0, 0))
    goal_z: float = 0.0
    # Far-goal tasks measure goals from the gripper's start and the object's resting height.
    # Tasks that drive the gripper to `start` state them in the world's frame.
    start: tuple[float, float] | None = None
    goal_choices: tuple[tuple[float, ...], tuple[float, ...]] | None = None  # in place of goal_xy
    gripper_height: float = 0.0
    radius: float = 0.05
    obstacles: tuple[Box, ...] = ()
    tables: tuple[Box, ...] = ()
    waypoints: tuple[Point, ...] = ()  # of a route around the obstacles
    field: tuple[Point, Point] = ((1.05, 0.4, 0.4), (1.55, 1.1, 0.9))


NEAR_SIDE = ((-0.15, 0.15), (-0.15, -0.15))
FAR_SIDE = ((-0.15, 0.15), (0.15, 0.15))
BY_GRIPPER = ((-0.06, 0.06), (-0.06, 0.06))
ACROSS_TABLE = ((1.1, 1.5), (0.45, 0.65))
PICKING_FIELD = ((1.05, 0.4, 0.4), (1.55, 1.1, 0.8))
PUSHING_FIELD = ((1.05, 0.4, 0.4), (1.55, 1.1, 0.6))
BIN_WALLS = (
    *(((x, 0.75, 0.45), (0.01, 0.35, 0.05)) for x in (1.56, 1.725, 1.89)),
    *(((1.725, y, 0.45), (0.175, 0.01, 0.05)) for y in (0.41, 0.58, 0.75, 0.92, 1.09)),
)

# Ren et al. 2019 (the first five), and Bing et al. 2022.
LAYOUTS = {
    "FetchReachInterval": Layout("reach", None, FAR_SIDE, goal_z=0.15, gripper_height=0.2),
    "FetchPushInterval": Layout("push", NEAR_SIDE, FAR_SIDE, field=PUSHING_FIELD),
    "FetchPickAndPlaceInterval": Layout(
        "pick_and_place", NEAR_SIDE, FAR_SIDE, goal_z=0.45, gripper_height=0.2
    ),
    "FetchSlideInterval": Layout(
        "slide",
        ((-0.05, -0.05), (-0.1, 0.1)),
        ((0.55, 0.55), (-0.15, 0.15)),
        gripper_height=-0.02,
        field=((0.7, 0.3, 0.4), (1.95, 1.2, 0.6)),
    ),
    "FetchPushObstacle": Layout(
        "push",
        ((-0.15, -0.045), (-0.15, -0.15)),
        ((-0.15, -0.045), (0.15, 0.15)),
        gripper_height=0.2,
        obstacles=(((1.2, 0.75, 0.44), (0.15, 0.025, 0.04)),),
        waypoints=((1.2, 0.6, 0.425), (1.45, 0.6, 0.425), (1.45, 0.9, 0.425), (1.2, 0.9, 0.425)),
        # Below the wall's top, since a pushed cube cannot go over it.
        field=((1.05, 0.4, 0.4), (1.55, 1.1, 0.48)),
    ),
    "FetchPushLabyrinth": Layout(
        "push",
        BY_GRIPPER,
        ((1.14, 1.26), (0.5, 0.62)),
        goal_z=0.4,
        start=(1.2, 0.94),
        obstacles=(
            ((1.2, 0.75, 0.5), (0.11, 0.02, 0.1)),
            ((1.07, 0.75, 0.5), (0.02, 0.35, 0.1)),
            ((1.33, 0.75, 0.5), (0.02, 0.2, 0.1)),
        ),
        field=PUSHING_FIELD,
    ),
    "FetchPickObstacle": Layout(
        "pick_and_place",
        BY_GRIPPER,
        ACROSS_TABLE,
        goal_z=0.4,
        start=(1.3, 0.95),
        obstacles=(((1.3, 0.75, 0.475), (0.25, 0.04, 0.075)),),
        waypoints=((1.3, 0.95, 0.4), (1.3, 0.95, 0.65), (1.3, 0.55, 0.65), (1.3, 0.55, 0.4)),
        field=PICKING_FIELD,
    ),
    "FetchPickNoObstacle": Layout(
        "pick_and_place",
        BY_GRIPPER,
        ACROSS_TABLE,
        goal_z=0.7,
        start=(1.3, 0.95),
        field=PICKING_FIELD,
    ),
    "FetchPickAndThrow": Layout(
        "pick_and_place",
        BY_GRIPPER,
        goal_z=0.4,
        start=(1.3, 0.75),
        goal_choices=((1.6375, 1.8125), (0.4875, 0.6625, 0.8375, 1.0125)),
        radius=0.06,
        obstacles=BIN_WALLS,
        tables=(((1.725, 0.75, 0.2), (0.175, 0.35, 0.2)),),
        field=((1.05, 0.4, 0.4), (1.9, 1.1, 0.8)),
    ),
}
