"""highway-env's parking, whose goal is set in no usual way."""

import math
from typing import Any

import numpy as np

from rl_train.core.protocols import Array


def is_parking(env: Any) -> bool:
    return any(cls.__module__ == "highway_env.envs.parking_env" for cls in type(env).__mro__)


def set_parking_goal(parking: Any, goal: Array) -> Array:
    """highway-env's goal is a landmark, which stands still whatever velocity is asked of it."""
    observer, spot = parking.observation_type, parking.controlled_vehicles[0].goal
    wanted = dict(zip(observer.features, goal * observer.scales, strict=True))
    spot.position = np.array([wanted["x"], wanted["y"]])
    spot.heading = math.atan2(wanted["sin_h"], wanted["cos_h"])
    return observer.observe()["desired_goal"]
