"""A point in a square, with a far goal (Zhu et al. 2021), and the same behind a wall."""

from typing import Any

import numpy as np
from gymnasium import spaces
from PIL import Image, ImageDraw

from rl_train.core.protocols import Array, Columns
from rl_train.tasks.base import SparseGoalTask, Step

SIDE = 20.0
GOAL_SPREAD = 0.5
# Centre and half-sizes: along y = 10, from the left edge to x = 16.
WALL = ((8.0, 10.0), (8.0, 0.25))
PIXELS_PER_UNIT = 12


class Plane(SparseGoalTask):
    """The action is added to the position. The point slides along the wall, as along the edges."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}
    distance_threshold = 0.15
    goal_field = ((0.0, 0.0), (SIDE, SIDE))

    def __init__(self, wall: bool = False, render_mode: str | None = None) -> None:
        super().__init__(2, 2, 2, render_mode)
        self.obstacles = [WALL] if wall else []
        self.start, self.target = ((2.0, 2.0), (2.0, 18.0)) if wall else ((0.0, 0.0), (18.0, 18.0))

    def _begin(self) -> Columns:
        self.position = np.array(self.start, np.float32)
        offset = self.np_random.uniform(-GOAL_SPREAD, GOAL_SPREAD, 2)
        self.goal = (self.target + offset).astype(np.float32)
        return self._observation(self.position, self.position)

    def step(self, action: Array) -> Step:
        moved = (self.position + np.asarray(action, np.float32).clip(-1, 1)).clip(0, SIDE)
        here, (x, y) = self.position.tolist(), moved.tolist()
        for end in ([x, y], [x, here[1]], [here[0], y]):
            if not any(_touches(here, end, box) for box in self.obstacles):
                self.position = np.array(end, np.float32)
                break
        return self._outcome(self._observation(self.position, self.position))

    def render(self) -> Any:
        image = Image.new("RGB", (int(SIDE) * PIXELS_PER_UNIT,) * 2, "white")
        draw = ImageDraw.Draw(image)
        for centre, half in np.array(self.obstacles) * PIXELS_PER_UNIT:
            draw.rectangle([*(centre - half), *(centre + half)], "dimgray")
        for point, colour in ((self.goal, "red"), (self.position, "royalblue")):
            draw.ellipse([*(point * PIXELS_PER_UNIT - 4), *(point * PIXELS_PER_UNIT + 4)], colour)
        return np.asarray(image)[::-1].copy()

    def _box(self, size: int) -> spaces.Box:
        return spaces.Box(0, SIDE, (size,))


def _touches(start: list[float], end: list[float], box: Any) -> bool:
    """Whether the segment meets the box: the times spent within each slab must overlap."""
    enter, leave = 0.0, 1.0
    for a, b, centre, half in zip(start, end, *box, strict=True):
        if a == b:
            if abs(a - centre) > half:
                return False
            continue
        near, far = sorted(((centre - half - a) / (b - a), (centre + half - a) / (b - a)))
        enter, leave = max(enter, near), min(leave, far)
    return enter <= leave
