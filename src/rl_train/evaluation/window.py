"""`rl-eval --render`: watching in the task's own window."""

import os
import sys

from rl_train.core.errors import InputError
from rl_train.envs.config import EnvConfig
from rl_train.envs.layers import AnyEnv

INSTEAD = "--video DIR needs no window."


def with_window(settings: EnvConfig) -> EnvConfig:
    if settings.pixels.render:
        raise InputError(f"--render: the policy observes what the task draws. {INSTEAD}")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise InputError(f"--render needs a screen, and DISPLAY is not set. {INSTEAD}")
    return settings.model_copy(update={"kwargs": {**settings.kwargs, "render_mode": "human"}})


def require_window(env: AnyEnv, settings: EnvConfig) -> None:
    if "human" not in env.metadata.get("render_modes", ()):
        raise InputError(f"--render: {settings.id} has no human or rgb_array render mode.")
