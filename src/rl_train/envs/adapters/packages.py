"""What we know of the packages that tasks come from."""

import contextlib
import importlib
import importlib.util
import io
from typing import Any

import gymnasium as gym

from rl_train.envs.layers import layers

# These register their ids on import, and are tried in turn for an id that is not yet known.
REGISTERING_PACKAGES = ("gymnasium_robotics", "minigrid", "ale_py")
# These draw from `np_random` alone and share nothing, so they are spared the checks of both.
SEEDED_MODULES = (
    "gymnasium.envs.classic_control.",
    "gymnasium.envs.mujoco.",
    "gymnasium.wrappers.common",
    "gymnasium_robotics.envs.fetch.",
    "gymnasium_robotics.envs.maze.",
    "gymnasium_robotics.envs.shadow_dexterous_hand.",
    "rl_train.",
)


def is_known(env: Any) -> bool:
    return all(type(layer).__module__.startswith(SEEDED_MODULES) for layer in layers(env))


def import_quietly(package: str) -> None:
    """Gymnasium-Robotics prints a notice about other tasks to standard error when imported."""
    with contextlib.redirect_stderr(io.StringIO()):
        importlib.import_module(package)


def register(env_id: str, is_users: bool) -> None:
    if "Fetch" in env_id:  # ours are registered already, but would import it noisily
        import_quietly("gymnasium_robotics")
    for package in REGISTERING_PACKAGES:
        if not is_users and env_id not in gym.registry and importlib.util.find_spec(package):
            import_quietly(package)


def goal_holders(env: Any) -> list[Any]:
    """Where a task may keep its `goal` and `distance_threshold`. panda-gym's are in a `task`."""
    return [env.unwrapped, getattr(env.unwrapped, "task", None)]
