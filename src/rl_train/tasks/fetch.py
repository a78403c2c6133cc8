"""Fetch tasks on which hindsight alone stalls, built by editing the installed models."""

from typing import Any

import mujoco
import numpy as np
from gymnasium.utils import EzPickle
from gymnasium_robotics.envs.fetch import MujocoFetchEnv
from gymnasium_robotics.utils.mujoco_utils import MujocoModelNames

from rl_train.core.protocols import Array
from rl_train.tasks.fetch_layouts import LAYOUTS

TABLE_TOP = 0.4
CLEAR_OF_WALLS = 0.3  # above the table
WALL_COLOUR = (0.35, 0.5, 0.75, 1.0)
SETTLING_STEPS = 200


def use_model(env: Any, spec: mujoco.MjSpec) -> None:
    """Puts an edited model in place of the one that the task has loaded."""
    spec.visual.global_.offwidth, spec.visual.global_.offheight = env.width, env.height
    env.model = spec.compile()
    env.data, env._model_names = mujoco.MjData(env.model), MujocoModelNames(env.model)


class FetchLayout(MujocoFetchEnv, EzPickle):  # type: ignore[misc]
    def __init__(self, layout: str, reward_type: str = "sparse", **kwargs: Any) -> None:
        self.layout = plan = LAYOUTS[layout]
        self.goal_field, self.waypoints = plan.field, plan.waypoints
        base = {"robot0:slide0": 0.05 if plan.scene == "slide" else 0.405, "robot0:slide1": 0.48}
        # Out of the arm's way until the first reset.
        resting = {"object0:joint": [1.45, 0.45, 0.425, 1, 0, 0, 0]} if plan.object_xy else {}
        super().__init__(
            model_path=f"fetch/{plan.scene}.xml",
            initial_qpos={**base, **resting},
            has_object=plan.object_xy is not None,
            block_gripper=plan.scene != "pick_and_place",
            gripper_extra_height=CLEAR_OF_WALLS if plan.start else plan.gripper_height,
            distance_threshold=plan.radius,
            reward_type=reward_type,
            n_substeps=20,
            # The stock sampling, which the methods below replace.
            target_in_the_air=False,
            target_offset=0.0,
            obj_range=0.15,
            target_range=0.15,
            **kwargs,
        )
        EzPickle.__init__(self, layout, reward_type, **kwargs)

    def _env_setup(self, initial_qpos: dict[str, Any]) -> None:
        if self.layout.obstacles:
            self._add_boxes()
        super()._env_setup(initial_qpos)
        if self.layout.start is not None:
            for height in (CLEAR_OF_WALLS, 0.0):
                self.data.mocap_pos[0] = (*self.layout.start, TABLE_TOP + height)
                mujoco.mj_step(self.model, self.data, nstep=SETTLING_STEPS)
            self.initial_gripper_xpos = self.data.site("robot0:grip").xpos.copy()

    def _add_boxes(self) -> None:
        spec = mujoco.MjSpec.from_file(self.fullpath)
        box = mujoco.mjtGeom.mjGEOM_BOX
        for number, (centre, half) in enumerate(self.layout.obstacles):
            name = f"obstacle{number}"
            spec.worldbody.add_geom(name=name, type=box, pos=centre, size=half, rgba=WALL_COLOUR)
        for centre, half in self.layout.tables:
            spec.worldbody.add_geom(type=box, pos=centre, size=half, material="table_mat")
        use_model(self, spec)

    def _reset_sim(self) -> bool:
        """False, to be called again, if the object would start inside locked fingers.

        Free fingers give way, so some episodes start with the cube between them.
        """
        super()._reset_sim()
        if self.layout.object_xy is None:
            return True
        offset = self.np_random.uniform(*np.transpose(self.layout.object_xy))
        self.data.joint("object0:joint").qpos[:2] = self.initial_gripper_xpos[:2] + offset
        mujoco.mj_forward(self.model, self.data)
        if not self.block_gripper:
            return True
        bodies = self.model.geom_bodyid[self.data.contact.geom]
        touching = bodies[(bodies == self.model.body("object0").id).any(1)]
        return not any(self.model.body(body).name.startswith("robot0") for body in touching.flat)

    def _sample_goal(self) -> Array:
        plan = self.layout
        if plan.goal_choices is not None:
            xy = np.array([self.np_random.choice(options) for options in plan.goal_choices])
        else:
            xy = self.np_random.uniform(*np.transpose(plan.goal_xy))
        goal = np.array([*xy, plan.goal_z])
        if plan.start is None:
            x, y, z = self.initial_gripper_xpos
            goal += (x, y, self.height_offset if self.has_object else z)
        return goal
