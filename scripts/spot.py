"""An image task that no preset names, for checking defaults."""

from typing import Any

import gymnasium as gym
import numpy as np

SIDE, SPOT = 36, 4


class Spot(gym.Env[Any, Any]):
    """Each step shows a spot, and naming its quarter of the picture has reward 1."""

    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(4)
        self.quarter = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        return self._new_picture(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = float(action == self.quarter)
        return self._new_picture(), reward, False, False, {}

    def _new_picture(self) -> Any:
        self.quarter = int(self.np_random.integers(4))
        corner = SIDE // 2 * np.array(divmod(self.quarter, 2))
        row, column = corner + self.np_random.integers(SIDE // 2 - SPOT + 1, size=2)
        picture = np.zeros((SIDE, SIDE, 3), np.uint8)
        picture[row : row + SPOT, column : column + SPOT] = 255
        return picture


gym.register("Spot-v0", Spot, max_episode_steps=10)
