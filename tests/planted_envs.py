"""Tasks with one fault each, and sound ones that look like them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


def box(size, bound=np.inf):
    return spaces.Box(-bound, bound, (size,), np.float32)


class Thermostat(gym.Env):
    """Bring the temperature to 0."""

    observation_space, action_space = box(1), box(1, 1)

    def __init__(self, gain=0.2):
        self.gain = gain

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.5, 1)
        return np.float32([self.x]), {}

    def step(self, action):
        self.move(action)
        return np.float32([self.x]), self.reward(action), self.ends(action), False, self.info()

    def move(self, action):
        self.x = float(np.clip(self.x + self.gain * action[0], -2, 2))

    def reward(self, action):
        return -abs(self.x)

    def ends(self, action):
        return False

    def info(self):
        return {}


class Gauged(Thermostat):
    def info(self):
        terms = {"gain": self.gain, "deep": {"two": 2}, "label": "hot", "many": np.ones(3)}
        return {"terms": terms, "rew/one": 1.0, "rew/half": 0.5, "other": 7.0}


class Unpaid(Thermostat):
    def reward(self, action):
        return 0.0


class RoundedAway(Thermostat):
    def reward(self, action):
        return 1.0 - int(abs(self.x) / 10)


class Unplugged(Thermostat):
    def move(self, action):
        self.x += 0.05 * self.np_random.normal()


class TruncatedAction(Thermostat):
    def move(self, action):
        super().move(np.trunc(0.99 * action))


class Stillborn(Thermostat):
    def ends(self, action):
        return abs(self.x) < 5


class Overheats(Thermostat):
    """Leaving the range stops the costs."""

    def ends(self, action):
        return abs(self.x) > 1.1


class Settles(Thermostat):
    """Sound: arriving stops the costs."""

    def ends(self, action):
        return abs(self.x) < 0.3


class Hurries(Settles):
    """Sound: each step costs the same until it arrives."""

    def reward(self, action):
        return -1.0


class Lingers(Settles):
    """Arriving gives up a wage."""

    def reward(self, action):
        return 1.0

    def info(self):
        return {"is_success": abs(self.x) < 0.3}


class Generous(Thermostat):
    def info(self):
        return {"is_success": abs(self.x) < 3}


class Taxed(Thermostat):
    """Any effort costs more than it gains."""

    def reward(self, action):
        return -0.01 * abs(self.x) - abs(float(action[0]))


class Switch(Thermostat):
    action_space = spaces.Discrete(3)

    def move(self, action):
        super().move([[0, -1, 1][action]])


class Rover(gym.Env):
    """Drive to a goal, within a fence."""

    action_space = box(2, 1)
    observation_space = spaces.Dict(observation=box(2), achieved_goal=box(2), desired_goal=box(2))

    def __init__(self, shift=0.0, unit=1.0, fence=1.0, sign=1.0):
        self.shift, self.unit, self.fence, self.sign = shift, unit, fence, sign

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.here, self.box, goal = self.np_random.uniform(-1, 1, (3, 2))
        self.goal = self.unit * goal + [self.shift, 0]
        return self.look(), {}

    def achieved(self):
        return self.here

    def look(self):
        parts = self.here, self.achieved(), self.goal
        names = "observation", "achieved_goal", "desired_goal"
        return {name: np.float32(part) for name, part in zip(names, parts, strict=True)}

    def compute_reward(self, achieved, desired, info):
        return -self.sign * (np.linalg.norm(achieved - desired, axis=-1) > 0.15)

    def step(self, action):
        self.here = np.clip(self.here + 0.2 * action, -self.fence, self.fence)
        seen = self.look()
        reward = float(self.compute_reward(seen["achieved_goal"], seen["desired_goal"], {}))
        near = np.linalg.norm(seen["achieved_goal"] - seen["desired_goal"]) <= 0.15
        return seen, reward, self.ends(), False, {"is_success": near}

    def ends(self):
        return False


class Welded(Rover):
    def achieved(self):
        return self.box


class Dribbles(Rover):
    """The box moves now and then, and far."""

    def achieved(self):
        if self.np_random.random() < 0.05:
            self.box = self.box + self.np_random.normal(0, 0.5, 2)
        return self.box


class Cliff(Rover):
    def ends(self):
        return bool(np.abs(self.here).max() >= self.fence)


for task in Thermostat, Rover:
    for kind in task, *task.__subclasses__(), *Settles.__subclasses__() * (task is Thermostat):
        gym.register(f"{kind.__name__}-v0", kind, max_episode_steps=20)
