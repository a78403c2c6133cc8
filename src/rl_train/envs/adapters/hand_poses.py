"""A correction to Gymnasium-Robotics' distance between poses whose z angle does not count."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from rl_train.core.protocols import Array


def correct_batched_distance(hand: Any) -> None:
    """Given a batch, the stock one copies the third row where it means to copy each z angle."""
    if not (
        getattr(hand, "ignore_z_target_rotation", False)
        and type(hand)._goal_distance.__module__.startswith("gymnasium_robotics.")
    ):
        return
    from gymnasium_robotics.utils.rotations import euler2quat, quat2euler

    stock = type(hand)._goal_distance
    counting_z = SimpleNamespace(
        target_position=hand.target_position,
        target_rotation=hand.target_rotation,
        ignore_z_target_rotation=False,
    )

    def distance(achieved: Array, desired: Array) -> Any:
        angles = quat2euler(achieved[..., 3:])
        angles[..., 2] = quat2euler(desired[..., 3:])[..., 2]
        turned = np.concatenate([achieved[..., :3], euler2quat(angles)], -1)
        return stock(counting_z, turned, desired)

    hand._goal_distance = distance
