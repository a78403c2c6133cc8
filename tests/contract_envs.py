"""Environments that bend or break Gymnasium's contract. Their ids are contract_envs:NAME-v0."""

import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from odd_envs import Line, registered


@registered(limit=8)
class Bent(Line):
    """The goal task on a line, whose `step` departs from its rules in the way named."""

    def __init__(self, how):
        super().__init__()
        self.how = how

    def step(self, action):
        observation, reward, _, _, info = super().step(action)
        arrived = info["success"]
        if self.how == "mud" and self.position[0] > 1:  # out of the first step's reach
            reward -= 7
        if self.how == "doubled":
            reward = 2 * reward + 3
        if self.how.startswith("moves") and arrived:
            self.goal = self.np_random.uniform(-2, 2, 1).astype(np.float32)
            if self.how == "moves_at_once":
                observation = self.observation()
        return observation, reward, self.how == "ends_unsaid" and arrived, False, info

    def compute_reward(self, achieved_goal, desired_goal, info):
        reward = super().compute_reward(achieved_goal, desired_goal, info)
        if self.how == "own_goal":
            return super().compute_reward(achieved_goal, self.goal, info)
        if self.how == "bad_pairs" and np.shape(reward) == (2,):
            return reward[::-1]
        if self.how == "bad_fifties" and np.shape(reward) == (50,):
            return 1 - reward
        return reward

    def compute_terminated(self, achieved_goal, desired_goal, info):
        return self.how == "goes_on" and abs(achieved_goal - desired_goal).max() < 0.25


@registered(limit=8)
class Rescaled(gym.Wrapper):
    """Rewards 3 and 5 over a task whose compute_reward gives 0 and 1."""

    def __init__(self):
        doubled = gym.wrappers.TransformReward(Line(), lambda reward: 2 * reward)
        super().__init__(gym.wrappers.TransformReward(doubled, lambda reward: reward + 3))


@registered(limit=8)
class OnTheEdge(Line):
    """Stays just inside the radius in float64, which is just outside it in float32."""

    def step(self, action):
        self.position, self.goal = np.array([0.25 - 1e-12]), np.zeros(1)
        return super().step(np.zeros(1))


@registered(limit=4)
class Staged(gym.Env):
    """Returns `good` until its third step, and then whatever a test has put in `bad`."""

    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, space, good, **bad):
        self.observation_space, self.good, self.bad = space, good, bad

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return self.good, {}

    def step(self, action):
        self.time += 1
        fields = {"obs": self.good, "reward": 0.0, "ended": False, "cut": False, "info": {}}
        return tuple({**fields, **(self.bad if self.time >= 3 else {})}.values())


@registered(limit=7)
class Dice(gym.Env):
    """Shows a number from the generator named, and rewards an action near it."""

    observation_space, action_space = spaces.Box(-9, 9, (1,)), spaces.Box(-1, 1, (1,))

    def __init__(self, source="global"):
        self.source, self.unseeded = source, np.random.default_rng()
        self.bias = np.random.uniform(0, 0.1) if source == "built" else 0.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.source == "seeds_itself":
            np.random.seed(seed)
        self.time = 0
        return self.roll(), {}

    def step(self, action):
        self.time += 1
        reward = -abs(float(action[0] - self.shown[0]))
        return self.roll(), reward, False, False, {}

    def roll(self):
        draw = {
            "global": lambda: np.random.normal() + random.random(),
            "late": lambda: random.random() if self.time > 5 else 0.0,
            "seeds_itself": np.random.normal,
            "unseeded": self.unseeded.random,
        }.get(self.source, self.np_random.random)
        self.shown = np.float32([draw() + self.bias])
        return self.shown


@registered(limit=7)
class Normalised(gym.wrappers.NormalizeObservation):
    def __init__(self):
        super().__init__(Dice("own"))


@registered(limit=7)
class Licensed(Dice):
    """Counts its open instances. Making the `fails_at`th raises; with 0, every reset does."""

    made = open = 0

    def __init__(self, fails_at):
        super().__init__("own")
        self.fails_at = fails_at
        Licensed.made += 1
        if Licensed.made == fails_at:
            raise OSError("no licence is free")
        Licensed.open += 1

    def reset(self, **kwargs):
        if self.fails_at == 0:
            raise OSError("no licence is free")
        return super().reset(**kwargs)

    def close(self):
        Licensed.open -= 1
