"""Small tasks whose episodes tests write to files. Their ids are file_envs:NAME-v0."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from odd_envs import registered


@registered(limit=5)
class Drift(gym.Env):
    """Push a puck to 0. `end` names how an episode may end, beside the time limit."""

    observation_space, action_space = spaces.Box(-4, 4, (2,)), spaces.Box(-1, 1, (1,))

    def __init__(self, end="never", scale=1.0):
        self.end, self.scale = end, scale

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.time = self.np_random.uniform(-1, 1), 0
        return self.seen(), {}

    def seen(self):
        return np.float32([self.place * self.scale, self.time / 5])

    def step(self, action):
        self.place, self.time = self.place + 0.4 * float(action[0]), self.time + 1
        is_due = self.time == 5
        paid = is_due or not self.end.startswith("paid")
        terminated = {"edge": abs(self.place) > 0.9, "paid_and_over": is_due}.get(self.end, False)
        return self.seen(), -abs(self.place) * paid, terminated, is_due, {}


@registered(limit=None)
class OwnTimer(Drift):
    """Truncates its own episodes, so that no time limit is registered."""


@registered(limit=4)
class Bulb(gym.Env):
    observation_space, action_space = spaces.Box(0, 255, (6, 8, 3), np.uint8), spaces.Discrete(2)

    def __init__(self, levels=256):
        self.levels = np.linspace(0, 255, levels).astype(np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return self.np_random.choice(self.levels, (6, 8, 3)), float(action), False, False, {}


@registered(limit=3)
class Toll(gym.Env):
    """The road (0) pays 2. The ferry (1) leads to a jetty, where boarding (1) pays 9 but is
    allowed only one time in eight, and waiting (0) pays nothing. The road is best."""

    observation_space, action_space = spaces.Box(0, 1, (2,)), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at_jetty = False
        return np.zeros(2, np.float32), {"action_mask": np.int8([1, 1])}

    def step(self, action):
        if action and not self.at_jetty:
            self.at_jetty, sails = True, self.np_random.integers(8) == 0
            return np.float32([1, sails]), 0.0, False, False, {"action_mask": np.int8([1, sails])}
        reward = 9.0 * action if self.at_jetty else 2.0
        return np.float32([0, 1]), reward, True, False, {"action_mask": np.int8([1, 1])}


@registered(limit=6)
class Ladder(gym.Env):
    """Two of four rungs hold, which only the mask tells. The higher pays 1, and leads nearer."""

    observation_space, action_space = spaces.Box(0, 3, (1,)), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), self.rungs()

    def rungs(self):
        self.holding = self.np_random.choice(4, 2, replace=False)
        return {"action_mask": np.isin(range(4), self.holding)}

    def step(self, action):
        reward = float(action == self.holding.max())
        return np.float32([action]), reward, False, False, self.rungs()


def episodes_of(env_id, count, act=None, **kwargs):
    """Each as columns under our own keys. Actions are random and allowed, unless `act` is given."""
    env, episodes = gym.make(env_id, disable_env_checker=True, **kwargs), []
    env.action_space.seed(0)
    for seed in range(count):
        (seen, info), rows = env.reset(seed=seed), []
        while not rows or not (rows[-1]["terminations"] or rows[-1]["truncations"]):
            mask = info.get("action_mask")
            given = {} if mask is None else {"mask": np.int8(mask)}
            action = act(mask) if act else env.action_space.sample(**given)
            after, reward, terminated, truncated, info = env.step(action)
            row = {"observations": seen, "next_observations": after, "actions": action}
            row |= {"rewards": reward, "terminations": terminated}
            row |= {"truncations": truncated and not terminated}
            if mask is not None:
                row |= {"action_masks": mask, "next_action_masks": info["action_mask"]}
            rows.append(row)
            seen = after
        episodes.append({key: np.array([row[key] for row in rows]) for key in rows[0]})
    return episodes


def joined(episodes):
    return {key: np.concatenate([episode[key] for episode in episodes]) for key in episodes[0]}
