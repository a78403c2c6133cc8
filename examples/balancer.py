"""A robot of one's own, as in docs/tutorial.md: two wheels, and a body to keep upright."""

from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

MODEL = """
<mujoco>
  <option timestep="0.005" integrator="implicitfast"/>
  <default>
    <joint axis="0 1 0"/>
    <geom type="capsule" size="0.05 0.005" zaxis="0 1 0" mass="0.1"/>
    <motor gear="0.2"/>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" zaxis="0 0 1"/>
    <body pos="0 0 0.05">
      <freejoint/>
      <geom type="box" size="0.03 0.06 0.12" pos="0 0 0.14" zaxis="0 0 1" mass="1"/>
      <site name="imu"/>
      <body pos="0 0.12 0"><joint name="left"/><geom/></body>
      <body pos="0 -0.12 0"><joint name="right"/><geom/></body>
    </body>
  </worldbody>
  <actuator><motor joint="left"/><motor joint="right"/></actuator>
  <sensor>
    <framexaxis objtype="site" objname="imu"/><gyro site="imu"/><velocimeter site="imu"/>
  </sensor>
</mujoco>
"""
MAX_COMMAND = np.array([0.5, 1.5])  # m/s forwards, and rad/s of turning
MAX_TILT, SUBSTEPS = 0.6, 8


class Balancer(gym.Env):
    """Drive and turn at the commanded speeds, without falling over."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (6,), np.float64)
    action_space = gym.spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self, alive_bonus: float = 1.0) -> None:
        self.model = mujoco.MjModel.from_xml_string(MODEL)
        self.data, self.alive_bonus = mujoco.MjData(self.model), alive_bonus

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qvel[4] = self.np_random.uniform(-0.5, 0.5)  # a nudge
        self.command = self.np_random.uniform(-MAX_COMMAND, MAX_COMMAND)
        return self.observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.data.ctrl[:] = action
        mujoco.mj_step(self.model, self.data, SUBSTEPS)
        observation = self.observe()
        miss = np.abs((observation[2:4] - self.command) / MAX_COMMAND).mean()
        reward = self.alive_bonus - float(np.tanh(miss))
        has_fallen = bool(abs(observation[0]) > MAX_TILT)
        return observation, reward, has_fallen, False, {}

    def observe(self) -> np.ndarray:
        mujoco.mj_forward(self.model, self.data)
        forwards, gyro, velocity = self.data.sensordata.reshape(3, 3)
        return np.array([forwards[2], gyro[1], velocity[0], gyro[2], *self.command])


gym.register("Balancer-v0", Balancer, max_episode_steps=100)
