"""Distances between goals. Infinity means that one cannot be reached from the other."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array
from rl_train.envs.goals.objects import by_object
from rl_train.envs.task import Task


class Distance:
    """Euclidean, unless a subclass says otherwise."""

    def pairs(self, points: Array, goals: Array) -> Array:
        """Between the rows of equal index."""
        return np.linalg.norm(points - goals, axis=-1)

    def table(self, points: Array, goals: Array) -> Array:
        """`[points, goals]`, for many points and few goals."""
        return cdist(points, goals)


class Stated(Distance):
    """A task's own function of two batches of goals."""

    def __init__(self, function: Callable[[Array, Array], Array]) -> None:
        self.function = function

    def pairs(self, points: Array, goals: Array) -> Array:
        return self.function(points, goals)

    def table(self, points: Array, goals: Array) -> Array:
        return np.stack([self.pairs(points, np.tile(goal, (len(points), 1))) for goal in goals], 1)


class OverObjects(Distance):
    """The sum, or with `np.max` the largest, of each object's distance."""

    def __init__(self, each: Distance, objects: int, reduce: Callable[..., Array] = np.sum) -> None:
        self.each, self.objects, self.reduce = each, objects, reduce

    def pairs(self, points: Array, goals: Array) -> Array:
        return self._over_objects(self.each.pairs, points, goals)

    def table(self, points: Array, goals: Array) -> Array:
        return self._over_objects(self.each.table, points, goals)

    def _over_objects(self, measure: Callable[[Array, Array], Array], *ends: Array) -> Array:
        first, second = (by_object(end, self.objects).swapaxes(0, 1) for end in ends)
        return self.reduce(list(map(measure, first, second)), axis=0)


def task_distance(task: Task) -> Distance:
    """Between two positions of one object."""
    env, native = task.spare.env, task.spec.obs.native_goals
    if task.goals and task.goals.objects > 1:
        return Distance()
    if env.has_wrapper_attr("goal_distance"):
        stated = env.get_wrapper_attr("goal_distance")
        return Stated(lambda a, b: np.asarray(stated(native(a), native(b))))
    if env.has_wrapper_attr("_goal_distance") and env.has_wrapper_attr("rotation_threshold"):
        # The Hand's poses: an angle counts as the shift that is equally near to success.
        pose_distance = env.get_wrapper_attr("_goal_distance")
        shift, angle = map(env.get_wrapper_attr, ("distance_threshold", "rotation_threshold"))
        return Stated(lambda a, b: np.dot([1, shift / angle], pose_distance(native(a), native(b))))
    return Distance()


class Route(Distance):
    """To the route, along it, and off it; straight between points beside the same leg."""

    def __init__(self, waypoints: Sequence[Sequence[float]], dimensions: int) -> None:
        if len(waypoints) < 2:
            raise InputError("distance=route needs at least two goals.waypoints.")
        if any(len(point) != dimensions for point in waypoints):
            raise InputError(f"Each of goals.waypoints needs {dimensions} numbers, as goals have.")
        self.corners = np.array(waypoints[:-1])
        self.legs = np.diff(waypoints, axis=0)
        self.lengths = np.linalg.norm(self.legs, axis=-1)
        if not self.lengths.all():
            raise InputError("Successive goals.waypoints must differ.")

    def pairs(self, points: Array, goals: Array) -> Array:
        (leg, along, off), (goal_leg, goal_along, goal_off) = map(self._place, (points, goals))
        by_route = off + np.abs(along - goal_along) + goal_off
        return np.where(leg == goal_leg, super().pairs(points, goals), by_route)

    def table(self, points: Array, goals: Array) -> Array:
        return self.pairs(points[:, None], goals[None])

    def _place(self, points: Array) -> tuple[Array, Array, Array]:
        """The nearest leg, the route's length up to the nearest point, and the distance to it."""
        relative = points[..., None, :] - self.corners
        fraction = ((relative * self.legs).sum(-1) / self.lengths**2).clip(0, 1)
        off = np.linalg.norm(relative - fraction[..., None] * self.legs, axis=-1)
        leg = off.argmin(-1)
        along = self.lengths.cumsum() - (1 - fraction) * self.lengths
        return leg, np.take_along_axis(along, leg[..., None], -1)[..., 0], off.min(-1)
