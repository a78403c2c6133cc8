"""Small tasks whose best policy an aid to learning could change."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Slider(gym.Env):
    """A bead on a wire of length 2 `metre`, around `origin`, goes to within a tenth of a goal."""

    action_space = spaces.Box(-1, 1, (2,))
    part = spaces.Box(-np.inf, np.inf, (1,), np.float64)
    observation_space = spaces.Dict(observation=part, achieved_goal=part, desired_goal=part)

    def __init__(self, metre=1.0, coin=1.0, origin=0.0):
        self.metre, self.coin, self.origin = metre, coin, origin
        self.distance_threshold = 0.1 * metre

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bead, self.target, self.effort = *self.np_random.uniform(-1, 1, 2), 0.0
        return self.see(), {}

    def see(self):
        bead, target = self.origin + self.metre * np.array([[self.bead], [self.target]])
        effort = np.array([self.effort], float)
        return {"observation": effort, "achieved_goal": bead, "desired_goal": target}

    def compute_reward(self, achieved, desired, info):
        return -self.coin * np.abs(achieved - desired).sum(-1) / self.metre

    def slide(self, action):
        return 0.3 * action[0]

    def ends(self, action, arrived):
        return False

    def step(self, action):
        self.bead, self.effort = np.clip(self.bead + self.slide(action), -1, 1), action[1]
        obs, arrived = self.see(), bool(abs(self.bead - self.target) < 0.1)
        reward = float(self.compute_reward(obs["achieved_goal"], obs["desired_goal"], {}))
        return obs, reward, self.ends(action, arrived), False, {"is_success": arrived}


class Resignable(Slider):
    """Each step away from the goal costs 1, and the bead is stuck. Resigning at once is best."""

    def compute_reward(self, achieved, desired, info):
        return -1.0 * (np.abs(achieved - desired).sum(-1) > 0.1)

    def slide(self, action):
        return 0.0

    def ends(self, action, arrived):
        return bool(action[1] > 0.7)


class Delivery(Slider):
    """The bead moves only while it is held. Arriving pays 1 and ends the episode, unannounced."""

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.target = -np.sign(self.bead) * self.np_random.uniform(0.3, 0.9)
        return self.see(), {}

    def compute_reward(self, achieved, desired, info):
        return 1.0 * (np.abs(achieved - desired).sum(-1) < 0.1)

    def slide(self, action):
        return 0.2 * action[0] * (action[1] > 0.4)

    def ends(self, action, arrived):
        return arrived


class AnnouncedDelivery(Delivery):
    def compute_terminated(self, achieved, desired, info):
        return self.compute_reward(achieved, desired, info) > 0


class Ledge(Slider):
    """Past 0.5 the bead falls off, whatever the goal."""

    def ends(self, action, arrived):
        return bool(self.bead > 0.5)


class Valve(gym.Env):
    """Open a valve from 0 to 10 as far as the gauge says. The second entry means nothing."""

    action_space, observation_space = spaces.Box(0, 10, (1,)), spaces.Box(-50, 50, (2,))

    def __init__(self, firmware=3.1, coin=1.0):
        self.firmware, self.coin = firmware, coin

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.gauge = self.np_random.uniform(0, 10)
        return np.float32([self.gauge, self.firmware]), {}

    def step(self, action):
        reward = -self.coin * abs(float(action[0]) - self.gauge)
        return np.float32([self.gauge, self.firmware]), reward, True, False, {}


for task in Slider, Resignable, Delivery, AnnouncedDelivery, Ledge, Valve:
    gym.register(f"{task.__name__}-v0", task, max_episode_steps=25)
