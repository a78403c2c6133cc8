"""A task with a mask, two images and a nested entry, of which a policy reads only some."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

PICTURE = spaces.Box(0, 255, (8, 8, 3), np.uint8)


class Doors(gym.Env):
    """One of three doors is locked at each step. Where it is deployed, `critic` is missing."""

    metadata = {"render_modes": ["rgb_array", "human"], "render_fps": 10}
    action_space = spaces.Discrete(3)

    def __init__(self, mask_in="info", deployed=False, render_mode=None):
        self.render_mode = render_mode
        self.observation_space = spaces.Dict(
            {
                "eye/left": PICTURE,
                "arm": spaces.Dict(cell=spaces.Discrete(3), speed=spaces.Box(0, 9, (2,))),
                **({} if deployed else {"critic": PICTURE}),
                **({} if mask_in == "info" else {"action_mask": spaces.MultiBinary(3)}),
            }
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.see()

    def step(self, action):
        assert self.mask[action]
        observation, info = self.see()
        return observation, float(action), False, False, info

    def see(self):
        self.mask = np.int8(self.np_random.permutation([1, 1, 0]))
        self.picture = self.np_random.integers(256, size=PICTURE.shape, dtype=np.uint8)
        arm = {"cell": int(self.mask.argmin()), "speed": np.float32(self.mask[:2])}
        entries = {"eye/left": self.picture, "arm": arm, "critic": ~self.picture}
        entries["action_mask"] = self.mask
        info = {} if "action_mask" in self.observation_space.spaces else {"action_mask": self.mask}
        return {key: entries[key] for key in self.observation_space}, info

    def render(self):
        return self.picture


gym.register("Gates-v0", Doors, max_episode_steps=4)
