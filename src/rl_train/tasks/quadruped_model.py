"""The Quadruped's body: 4 kg, with three position servos in each leg."""

PHYSICS_STEP = 0.01
STANDING_HEIGHT = 0.205
# Of each leg's abduction, hip and knee, in radians.
STANDING_POSE = (0.0, 0.7, -1.4)
LEGS = {"front_left": (1, 1), "front_right": (1, -1), "rear_left": (-1, 1), "rear_right": (-1, -1)}
JOINTS = ("abduction", "hip", "knee")


def _leg(name: str, forward: int, left: int) -> str:
    return f"""
    <body pos="{0.15 * forward} {0.1 * left} 0">
      <joint name="{name}_abduction" axis="1 0 0"/>
      <joint name="{name}_hip" axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 -0.12" size="0.018" mass="0.15"/>
      <body pos="0 0 -0.12">
        <joint name="{name}_knee" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.12" size="0.012" mass="0.07"/>
        <geom name="{name}" pos="0 0 -0.12" size="0.02" mass="0.03" contype="1" priority="1"/>
        <site name="{name}" pos="0 0 -0.12" size="0.025" group="4"/>
      </body>
    </body>"""


XML = f"""
<mujoco>
  <option timestep="{PHYSICS_STEP}" integrator="implicitfast"/>
  <visual><headlight ambient="0.4 0.4 0.4"/><quality shadowsize="1024"/></visual>
  <default>
    <geom contype="0" conaffinity="0" rgba="0.25 0.25 0.28 1"/>
    <joint armature="0.005" damping="0.05"/>
    <position kp="30" kv="0.9" forcerange="-6 6"/>
  </default>
  <asset>
    <texture type="skybox" builtin="flat" rgb1="0.8 0.87 0.95" rgb2="0.8 0.87 0.95"
             width="8" height="8"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.75 0.78 0.8" rgb2="0.6 0.64 0.68"
             width="64" height="64"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="4 4"/>
  </asset>
  <worldbody>
    <geom type="plane" size="0 0 1" conaffinity="1" material="tiles" rgba="1 1 1 1"/>
    <body name="trunk" pos="0 0 {STANDING_HEIGHT}">
      <freejoint/>
      <light pos="0 0 2" mode="trackcom"/>
      <camera pos="0.5 -0.8 0.4" xyaxes="0.85 0.53 0 -0.23 0.37 0.9" mode="trackcom"/>
      <geom type="box" size="0.17 0.08 0.03" mass="3" contype="1" rgba="0.9 0.55 0.15 1"/>
      <body name="load" pos="0 0 0.04">
        <geom type="box" size="0.06 0.05 0.01" mass="0.001"/>
      </body>
      {"".join(_leg(name, *side) for name, side in LEGS.items())}
    </body>
  </worldbody>
  <actuator>
    {"".join(f'<position joint="{leg}_{joint}"/>' for leg in LEGS for joint in JOINTS)}
  </actuator>
  <sensor>{"".join(f'<touch site="{leg}"/>' for leg in LEGS)}</sensor>
</mujoco>
"""
