"""A small legged robot that follows a commanded velocity."""

import math
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np
from gymnasium import spaces

from rl_train.core.protocols import Array, Columns
from rl_train.tasks.base import SmallTask, Step
from rl_train.tasks.quadruped_model import LEGS, PHYSICS_STEP, STANDING_POSE, XML

SUBSTEPS = 15  # one footfall
STEP_SECONDS = SUBSTEPS * PHYSICS_STEP
POSE = np.tile(STANDING_POSE, len(LEGS))
# In radians: a leg's widest swing lengthways and sideways, and its knee's bend in the air.
STRIDE, SIDE_STRIDE, LIFT = 0.5, 0.3, 0.3
SWINGS_FIRST = np.array([1, -1, -1, 1])  # diagonal legs move together
MAX_COMMAND = np.array([0.8, 0.4, 0.8])  # forwards and leftwards in m/s, and turning in rad/s
COMMAND_STEPS = 20
# Nominal, and the range that is drawn from: the feet's friction, kilograms, and seconds.
CONDITIONS = {"friction": (0.8, 0.25, 1.25), "load": (0.0, 0.0, 2.0), "delay": (0.0, 0.0, 0.04)}
# Of the sensors, which come first in `state`: gyro, gravity, joint angles and joint speeds.
NOISE = np.repeat([0.05, 0.02, 0.01, 0.3], [3, 3, len(POSE), len(POSE)])
MAX_DELAY, MIN_UPRIGHT, MIN_HEIGHT = 0.1, 0.5, 0.08
GOOD_ERROR, SPEED_GAIN = 0.15, 0.05

Condition = float | Sequence[float] | None


