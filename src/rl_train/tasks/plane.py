"""A point in a square, with a far goal (Zhu et al. 2021), and the same behind a wall."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from PIL import Image, ImageDraw

from rl_train.core.protocols import Array, Columns

SIDE = 20.0
GOAL_SPREAD = 0.5
# Centre and half-sizes: along y = 10, from the left edge to x = 16.
WALL = ((8.0, 10.0), (8.0, 0.25))
PIXELS_PER_UNIT = 12


class Plane(gym.Env[Columns, Array]):
    """The action is added to the position. The point slides along the wall, as along the edges."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}
    distance_threshold = 0.15
    goal_field = ((0.0, 0.0), (SIDE, SIDE))

    def __init__(self, wall: bool = False, render_mode: str | None = None) -> None:
        self.obstacles = [WALL] if wall else []
        self.start, self.target = ((2.0, 2.0), (2.0, 18.0)) if wall else ((0.0, 0.0), (18.0, 18.0))
        self.render_mode = render_mode
        keys = ("observation", "achieved_goal", "desired_goal")
        self.observation_space = spaces.Dict({key: spaces.Box(0, SIDE, (2,)) for key in keys})  # type: ignore[assignment]
        self.action_space = spaces.Box(-1, 1, (2,))

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Columns, dict[str, Any]]:
        super().reset(seed=seed)
        self.position = np.array(self.start, np.float32)
        offset = self.np_random.uniform(-GOAL_SPREAD, GOAL_SPREAD, 2)
        self.goal = (self.target + offset).astype(np.float32)
        return self._observation(), {}

    def step(self, action: Array) -> tuple[Columns, float, bool, bool, dict[str, Any]]:
        moved = (self.position + np.asarray(action, np.float32).clip(-1, 1)).clip(0, SIDE)
        here, (x, y) = self.position.tolist(), moved.tolist()
        for end in ([x, y], [x, here[1]], [here[0], y]):
            if not any(_touches(here, end, box) for box in self.obstacles):
                self.position = np.array(end, np.float32)
                break
        reward = float(self.compute_reward(self.position, self.goal, {}))
        return self._observation(), reward, False, False, {"is_success": reward == 0}

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Array:
        squared = np.square(achieved_goal - desired_goal).sum(-1)
        return 0.0 - (squared > self.distance_threshold**2)

    def compute_terminated(self, achieved_goal: Array, desired_goal: Array, info: Any) -> bool:
        return False

    def render(self) -> Any:
        image = Image.new("RGB", (int(SIDE) * PIXELS_PER_UNIT,) * 2, "white")
        draw = ImageDraw.Draw(image)
        for centre, half in np.array(self.obstacles) * PIXELS_PER_UNIT:
            draw.rectangle([*(centre - half), *(centre + half)], "dimgray")
        for point, colour in ((self.goal, "red"), (self.position, "royalblue")):
            draw.ellipse([*(point * PIXELS_PER_UNIT - 4), *(point * PIXELS_PER_UNIT + 4)], colour)
        return np.asarray(image)[::-1].copy()

    def _observation(self) -> Columns:
        here = self.position
        return {
            "observation": here.copy(),
            "achieved_goal": here.copy(),
            "desired_goal": self.goal.copy(),
        }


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
