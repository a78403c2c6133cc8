"""What the small tasks share."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rl_train.core.protocols import Array, Columns

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class SmallTask(gym.Env[Any, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, observation: Any, action: Any, render_mode: str | None = None) -> None:
        self.observation_space, self.action_space = observation, action
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        return self._begin(), {}

    def _begin(self) -> Any:
        """Sets up an episode, and returns its first observation."""
        raise NotImplementedError


class SparseGoalTask(SmallTask):
    """The reward is 0 within `distance_threshold` of the goal, and -1 elsewhere."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 20}
    distance_threshold: float
    goal: Array

    def __init__(self, state: int, goal: int, action: int, render_mode: str | None) -> None:
        sizes = {"observation": state, "achieved_goal": goal, "desired_goal": goal}
        observation = spaces.Dict({key: self._box(size) for key, size in sizes.items()})
        super().__init__(observation, spaces.Box(-1, 1, (action,)), render_mode)

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Array:
        squared = np.square(achieved_goal - desired_goal).sum(-1)
        return 0.0 - (squared > self.distance_threshold**2)

    def compute_terminated(self, achieved_goal: Array, desired_goal: Array, info: Any) -> bool:
        return False

    def _box(self, size: int) -> spaces.Space[Any]:
        return spaces.Box(-np.inf, np.inf, (size,), np.float64)

    def _observation(self, state: Array, achieved: Array) -> Columns:
        goals = {"achieved_goal": achieved.copy(), "desired_goal": self.goal.copy()}
        return {"observation": state.copy(), **goals}

    def _outcome(self, observation: Columns) -> Step:
        reward = float(self.compute_reward(observation["achieved_goal"], self.goal, {}))
        return observation, reward, False, False, {"is_success": reward == 0}
