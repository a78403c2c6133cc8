"""A reinforcement-learning experiment runner.

The names here and in `rl_train.extend` are the public API. Every other module is internal.
"""

from rl_train.api import load_policy, train
from rl_train.core.errors import InputError, RunError
from rl_train.core.robotics_mend import mend_robotics as _mend_robotics
from rl_train.tasks import register_tasks as _register_tasks

__all__ = ["InputError", "RunError", "load_policy", "train"]

_register_tasks()
_mend_robotics()
