"""A pick and place around a block, and a demonstrator who pauses and passes it on either side.

python scripts/two_routes.py TwoRoutes-v0 demos.npz
rl-train --config-dir scripts algo=flow_bc env=two_routes:TwoRoutes-v0 demos=demos.npz
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from scripted_demos import OPEN, SHUT, main

from rl_train.core.protocols import Array
from rl_train.tasks.fetch_layouts import LAYOUTS

STEPS = 100
MIDDLE, DETOUR, CARRIED_AT = np.array([1.3, 0.75]), 0.17, 0.46
BLOCK = ((*MIDDLE, 0.46), (0.06, 0.03, 0.06))
PAUSES_A_STEP, PAUSE_STEPS, TREMOR = 0.04, (2, 8), 0.05
SIDE, VIEW = 64, 0.64  # pixels, and metres


def make(camera: bool = False, **kwargs: Any) -> gym.Env[Any, Any]:
    from rl_train.tasks.fetch import FetchLayout

    goals = (1.22, 1.38), (0.5, 0.6)
    LAYOUTS["TwoRoutes"] = replace(LAYOUTS["FetchPickObstacle"], obstacles=(BLOCK,), goal_xy=goals)
    env = FetchLayout("TwoRoutes", **kwargs)
    return FromAbove(env) if camera else env


class FromAbove(gym.ObservationWrapper[Any, Any, Any]):
    """The arm's joints, and a picture of the cube, goal and gripper. It needs no OpenGL."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        picture, joints = spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8), spaces.Box(-9, 9, (9,))
        self.observation_space = spaces.Dict(camera=picture, joints=joints)
        self.axes = MIDDLE[:, None] + np.linspace(-VIEW / 2, VIEW / 2, SIDE)

    def observation(self, state: Any) -> dict[str, Array]:
        things = state["achieved_goal"], state["desired_goal"], state["observation"]
        picture = np.stack([self._square(thing[:2]) for thing in things], -1)
        joints = self.unwrapped.data.qpos[6:15]  # after the base, the torso and the head
        return {"camera": np.uint8(255 * picture), "joints": np.float32(joints)}

    def _square(self, centre: Array) -> Array:
        covered = (0.5 + (0.025 - np.abs(self.axes - centre[:, None])) * SIDE / VIEW).clip(0, 1)
        return np.outer(*covered)


def plan(world: Any, rng: np.random.Generator) -> Iterator[list[float]]:
    gripper, cube = (world.data.site(name).xpos for name in ("robot0:grip", "object0"))
    speed, x = rng.uniform(0.5, 0.9), MIDDLE[0] + rng.choice([-DETOUR, DETOUR])

    def move(target: list[float], fingers: float, within: float = 0.02) -> Iterator[list[float]]:
        while np.linalg.norm(offset := target - gripper) > within:
            yield [*20 * offset / max(1, 20 * np.abs(offset).max() / speed), fingers]

    yield from move([*gripper[:2], 0.49], SHUT)
    yield from move([*cube[:2], 0.49], OPEN, 0.012)
    yield from move([*cube], OPEN, 0.012)
    yield from [[0, 0, 0, SHUT]] * 3
    for point in ([x, 0.88], [x, 0.62], world.goal[:2]):
        yield from move([*point, CARRIED_AT], SHUT, 0.03)
    while True:
        yield [*(10 * (world.goal + np.array([0, 0, 0.025]) - cube)).clip(-speed, speed), SHUT]


def demonstrator(world: Any, rng: np.random.Generator) -> Iterator[Array]:
    """Its hand trembles as it moves, and now and then stops, for no reason that shows."""
    for *motion, fingers in plan(world, rng):
        yield np.float32([*rng.normal(motion, TREMOR), fingers]).clip(-1, 1)
        if rng.random() < PAUSES_A_STEP:
            yield from [np.float32([0, 0, 0, fingers])] * rng.integers(*PAUSE_STEPS)


gym.register("TwoRoutes-v0", make, max_episode_steps=STEPS)
gym.register("TwoRoutesCamera-v0", make, max_episode_steps=STEPS, kwargs={"camera": True})

if __name__ == "__main__":
    main(demonstrator, ["TwoRoutes-v0", "TwoRoutesCamera-v0"], episodes=200)
