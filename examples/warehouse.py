"""A goal task of one's own: the one that docs/tutorial.md trains with a curriculum."""

from typing import Any

import gymnasium as gym
import numpy as np

SIDE, SPEED = 10.0, 0.3
SHELF_CENTRE, SHELF_HALF_SIZE = np.array([5.0, 4.0]), np.array([0.5, 4.0])
START, BAY = np.array([2.0, 1.0]), np.array([8.0, 1.0])


class Warehouse(gym.Env):
    """Drive a cart round a shelf, and park it in the bay on the other side."""

    distance_threshold = 0.3
    obstacles = [(SHELF_CENTRE, SHELF_HALF_SIZE)]

    def __init__(self) -> None:
        floor = gym.spaces.Box(0, SIDE, (2,), np.float64)
        self.observation_space = gym.spaces.Dict(
            observation=floor, achieved_goal=floor, desired_goal=floor
        )
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict, dict]:
        super().reset(seed=seed)
        self.position = START + self.np_random.uniform(-0.5, 0.5, 2)
        self.goal = BAY + self.np_random.uniform(-0.5, 0.5, 2)
        return self.observe(), {}

    def step(self, action: np.ndarray) -> tuple[dict, float, bool, bool, dict]:
        for move in np.diag(SPEED * action):  # one axis at a time, so the cart slides along a shelf
            moved = np.clip(self.position + move, 0, SIDE)
            if (abs(moved - SHELF_CENTRE) > SHELF_HALF_SIZE).any():
                self.position = moved
        reward = float(self.compute_reward(self.position, self.goal, {}))
        return self.observe(), reward, False, False, {"is_success": reward == 0}

    def compute_reward(self, achieved_goal: np.ndarray, desired_goal: np.ndarray, info: Any) -> Any:
        distance = np.linalg.norm(achieved_goal - desired_goal, axis=-1)
        return np.where(distance < self.distance_threshold, 0.0, -1.0)

    def observe(self) -> dict[str, np.ndarray]:
        here, goal = self.position.copy(), self.goal.copy()
        return {"observation": here, "achieved_goal": here, "desired_goal": goal}


gym.register("Warehouse-v0", Warehouse, max_episode_steps=100)
