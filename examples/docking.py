"""A task of one's own: an ordinary Gymnasium environment, registered when it is imported."""

from typing import Any

import gymnasium as gym
import numpy as np

SPEED = 0.2
PIXELS = 96


class Docking(gym.Env):
    """Steer a boat into the dock at the origin, and hold it there against a current."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}

    def __init__(self, current: float = 0.05, render_mode: str | None = None) -> None:
        self.current, self.render_mode = np.array([current, 0.0]), render_mode
        self.observation_space = gym.spaces.Box(-1, 1, (2,), np.float64)
        self.action_space = gym.spaces.Box(-SPEED, SPEED, (2,), np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.position = self.np_random.uniform(-1, 1, 2)
        return self.position, {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.position = np.clip(self.position + action + self.current, -1, 1)
        distance = float(np.linalg.norm(self.position))
        return self.position, -distance, False, False, {"is_success": distance < 0.15}

    def render(self) -> np.ndarray:
        picture = np.full((PIXELS, PIXELS, 3), (30, 90, 150), np.uint8)
        for place, colour in ((np.zeros(2), (160, 110, 50)), (self.position, (255, 255, 255))):
            x, y = ((place + 1) / 2 * (PIXELS - 6)).astype(int)
            picture[y : y + 6, x : x + 6] = colour
        return picture


gym.register("Docking-v0", Docking, max_episode_steps=20)
