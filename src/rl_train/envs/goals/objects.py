"""Goals that hold the positions of several objects, one after another."""

from collections.abc import Callable

import numpy as np

from rl_train.core.protocols import Array
from rl_train.envs.layers import AnyEnv

AT_REST = 0.01  # of the distance to the goal, in one step


def by_object(goals: Array, objects: int) -> Array:
    """`[..., goal]` as `[..., objects, position]`."""
    return goals.reshape(*goals.shape[:-1], objects, goals.shape[-1] // objects)


def object_gaps(first: Array, second: Array, objects: int) -> Array:
    """`[..., objects]`."""
    return np.linalg.norm(by_object(first - second, objects), axis=-1)


def states_one_point(env: AnyEnv, goals: Array) -> bool:
    """Whether the task gives a distance, or any geometry, in all of a goal's coordinates."""
    places = (getattr(env.unwrapped, name, ()) for name in ("obstacles", "goal_field", "waypoints"))
    return env.has_wrapper_attr("goal_distance") or any(
        np.shape(points)[-1:] == goals.shape[1:] for points in places
    )


def count_objects(
    before: Array, after: Array, desired: Array, is_alike: Callable[[Array], bool]
) -> int:
    """From a few first steps. `is_alike(order)`: does the reward ignore that order of coordinates?

    Objects share a workspace, count equally, and one of them rests. That tells them from a pose,
    a position with a velocity, or joint angles.
    """
    size = desired.shape[1]
    for objects in (size // axes for axes in (3, 2) if size % axes == 0 and size > axes):
        seen = by_object(np.concatenate([after, desired]), objects)
        extents, centres = np.linalg.norm(np.ptp(seen, axis=0), axis=-1), seen.mean(0)
        shared = max(np.linalg.norm(np.ptp(centres, axis=0)), np.ptp(extents)) < extents.min()
        steps, gaps = (np.median(object_gaps(after, g, objects), 0) for g in (before, desired))
        order = np.roll(np.arange(size), size // objects)
        if shared and steps.min() < AT_REST * gaps.max() and is_alike(order):
            return objects
    return 1
