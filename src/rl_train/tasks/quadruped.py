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

SUBSTEPS = 5
STEP_SECONDS = SUBSTEPS * PHYSICS_STEP
POSE = np.tile(STANDING_POSE, len(LEGS))
# In radians: a leg's widest swing sideways and lengthways, and its knee's usual bend in the air.
SIDE_STRIDE, STRIDE, LIFT = 0.35, 0.55, 0.3
CYCLE = 30  # physics steps of one trot
MAX_COMMAND = np.array([0.8, 0.4, 0.8])  # forwards and leftwards in m/s, and turning in rad/s
COMMAND_STEPS = 50
# Nominal, and the range that is drawn from: the feet's friction, kilograms, and seconds.
CONDITIONS = {"friction": (0.8, 0.25, 1.25), "load": (0.0, 0.0, 2.0), "delay": (0.0, 0.0, 0.03)}
# Of the sensors, which come first in `state`: gyro, gravity, joint angles and joint speeds.
NOISE = np.repeat([0.05, 0.02, 0.01, 0.3], [3, 3, len(POSE), len(POSE)])
MIN_UPRIGHT, MIN_HEIGHT = 0.5, 0.08
GOOD_ERROR, SPEED_GAIN = 0.15, 0.05

Condition = float | Sequence[float] | None

# [tick, leg]. Diagonal legs move together, and each is in the air for the first half of its cycle.
_PHASES = (np.arange(1, CYCLE + 1)[:, None] / CYCLE + [0, 0.5, 0.5, 0]) % 1
_SWEEP, _RAISED = 1 - 4 * abs(_PHASES - 0.5), np.sin(2 * np.pi * _PHASES).clip(min=0)


def _targets(action: Array, ticks: slice) -> Array:
    """Of the servos, at each tick. Each leg's action is its stride forwards, leftwards and up."""
    forwards, leftwards, up = action.reshape(len(LEGS), 3).T
    sweep, bend = _SWEEP[ticks], LIFT * (1 + up / 2) * _RAISED[ticks]
    joints = SIDE_STRIDE * leftwards * sweep, bend / 2 - STRIDE * forwards * sweep, -bend
    return POSE + np.stack(joints, -1).reshape(len(sweep), -1)


class Quadruped(SmallTask):
    """A clock keeps the legs in a trot, and an action shapes each leg's step (Iscen et al. 2018).

    `state` is what a real robot could sense. `privileged_state` is what only a simulator knows.

    Each episode draws its `friction`, `load` and `delay`. A number fixes one, and a pair is its
    range. `randomisation` shrinks the default ranges towards the nominal values, and `noise` scales
    the sensors'. Commands are scaled by `speed`, which `curriculum` raises towards 1 after each
    episode that followed them well.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / STEP_SECONDS)}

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
        sizes = {"state": len(NOISE) + len(MAX_COMMAND) + 2 + len(POSE), "privileged_state": 11}
        groups = {key: spaces.Box(-np.inf, np.inf, (size,)) for key, size in sizes.items()}
        super().__init__(spaces.Dict(groups), spaces.Box(-1, 1, POSE.shape), render_mode)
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
        before, late = data.qpos[:3].copy(), round(self._drawn["delay"] / PHYSICS_STEP)
        ticks = slice(self._tick, self._tick + SUBSTEPS)
        for targets in (*_targets(self._action, ticks)[:late], *_targets(action, ticks)[late:]):
            data.ctrl[:] = targets
            mujoco.mj_step(self.model, data)
        self._tick = ticks.stop % CYCLE

        to_body = self._to_body()
        velocity = to_body @ (data.qpos[:3] - before) / STEP_SECONDS
        error, turn_error = (
            math.dist(velocity[:2], self.command[:2]),
            data.qvel[5] - self.command[2],
        )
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
        self._action, self._tick = np.zeros(len(POSE)), 0
        mujoco.mj_forward(model, data)
        self._draw_command()
        return self._observe(self._to_body())

    def _next_speed(self) -> float:
        is_good = len(self._errors) >= COMMAND_STEPS and np.mean(self._errors) < GOOD_ERROR
        return min(self.speed + SPEED_GAIN, 1.0) if self.curriculum and is_good else self.speed

    def _range(self, name: str) -> Array:
        nominal, *ends = CONDITIONS[name]
        if (given := getattr(self, name)) is None:
            given = nominal + self.randomisation * (np.array(ends) - nominal)
        most = STEP_SECONDS if name == "delay" else math.inf
        if np.size(given) not in (1, 2) or not 0 <= np.min(given) <= np.max(given) <= most:
            raise ValueError(f"{name} must be one or two numbers from 0 to {most}, and is {given}")
        return np.sort(np.broadcast_to(given, 2))

    def _draw_command(self) -> None:
        self.command = self.speed * self.np_random.uniform(-MAX_COMMAND, MAX_COMMAND)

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
        angle = 2 * math.pi * self._tick / CYCLE
        clock = [math.sin(angle), math.cos(angle)]
        return {
            "state": np.concatenate([sensed, self.command, clock, self._action], dtype=np.float32),
            "privileged_state": np.concatenate(hidden, dtype=np.float32),
        }
