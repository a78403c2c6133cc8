"""Which settings make a run's task what it is. Scores of different tasks cannot be compared."""

import json
from collections.abc import Mapping
from typing import Any

from rl_train.config.run_config import Evaluation
from rl_train.config.trees import flatten
from rl_train.envs.config import EnvConfig

# These change how a task is learned, and no score. Every other setting of `env` counts.
LEARNING_ONLY = (
    *("_target_", "name", "num_envs", "features", "mirrors", "knowledge", "goal_task", "goal_path"),
    *("log_info", "action_masks", "single_instance", "clip_rewards", "terminal_on_life_loss"),
    *("vary_instances", "demo_keys"),
)
EVALUATED_AS = ("max_steps", "deterministic", "env")
DEFAULTS = {
    **dict(flatten(EnvConfig.model_construct().model_dump(), "env.")),
    **dict(flatten(Evaluation().model_dump(include=set(EVALUATED_AS)), "eval.")),
}


def task_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Defaults are left out, so that an unstated setting and its default are the same task."""
    return {
        key: value
        for key, value in sorted(settings.items())
        if _defines_task(key) and (key not in DEFAULTS or value != DEFAULTS[key])
    }


def evaluated_as(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The part of the task that a resumed run may change. As text, since NaN equals nothing."""
    return {
        key: json.dumps(value, default=str)
        for key, value in task_settings(settings).items()
        if key.startswith("eval.")
    }


def _defines_task(key: str) -> bool:
    group, _, rest = key.partition(".")
    name = rest.split(".")[0]
    return name in EVALUATED_AS if group == "eval" else group == "env" and name not in LEARNING_ONLY
