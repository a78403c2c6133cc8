"""Tasks in units of the caller's choosing."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

# Where the object is after each step, in metres, whatever the actions. The last two have fallen.
SLIDE = [0.0, 0.0, 0.0, 0.1, 0.2, 0.201, 0.201, 0.201, 3.0, 4.0]


class Scripted(gym.Env):
    """The goal is at 1 m, within 0.25 m. The object moves in every second episode."""

    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, unit=1.0, dense=False, always_moves=False):
        self.unit, self.dense, self.always_moves = unit, dense, always_moves
        part = spaces.Box(-np.inf, np.inf, (1,))
        self.observation_space = spaces.Dict(
            observation=part, achieved_goal=part, desired_goal=part
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.moves = 0, self.always_moves or self.np_random.random() < 0.5
        return self.see(0.0), {}

    def see(self, place):
        time, achieved, desired = np.float32([[self.time], [place * self.unit], [self.unit]])
        return {"observation": time, "achieved_goal": achieved, "desired_goal": desired}

    def compute_reward(self, achieved, desired, info):
        metres = np.linalg.norm(achieved - desired, axis=-1) / self.unit
        return -metres if self.dense else 2.0 * (metres < 0.25)

    def step(self, action):
        place, self.time = SLIDE[self.time] * self.moves, self.time + 1
        obs = self.see(place)
        reward = self.compute_reward(obs["achieved_goal"], obs["desired_goal"], {})
        return obs, float(reward), False, False, {}


class Barometer(gym.Env):
    """One step: answer a pressure of 100,000 + 2,000 x with x. A constant action gets -0.5."""

    observation_space, action_space = spaces.Box(98_000, 102_000, (1,)), spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pressure = np.float32([self.np_random.uniform(98_000, 102_000)])
        return self.pressure, {}

    def step(self, action):
        return (
            self.pressure,
            -abs(float(action[0] - (self.pressure[0] - 1e5) / 2e3)),
            True,
            False,
            {},
        )


gym.register("Scripted-v0", Scripted, max_episode_steps=len(SLIDE))
gym.register("Barometer-v0", Barometer, max_episode_steps=1)


class Pucks(gym.Env):
    """A hand drags whichever of two pucks is within 0.1 of it. Each has a place, within 0.1."""

    action_space = spaces.Box(-1, 1, (2,))

    def __init__(self, shape=(4,), second="puck"):
        self.shape, self.second = tuple(shape), second
        goals = spaces.Box(-np.inf, np.inf, self.shape)
        state = spaces.Box(-np.inf, np.inf, (6,))
        self.observation_space = spaces.Dict(
            observation=state, achieved_goal=goals, desired_goal=goals
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hand = np.float32([0.5, -0.3])
        self.pucks, goal = self.np_random.random((2, 2, 2), np.float32)
        if self.second == "velocity":
            self.pucks[1] = goal[1] = 0
        self.goal = goal.reshape(self.shape)
        return self.see(), {}

    def see(self):
        state, achieved = np.append(self.hand, self.pucks), self.pucks.reshape(self.shape).copy()
        return {"observation": state, "achieved_goal": achieved, "desired_goal": self.goal}

    def compute_reward(self, achieved, desired, info):
        offsets = (achieved - desired).reshape(*achieved.shape[: -len(self.shape)], 2, 2)
        radii = [0.1, 0.3 if self.second == "angles" else 0.1]
        return 0.0 - (np.linalg.norm(offsets, axis=-1) > radii).sum(-1)

    def step(self, action):
        is_held = np.linalg.norm(self.pucks - self.hand, axis=-1) < 0.1
        self.pucks[is_held | (self.second == "joints")] += 0.1 * action
        self.hand = self.hand + np.float32(0.1 * action)
        obs = self.see()
        reward = float(self.compute_reward(obs["achieved_goal"], self.goal, {}))
        return obs, reward, False, False, {"is_success": reward == 0}


gym.register("Pucks-v0", Pucks, max_episode_steps=40)