class Quadruped(SmallTask):
    """It trots. A step is one footfall, and an action is each leg's stride forwards and leftwards.

    `state` is what a real robot could sense. `privileged_state` is what only a simulator knows.

    Each episode draws its `friction`, `load` and `delay`. A number fixes one, and a pair is its
    range. `randomisation` shrinks the default ranges towards the nominal values, and `noise` scales
    the sensors'. Commands are scaled by `speed`, which `curriculum` raises towards 1 after each
    episode that followed them well.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / STEP_SECONDS)}
    _action: Array
    _side: int  # which pair of legs swings next

    def __init__(
        self,
        friction: Condition = None,
        load: Condition = None,
        delay: Condition = None,
        randomisation: float = 1.0,
        noise: float = 1.0,
        speed: float = 1.0,
        curriculum: bool = False,
        render_mode: str | None = None,
    ) -> None:
        strides = spaces.Box(-1, 1, (2 * len(LEGS),))
        sizes = {"state": len(NOISE) + len(MAX_COMMAND) + 1 + 2 * len(LEGS), "privileged_state": 11}
        groups: Any = {key: spaces.Box(-np.inf, np.inf, (size,)) for key, size in sizes.items()}
        super().__init__(spaces.Dict(groups), strides, render_mode)
        self.friction, self.load, self.delay = friction, load, delay
        self.randomisation, self.noise = randomisation, noise
        self.speed, self.curriculum = speed, curriculum
        self.model = mujoco.MjModel.from_xml_string(XML)
        self.data = mujoco.MjData(self.model)
        self._renderer: Any = None
        self._errors: list[float] = []
        for name in CONDITIONS:
            self._range(name)

    def state_dict(self) -> dict[str, Any]:
        return {"speed": self._next_speed()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.speed, self._errors = state["speed"], []

    def step(self, action: Array) -> Step:
        data, action = self.data, np.clip(action, -1, 1)
        before, heading = data.qpos[:3].copy(), self._heading()
        for targets in self._footfall(action, round(self._drawn["delay"] / PHYSICS_STEP)):
            data.ctrl[:] = targets
            mujoco.mj_step(self.model, data)
        self._side = -self._side

        to_body = self._to_body()
        velocity = to_body @ (data.qpos[:3] - before) / STEP_SECONDS
        turning = math.remainder(self._heading() - heading, math.tau) / STEP_SECONDS
        error, turn_error = math.dist(velocity[:2], self.command[:2]), turning - self.command[2]
        terms = {
            "alive": 1.0,
            "velocity": -error,
            "turning": -0.2 * abs(turn_error),
            "tilt": to_body[2, 2] ** 2 - 1,
            "action_rate": -0.05 * np.square(action - self._action).mean(),
        }
        has_fallen = bool(to_body[2, 2] < MIN_UPRIGHT or data.qpos[2] < MIN_HEIGHT)
        self._action = action
        self._errors.append(error)
        if len(self._errors) % COMMAND_STEPS == 0:
            self._draw_command()
        info = {"velocity_error": error, "turn_error": abs(turn_error), "reward_terms": terms}
        return self._observe(to_body), float(sum(terms.values())), has_fallen, False, info

    def render(self) -> Any:
        self._renderer = self._renderer or mujoco.Renderer(self.model, 360, 480)
        self._renderer.update_scene(self.data, camera=0)
        return self._renderer.render()

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def _begin(self) -> Columns:
        model, data, rng = self.model, self.data, self.np_random
        self.speed, self._errors = self._next_speed(), []
        self._drawn = {name: rng.uniform(*self._range(name)) for name in CONDITIONS}
        for leg in LEGS:
            model.geom(leg).friction[0] = self._drawn["friction"]
        model.body("load").mass[0] = max(self._drawn["load"], 1e-3)
        mujoco.mj_setConst(model, data)
        mujoco.mj_resetData(model, data)
        data.qpos[7:] = POSE + rng.uniform(-0.05, 0.05, len(POSE))
        data.ctrl[:], self._action, self._side = POSE, np.zeros(2 * len(LEGS)), 1
        mujoco.mj_forward(model, data)
        self._draw_command()
        return self._observe(self._to_body())

    def _footfall(self, action: Array, late: int) -> Array:
        """The servos' targets. One pair of legs swings to where its stride begins, and the other
        pushes to where its stride ends. Until the action arrives, all hold still."""
        forwards, leftwards = action.reshape(len(LEGS), 2).T
        sign = self._side * SWINGS_FIRST
        ends = np.stack([SIDE_STRIDE * leftwards, -STRIDE * forwards, 0 * sign], 1) * sign[:, None]
        lift = np.outer(sign > 0, [0, LIFT / 2, -LIFT]).ravel()
        share = (np.arange(1 - late, 1 + SUBSTEPS - late) / (SUBSTEPS - late)).clip(min=0)[:, None]
        start = self.data.ctrl
        return start + share * (POSE + ends.ravel() - start) + np.sin(np.pi * share) * lift

    def _next_speed(self) -> float:
        is_good = len(self._errors) >= COMMAND_STEPS and np.mean(self._errors) < GOOD_ERROR
        return min(self.speed + SPEED_GAIN, 1.0) if self.curriculum and is_good else self.speed

    def _range(self, name: str) -> Array:
        nominal, *ends = CONDITIONS[name]
        if (given := getattr(self, name)) is None:
            given = nominal + self.randomisation * (np.array(ends) - nominal)
        most = MAX_DELAY if name == "delay" else math.inf
        if np.size(given) not in (1, 2) or not 0 <= np.min(given) <= np.max(given) <= most:
            raise ValueError(f"{name} must be one or two numbers from 0 to {most}, and is {given}")
        return np.sort(np.broadcast_to(given, 2))

    def _draw_command(self) -> None:
        self.command = self.speed * self.np_random.uniform(-MAX_COMMAND, MAX_COMMAND)

    def _heading(self) -> float:
        x, y, _ = self._to_body()[0]
        return math.atan2(y, x)

    def _to_body(self) -> Array:
        """The rotation from the world's axes to the trunk's."""
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, self.data.qpos[3:7])
        return rotation.reshape(3, 3).T

    def _observe(self, to_body: Array) -> Columns:
        data = self.data
        sensed = np.concatenate(
            [data.qvel[3:6], -to_body[:, 2], data.qpos[7:] - POSE, data.qvel[6:]]
        )
        sensed += self.noise * NOISE * self.np_random.standard_normal(len(NOISE))
        hidden = (
            to_body @ data.qvel[:3],
            data.qpos[2:3],
            data.sensordata > 0,
            [*self._drawn.values()],
        )
        return {
            "state": np.concatenate(
                [sensed, self.command, [self._side], self._action], dtype=np.float32
            ),
            "privileged_state": np.concatenate(hidden, dtype=np.float32),
        }
