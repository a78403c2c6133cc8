"""Tasks that keep masks, images, lives and randomness where other people's tasks do."""

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from robot_envs import Clock, NestedGoal, SharedArm, batch_of

POINT = spaces.Box(-9, 9, (1,))
MASK_SPACES = {
    "binary": spaces.MultiBinary(4),
    "floats": spaces.Box(0, 1, (4,)),
    "choices": spaces.MultiDiscrete([2] * 4),
    "short": spaces.MultiBinary(3),
}


class Lift(gym.Env):
    """One floor of four is served at each step, and asking for another is an error."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}
    action_space = spaces.Discrete(4)

    def __init__(self, where="binary", render_mode=None):
        self.where, self.render_mode = where, render_mode
        if where == "method":
            self.action_masks = lambda: self.served
        entry = MASK_SPACES.get(where)
        self.observation_space = POINT if entry is None else spaces.Dict(x=POINT, action_mask=entry)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if self.where == "step":
            self.served = np.ones(4, np.int8)
            return np.zeros(1, np.float32), {}
        return self._see()

    def step(self, action):
        assert self.served[action], "that floor is not served"
        observation, info = self._see()
        return observation, float(action), False, False, info

    def render(self):
        return np.zeros((4, 4, 3), np.uint8)

    def _see(self):
        x, self.served = np.zeros(1, np.float32), self.np_random.permutation(np.int8([1, 0, 0, 0]))
        if self.where in MASK_SPACES:
            space = MASK_SPACES[self.where]
            return {"x": x, "action_mask": self.served[: space.shape[0]].astype(space.dtype)}, {}
        if self.where == "attribute":
            self.action_masks = self.served
        return x, {"action_mask": self.served} if self.where == "step" else {}


class Lifts(VectorEnv):
    """A native batch of those, of three steps each. It tells its masks by a method."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
    single_observation_space, single_action_space = POINT, spaces.Discrete(4)

    def __init__(self, num_envs, tells_last=True):
        self.num_envs, self.tells_last = num_envs, tells_last
        self.observation_space = batch_space(POINT, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def action_masks(self):
        return np.arange(4) == self.floors[:, None]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.floors = 0, self.np_random.integers(4, size=self.num_envs)
        return np.zeros((self.num_envs, 1), np.float32), {}

    def step(self, actions):
        assert (actions == self.floors).all(), "that floor is not served"
        self.t, self.floors = self.t + 1, self.np_random.integers(4, size=self.num_envs)
        x, ends = np.zeros((self.num_envs, 1), np.float32), np.full(self.num_envs, self.t % 3 == 0)
        info = {"final_obs": x} if self.tells_last and ends[0] else {}
        return x, np.ones(self.num_envs), np.zeros_like(ends), ends, info


class Lamp(gym.Env):
    """One half of a noisy picture is brighter. Naming it pays 1."""

    picture, action_space = spaces.Box(0, 255, (12, 12, 3), np.uint8), spaces.Discrete(2)

    def __init__(self, nested=False):
        self.nested = nested
        rig = spaces.Dict(rig=spaces.Tuple([POINT, self.picture]), wind=POINT)
        self.observation_space = rig if nested else self.picture

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._see(), {}

    def step(self, action):
        reward = float(action == self.side)
        return self._see(), reward, False, False, {}

    def _see(self):
        self.side, x = self.np_random.integers(2), np.ones(1, np.float32)
        picture = self.np_random.integers(100, size=(12, 12, 3), dtype=np.uint8)
        picture[:, 6 * self.side :][:, :6] += 100
        return {"rig": (x, picture), "wind": x} if self.nested else picture


class Spinner(Clock):
    """Its tag comes from a global generator."""

    def __init__(self, library="torch"):
        super().__init__()
        self.draw = np.random.random if library == "numpy" else lambda: float(torch.rand(()))

    def step(self, action):
        self.tag = self.draw()
        return super().step(action)


class Drifter(gym.Env):
    """Shares nothing, but one of its episodes differs from the rest."""

    observation_space, action_space = POINT, POINT

    def __init__(self):
        self.resets = 0

    def reset(self, *, seed=None, options=None):
        self.resets += 1
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.float32([self.resets == 6]), 0.0, False, False, {}


class Cat(Clock):
    """Never loses a life, in episodes of several lengths."""

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0], {"lives": 9}

    def step(self, action):
        return *super().step(action)[:4], {"lives": 9}


class Wage(Clock):
    """Draws its pay once, as a bandit draws its arms."""

    made = 0

    def __init__(self, seeded=True):
        Wage.made += 1
        super().__init__(pay=np.random.uniform(1, 2) if seeded else Wage.made % 7)


class RunningScale(gym.wrappers.NormalizeReward):
    pass


def scaled_clock():
    """As CleanRL's scripts wrap theirs."""
    return gym.wrappers.ClipReward(RunningScale(Clock(pay=7.0)), -0.5, 0.5)


def normalised_members(num_envs, wrapper):
    return SyncVectorEnv([lambda: getattr(gym.wrappers, wrapper)(Clock())] * num_envs)


for cls in (Lift, Lamp, Spinner, Drifter, Cat, Wage):
    gym.register(f"{cls.__name__}-v0", cls, max_episode_steps=6, vector_entry_point=batch_of(cls))
gym.register("Lifts-v0", vector_entry_point=Lifts)
gym.register("SharedArms-v0", max_episode_steps=6, vector_entry_point=batch_of(SharedArm))
gym.register("ScaledClock-v0", scaled_clock, vector_entry_point=normalised_members)


def pointers(num_envs):
    batch = batch_of(NestedGoal)(num_envs, max_episode_steps=6)
    batch.compute_reward = batch.envs[0].unwrapped.compute_reward
    return batch


gym.register("Pointers-v0", vector_entry_point=pointers)


class AnyFloor(gym.ActionWrapper):
    def action(self, action):
        return self.unwrapped.served.argmax()
