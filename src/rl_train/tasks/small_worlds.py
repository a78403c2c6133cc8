"""Small tasks for exploration and for learning from pixels."""

from typing import Any

import numpy as np
from gymnasium import spaces

from rl_train.core.protocols import Array
from rl_train.tasks.base import SmallTask, Step


class Corridor(SmallTask):
    """Thirty cells. Only the far end has a reward, and random steps rarely get there."""

    CELLS = 30
    cell: int

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(spaces.Discrete(self.CELLS), spaces.Discrete(2), render_mode)

    def step(self, action: int) -> Step:
        self.cell = max(self.cell + (1 if action else -1), 0)
        arrived = self.cell == self.CELLS - 1
        return self.cell, float(arrived), arrived, False, {"is_success": arrived}

    def render(self) -> Any:
        picture = np.zeros((4, self.CELLS, 3), np.uint8)
        picture[:, -1, 1] = picture[:, self.cell, 0] = 255
        return picture

    def _begin(self) -> int:
        self.cell = 0
        return self.cell


class Catch(SmallTask):
    """A ball falls on a paddle that goes left, stays or goes right. `noise` speckles the image."""

    ROWS, COLUMNS = 10, 5
    paddle: int

    def __init__(self, noise: float = 0.0, render_mode: str | None = None) -> None:
        image = spaces.Box(0, 255, (self.ROWS, self.COLUMNS, 1), np.uint8)
        super().__init__(image, spaces.Discrete(3), render_mode)
        self.noise = noise

    def step(self, action: int) -> Step:
        self.paddle = min(max(self.paddle + int(action) - 1, 0), self.COLUMNS - 1)
        self.row += 1
        landed = self.row == self.ROWS - 1
        reward = landed * (1.0 if self.paddle == self.column else -1.0)
        return self._observe(), reward, landed, False, {}

    def render(self) -> Any:
        return self.image.repeat(3, -1)

    def _begin(self) -> Array:
        self.row, self.column = 0, int(self.np_random.integers(self.COLUMNS))
        self.paddle = self.COLUMNS // 2
        return self._observe()

    def _observe(self) -> Array:
        image = np.zeros((self.ROWS, self.COLUMNS, 1))
        image[self.row, self.column] = image[-1, self.paddle] = 1
        if self.noise:
            image += self.np_random.normal(0, self.noise, image.shape)
        self.image: Array = (255 * image.clip(0, 1)).astype(np.uint8)
        return self.image.copy()


class PixelPoint(SmallTask):
    """A red point moves by a tenth of its action. Reward: minus its distance to a green one."""

    SIDE = 24
    SPOT = 0.1  # the standard deviation of a point's blur, where the picture runs from -1 to 1
    position: Array
    target: Array

    def __init__(self, render_mode: str | None = None) -> None:
        image = spaces.Box(0, 255, (self.SIDE, self.SIDE, 3), np.uint8)
        super().__init__(image, spaces.Box(-1, 1, (2,)), render_mode)
        self.axis = np.linspace(-1, 1, self.SIDE)

    def step(self, action: Array) -> Step:
        self.position = (self.position + 0.1 * np.clip(action, -1, 1)).clip(-1, 1)
        distance = float(np.linalg.norm(self.position - self.target))
        return self._observe(), -distance, False, False, {}

    def render(self) -> Any:
        return self._observe()

    def _begin(self) -> Array:
        self.position, self.target = self.np_random.uniform(-1, 1, (2, 2))
        return self._observe()

    def _observe(self) -> Array:
        image = np.zeros((self.SIDE, self.SIDE, 3), np.uint8)
        for channel, point in enumerate((self.position, self.target)):
            across, down = np.exp(-0.5 * np.square((self.axis - point[:, None]) / self.SPOT))
            image[..., channel] = 255 * np.outer(down, across)
        return image
