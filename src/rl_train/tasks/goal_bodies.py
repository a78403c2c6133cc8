"""Two of MapGo's goal tasks (Zhu et al. 2021): a three-link reacher, and a cheetah's speed."""

from typing import Any

import mujoco
import numpy as np
from gymnasium.envs.mujoco.half_cheetah_v5 import HalfCheetahEnv
from PIL import Image, ImageDraw

from rl_train.core.protocols import Array, Columns
from rl_train.tasks.base import SparseGoalTask, Step

LINKS = (0.1, 0.1, 0.11)
GOAL_DISC = 0.2
FRAME_SKIP = 2
PICTURE = 320
TOP_SPEED = 6.0
FORWARD_SPEED = slice(8, 9)  # within HalfCheetah's observation


class ThreeLinkReacher(SparseGoalTask):
    """The state is the joints' cosines, sines and speeds, and the fingertip. It omits the goal."""

    distance_threshold = 0.02

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(11, 2, len(LINKS), render_mode)
        spec = mujoco.MjSpec()
        spec.option.timestep = 0.01
        body, offset = spec.worldbody, 0.0
        for number, length in enumerate(LINKS):
            body, name = body.add_body(pos=(offset, 0, 0)), f"joint{number}"
            # Armature, damping and gear are those of Gymnasium's two-link Reacher.
            body.add_joint(name=name, axis=(0, 0, 1), armature=1, damping=1)
            capsule = {"type": mujoco.mjtGeom.mjGEOM_CAPSULE, "size": (0.01, 0, 0)}
            body.add_geom(fromto=(0, 0, 0, length, 0, 0), contype=0, conaffinity=0, **capsule)
            spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT).gear[0] = 200
            offset = length
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

    def _begin(self) -> Columns:
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = self.np_random.uniform(-0.1, 0.1, len(LINKS))
        share, turn = self.np_random.random(2)
        angle = 2 * np.pi * turn
        self.goal = GOAL_DISC * np.sqrt(share) * np.array([np.cos(angle), np.sin(angle)])
        return self._observe()

    def step(self, action: Array) -> Step:
        self.data.ctrl[:] = np.clip(action, -1, 1)
        mujoco.mj_step(self.model, self.data, nstep=FRAME_SKIP)
        return self._outcome(self._observe())

    def render(self) -> Any:
        image = Image.new("RGB", (PICTURE, PICTURE), "white")
        draw = ImageDraw.Draw(image)
        scale = PICTURE / (2.2 * sum(LINKS))
        goal, radius = PICTURE / 2 + scale * self.goal, scale * self.distance_threshold
        draw.ellipse([*(goal - radius), *(goal + radius)], "red")
        arm = PICTURE / 2 + scale * np.vstack([(0, 0), self._link_ends()])
        draw.line(arm.ravel().tolist(), "royalblue", width=6, joint="curve")
        return np.asarray(image)[::-1].copy()

    def _link_ends(self) -> Array:
        heading = self.data.qpos.cumsum()
        return (np.array([np.cos(heading), np.sin(heading)]) * LINKS).cumsum(1).T

    def _observe(self) -> Columns:
        angles, tip = self.data.qpos, self._link_ends()[-1]
        state = np.concatenate([np.cos(angles), np.sin(angles), self.data.qvel, tip])
        return self._observation(state, tip)


class HalfCheetahTargetSpeed(SparseGoalTask):
    distance_threshold = 0.1

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(17, 1, 6, render_mode)
        self.cheetah = HalfCheetahEnv(render_mode=render_mode)

    def _begin(self) -> Columns:
        self.cheetah.np_random = self.np_random
        state, _ = self.cheetah.reset()
        self.goal = self.np_random.uniform(-TOP_SPEED, TOP_SPEED, 1)
        return self._observation(state, state[FORWARD_SPEED])

    def step(self, action: Array) -> Step:
        state = self.cheetah.step(action)[0]
        return self._outcome(self._observation(state, state[FORWARD_SPEED]))

    def render(self) -> Any:
        return self.cheetah.render()

    def close(self) -> None:
        self.cheetah.close()
