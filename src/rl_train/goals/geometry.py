"""Where a task's goals lie, and what stands in the way."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.envs.task import Task
from rl_train.goals.config import GoalCurriculumConfig

# Box geoms of a MuJoCo model with these names are obstacles. The second is the mazes' walls.
OBSTACLE_NAMES = ("obstacle", "block_")
MUJOCO_BOX = 6
MIN_UNIT = 0.02  # of the field's diagonal
SURVEY_RESETS = 100


@dataclass(frozen=True)
class Geometry:
    """Of one object. A goal holds the positions of `objects` of them."""

    low: Array  # the field's corners
    high: Array
    obstacles: Array  # [boxes, 2, dimensions]: centre and half-sizes
    radius: float
    objects: int = 1

    @property
    def unit(self) -> float:
        """A short way: the radius, unless that is tiny beside the field."""
        return max(self.radius, MIN_UNIT * float(np.linalg.norm(self.high - self.low)))

    @property
    def tolerance(self) -> float:
        """Near enough to a goal to move on. Precision can be learned at the task's own goals."""
        return max(self.radius, self.unit / 2)


def geometry_of(task: Task, config: GoalCurriculumConfig) -> Geometry:
    env, obs = task.spare.env.unwrapped, task.spec.obs
    objects = task.goals.objects if task.goals else 1
    size = (obs.desired.stop - obs.desired.start) // objects
    given = [(box.centre, box.half_size) for box in config.obstacles]
    corners = [corner for corner in (config.field_low, config.field_high) if corner is not None]
    if any(len(point) != size for point in [*corners, *(point for box in given for point in box)]):
        raise InputError(
            f"goals.obstacles, goals.field_low and goals.field_high need {size} numbers for each "
            f"point, as this task's goals have for each object (env.goal_objects={objects})."
        )
    own = getattr(env, "obstacles", None) or _boxes_in_model(env, size)
    obstacles = np.array([*own, *given], float).reshape(-1, 2, size)
    corners_seen = _field(task, obstacles[: len(own)]).reshape(-1, size)
    low, high = corners_seen.min(0), corners_seen.max(0)
    low = low if config.field_low is None else np.array(config.field_low)
    high = high if config.field_high is None else np.array(config.field_high)
    if (low >= high).any():
        raise InputError(f"goals.field_low ({low}) must be below goals.field_high ({high}).")
    owner = env if hasattr(env, "distance_threshold") else getattr(env, "task", None)  # panda-gym
    radius = config.radius or getattr(owner, "distance_threshold", None) or task.success_radius
    return Geometry(low, high, obstacles, radius, objects)


def _boxes_in_model(env: Any, size: int) -> list[tuple[Array, Array]]:
    """Each as the axis-aligned box around it."""
    if not hasattr(getattr(env, "model", None), "ngeom") or size > 3:
        return []
    boxes = []
    for index in range(env.model.ngeom):
        geom, placed = env.model.geom(index), env.data.geom(index)
        if geom.name.startswith(OBSTACLE_NAMES) and geom.type[0] == MUJOCO_BOX:
            half = np.abs(placed.xmat.reshape(3, 3)) @ geom.size
            boxes.append((placed.xpos[:size].copy(), half[:size]))
    return boxes


def _field(task: Task, obstacles: Array) -> Array:
    """Points that span it: as the task states, else as its goal space bounds, else all we see."""
    env, obs = task.spare.env.unwrapped, task.spec.obs
    if hasattr(env, "goal_field"):
        return np.array(env.goal_field, float)
    space = obs.goal_space
    if isinstance(space, spaces.Box) and space.is_bounded() and np.abs(space.high).max() < 1e6:
        return np.array([space.low, space.high], float)
    _, starts = task.draw_starts(task.trial_rng, SURVEY_RESETS)
    seen = np.concatenate([starts[:, obs.achieved], starts[:, obs.desired]])
    seen = seen.reshape(-1, obstacles.shape[-1])
    padding = 0.25 * np.linalg.norm(np.ptp(seen, axis=0)) + 1e-3
    centres, halves = obstacles[:, 0], obstacles[:, 1]
    return np.concatenate([seen - padding, seen + padding, centres - halves, centres + halves])
