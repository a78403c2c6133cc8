"""Drawing a task without changing it."""

import copy
from typing import Any

from rl_train.envs.layers import AnyEnv


def is_mujoco(env: AnyEnv) -> bool:
    return type(getattr(env.unwrapped, "data", None)).__name__ == "MjData"


def draw(env: AnyEnv) -> Any:
    if not is_mujoco(env):
        return env.render()
    import mujoco

    # Fetch's render runs mj_forward, after which the video would diverge from the scored episode.
    task: Any = env.unwrapped
    before, pixels = copy.copy(task.data), env.render()
    mujoco.mj_copyData(task.data, task.model, before)
    return pixels
