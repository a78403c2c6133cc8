"""A Fetch step without the stock one's name look-ups. The physics calls are the same."""

import math
from typing import Any

import gymnasium as gym
import numpy as np

from rl_train.core.protocols import Array
from rl_train.envs.layers import AnyEnv

KNOWN_MODULES = ("gymnasium_robotics.envs.fetch.", "rl_train.tasks.fetch")
METRES_PER_ACTION = 0.05
WRIST_ROTATION = np.array([1.0, 0.0, 1.0, 0.0])


def with_fast_steps(env: AnyEnv) -> AnyEnv:
    """`env` itself, unless it is a Fetch task whose every line we know."""
    spec = env.spec
    known = type(env.unwrapped).__module__.startswith(KNOWN_MODULES)
    if not known or spec is None or spec.additional_wrappers or env.render_mode is not None:
        return env
    stepper = FetchStepper(env.unwrapped)
    limit = spec.max_episode_steps
    return gym.wrappers.TimeLimit(stepper, limit) if limit else stepper


class FetchStepper(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, fetch: Any) -> None:
        import mujoco

        super().__init__(fetch)
        self.mujoco = mujoco
        self.fetch = fetch
        self.model, self.data = model, _ = fetch.model, fetch.data
        self.wrist = model.body("robot0:gripper_link").id
        self.grip = model.site("robot0:grip").id
        cubes = getattr(fetch, "cubes", int(fetch.has_object))
        self.objects = [model.site(f"object{cube}").id for cube in range(cubes)]
        fingers = [model.joint(f"robot0:{side}_gripper_finger_joint") for side in "rl"]
        self.finger_positions = np.array([joint.qposadr[0] for joint in fingers])
        self.finger_velocities = np.array([joint.dofadr[0] for joint in fingers])
        self.driven = model.jnt_qposadr[model.actuator_trnid[:, 0]]
        self.dt = self.fetch.dt
        self.linear, self.angular = np.zeros((2, 3, model.nv))

    def step(self, action: Array) -> tuple[dict[str, Array], float, bool, bool, dict[str, Any]]:
        fetch, model, data = self.fetch, self.model, self.data
        if len(self.driven):
            data.ctrl[:] = data.qpos[self.driven] + (0.0 if fetch.block_gripper else action[3])
        data.mocap_pos[0] = data.xpos[self.wrist] + action[:3] * METRES_PER_ACTION
        data.mocap_quat[0] = data.xquat[self.wrist] + WRIST_ROTATION
        self.mujoco.mj_step(model, data, nstep=fetch.n_substeps)
        if fetch.block_gripper:
            data.qpos[self.finger_positions] = 0.0
            self.mujoco.mj_forward(model, data)

        observation, achieved = self._observe()
        gaps = list(map(math.dist, achieved.reshape(-1, 3), fetch.goal.reshape(-1, 3)))
        sparse, radius = fetch.reward_type == "sparse", fetch.distance_threshold
        reward = -sum(float(gap > radius) if sparse else gap for gap in gaps)
        goals = {"achieved_goal": achieved, "desired_goal": fetch.goal}
        info = {"is_success": max(gaps) < radius}
        return {"observation": observation, **goals}, reward, False, False, info

    def _observe(self) -> tuple[Array, Array]:
        model, data, dt = self.model, self.data, self.dt
        qvel = data.qvel
        grip = data.site_xpos[self.grip]
        self.mujoco.mj_jacSite(model, data, self.linear, None, self.grip)
        grip_velocity = self.linear @ qvel * dt
        fingers, finger_speeds = data.qpos[self.finger_positions], qvel[self.finger_velocities] * dt
        if not self.objects:
            return np.concatenate([grip, fingers, grip_velocity, finger_speeds]), grip.copy()
        pieces = []
        for site in self.objects:
            self.mujoco.mj_jacSite(model, data, self.linear, self.angular, site)
            pieces += [
                data.site_xpos[site],
                data.site_xpos[site] - grip,
                _euler_angles(data.site_xmat[site].tolist()),
                self.linear @ qvel * dt - grip_velocity,
                self.angular @ qvel * dt,
            ]
        stock = [grip, *pieces[:2], fingers, *pieces[2:5], grip_velocity, finger_speeds]
        return np.concatenate([*stock, *pieces[5:]]), data.site_xpos[self.objects].ravel()


def _euler_angles(matrix: list[float]) -> list[float]:
    xx, xy, xz, yx, yy, yz, _, _, zz = matrix
    cos_pitch = math.sqrt(zz * zz + yz * yz)
    pitch = math.atan2(xz, cos_pitch)
    if cos_pitch > 4 * np.finfo(float).eps:
        return [-math.atan2(yz, zz), pitch, -math.atan2(xy, xx)]
    return [0.0, pitch, math.atan2(yx, yy)]
