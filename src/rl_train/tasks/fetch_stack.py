"""Stacking two cubes with the Fetch arm, after Nair et al. 2018."""

from typing import Any

import mujoco
import numpy as np
from gymnasium.utils import EzPickle
from gymnasium_robotics.envs.fetch import MujocoFetchEnv
from gymnasium_robotics.utils import rotations

from rl_train.core.protocols import Array
from rl_train.tasks.fetch import use_model

CUBES, SIDE = 2, 0.05
RADIUS = 0.04  # under a side, so that a cube on the table is never in the upper place
SPREAD, APART = 0.15, 0.1  # of cubes and goals around the gripper's start, and from each other
UPPER_COLOUR = (0.2, 0.4, 0.9, 1.0)


class FetchStack(MujocoFetchEnv, EzPickle):  # type: ignore[misc]
    """A goal is the lower cube's place, then the upper's. Each cube out of place costs 1 a step."""

    cubes = CUBES
    goal_field = (1.05, 0.4, 0.4), (1.55, 1.1, 0.6)

    def __init__(self, **kwargs: Any) -> None:
        resting = {
            f"object{cube}:joint": [1.25, 0.53 + APART * cube, 0.4, 1, 0, 0, 0]
            for cube in range(CUBES)
        }
        super().__init__(
            model_path="fetch/pick_and_place.xml",
            initial_qpos={"robot0:slide0": 0.405, "robot0:slide1": 0.48, **resting},
            has_object=True,
            block_gripper=False,
            gripper_extra_height=0.2,
            distance_threshold=RADIUS,
            reward_type="sparse",
            n_substeps=20,
            target_in_the_air=False,
            target_offset=0.0,
            obj_range=SPREAD,
            target_range=SPREAD,
            **kwargs,
        )
        EzPickle.__init__(self, **kwargs)

    def compute_reward(self, achieved_goal: Array, goal: Array, info: Any) -> Array:
        offsets = np.reshape(achieved_goal - goal, (*np.shape(goal)[:-1], CUBES, 3))
        return 0.0 - (np.square(offsets).sum(-1) > RADIUS**2).sum(-1, dtype=np.float32)

    def _is_success(self, achieved_goal: Array, desired_goal: Array) -> Array:
        return self.compute_reward(achieved_goal, desired_goal, None) == 0

    def _env_setup(self, initial_qpos: dict[str, Any]) -> None:
        spec = mujoco.MjSpec.from_file(self.fullpath)
        upper = spec.worldbody.add_frame().attach_body(spec.copy().body("object0"), "upper_")
        upper.name = upper.geoms[0].name = upper.sites[0].name = "object1"
        upper.joints[0].name = "object1:joint"
        upper.geoms[0].rgba = upper.sites[0].rgba = UPPER_COLOUR
        floor = spec.body("floor0")
        floor.add_site(name="target1", size=spec.site("target0").size, rgba=UPPER_COLOUR)
        use_model(self, spec)
        super()._env_setup(initial_qpos)

    def _reset_sim(self) -> bool:
        """False, to be called again, if the cubes would start close together."""
        super()._reset_sim()
        upper = self.data.joint("object1:joint").qpos
        upper[:2] = self.initial_gripper_xpos[:2] + self.np_random.uniform(-SPREAD, SPREAD, 2)
        mujoco.mj_forward(self.model, self.data)
        return bool(np.linalg.norm(upper[:2] - self.data.site("object0").xpos[:2]) >= APART)

    def _sample_goal(self) -> Array:
        base = super()._sample_goal()
        return np.concatenate([base, np.add(base, (0, 0, SIDE))])

    def _get_obs(self) -> dict[str, Array]:
        """The stock observation, and then the upper cube's entries as it has the lower's."""
        stock, upper = super()._get_obs(), self.data.site("object1")
        grip, grip_velocity = stock["observation"][:3], stock["observation"][20:23]
        pieces = [
            stock["observation"],
            upper.xpos,
            upper.xpos - grip,
            rotations.mat2euler(upper.xmat.reshape(3, 3)),
            self._utils.get_site_xvelp(self.model, self.data, "object1") * self.dt - grip_velocity,
            self._utils.get_site_xvelr(self.model, self.data, "object1") * self.dt,
        ]
        achieved = np.concatenate([stock["achieved_goal"], upper.xpos])
        return {**stock, "observation": np.concatenate(pieces), "achieved_goal": achieved}

    def _render_callback(self) -> None:
        for cube, place in enumerate(self.goal.reshape(CUBES, 3)):
            self.model.site(f"target{cube}").pos = place - self.data.body("floor0").xpos
        mujoco.mj_forward(self.model, self.data)
