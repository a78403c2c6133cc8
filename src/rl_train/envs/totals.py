"""Adding a step to its episode's totals."""

import math
from collections.abc import Mapping
from typing import Any

from gymnasium import spaces

from rl_train.core.protocols import Array, Episode
from rl_train.core.spec import Observations
from rl_train.envs.config import EnvConfig
from rl_train.envs.contract import number, success_in
from rl_train.envs.measures import measures

NEW_EPISODE = Episode(0.0, 0, None, None)


def with_step(
    episode: Episode, reward: float, info: Mapping[str, Any], is_last: bool, settings: EnvConfig
) -> Episode:
    cost, logged = episode.cost, episode.info
    if "cost" in info:
        cost = (cost or 0.0) + number('info["cost"]', info["cost"])
    at_any_step = settings.success == "any"
    success = success_in(info, is_last or at_any_step, settings.success_key)
    if at_any_step and (episode.success or success is None):
        success = episode.success
    if settings.log_info:
        logged = dict(logged or {})
        for key, value in measures(info, settings.log_info):
            total, steps = logged.get(key, (0.0, 0))
            logged[key] = total + value, steps + 1
    return Episode(episode.reward + reward, episode.length + 1, success, cost, logged)


def with_distance(episode: Episode, spec: Observations, last_obs: Array) -> Episode:
    achieved, desired = last_obs[spec.achieved], last_obs[spec.desired]
    if not isinstance(spec.goal_space, spaces.Box) or achieved.shape != desired.shape:
        return episode
    return episode._replace(distance=math.dist(achieved, desired))
