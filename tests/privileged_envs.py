"""Tasks whose observation has entries for the critic alone."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


def box(*shape):
    return spaces.Box(-np.inf, np.inf, shape)


class Gusty(gym.Env):
    """Match each step's cue. The reward also has a large noise, which only `critic` shows.

    Where the policy is deployed, there is no such entry. With `camera`, the cue is a picture.
    """

    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, noise=30.0, deployed=False, camera=False):
        self.noise = noise
        seen = {"camera": spaces.Box(0, 255, (8, 8, 3), np.uint8)} if camera else {"cue": box(1)}
        self.observation_space = spaces.Dict(seen if deployed else {**seen, "critic": box(2)})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.draw(), {}

    def draw(self):
        column, self.gust = self.np_random.integers(8), self.np_random.choice([-1.0, 1.0])
        self.cue, camera = (column - 3.5) / 4.5, np.zeros((8, 8, 3), np.uint8)
        camera[:, column] = 255
        state = np.float32([self.cue, self.gust])
        entries = {"camera": camera, "cue": state[:1], "critic": state}
        return {key: entries[key] for key in self.observation_space}

    def step(self, action):
        reward = self.noise * self.gust - abs(float(action[0]) - self.cue)
        return self.draw(), reward, False, False, {}


class Weighed(gym.Env):
    """A goal task that also observes the mass of what is pushed."""

    action_space, distance_threshold = spaces.Box(-1, 1, (1,)), 0.1
    observation_space = spaces.Dict(
        dict.fromkeys(["observation", "privileged_state", "achieved_goal", "desired_goal"], box(1))
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.target, self.mass = self.np_random.uniform(1, 2, 3)
        return self.see(), {}

    def see(self):
        place, target, mass = np.float32([[self.place], [self.target], [self.mass]])
        goals = {"achieved_goal": place, "desired_goal": target}
        return {"observation": place, "privileged_state": mass, **goals}

    def compute_reward(self, achieved, desired, info):
        return -1.0 * (np.abs(achieved - desired).sum(-1) > 0.1)

    def step(self, action):
        self.place += 0.2 * float(action[0]) / self.mass
        obs = self.see()
        reward = self.compute_reward(obs["achieved_goal"], obs["desired_goal"], {})
        return obs, float(reward), False, False, {}


gym.register("Gusty-v0", Gusty, max_episode_steps=30)
gym.register("Weighed-v0", Weighed, max_episode_steps=10)
