"""Tasks that keep something between episodes, and batched ones that speak in tensors."""

from collections import deque

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv


class Levels(gym.Env):
    """Each step pays the level and a hundred times the wind. Each episode raises the level."""

    observation_space, action_space = spaces.Box(-np.inf, np.inf, (3,)), spaces.Box(-1, 1, (1,))

    def __init__(self, level=0, wind=0.0, keeps_a_deque=False):
        self.level, self.wind, self.keeps_a_deque, self.effort = level, wind, keeps_a_deque, 0.0

    def state_dict(self):
        recent = {"recent": deque()} if self.keeps_a_deque else {}
        return {"level": self.level, "effort": np.array([self.effort]), **recent}

    def load_state_dict(self, state):
        self.level, self.effort = state["level"], float(state["effort"][0])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level += 1
        return self.see(), {}

    def see(self):
        return np.float32([self.level, self.wind, self.effort + self.np_random.random()])

    def step(self, action):
        self.effort += float(action[0]) / 100
        info = {"reward_tracking_lin_vel": 0.25}
        return self.see(), self.level + 100 * self.wind, False, False, info


class Counters:
    """Row i counts to i + 2, in buffers that it reuses, and resets within that step.

    The style `isaac` is no VectorEnv, has groups, and leaves `final_obs` in its extras.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(self, num_envs, style):
        self.num_envs, self.style, self.extras = num_envs, style, {}
        self.count, self.limits = torch.zeros(num_envs, 1), torch.arange(num_envs) + 2
        self.reward, self.speed = torch.zeros(num_envs), 1.0
        box = spaces.Box(-np.inf, np.inf, (1,))
        groups = spaces.Dict(policy=box, critic=box)
        self.single_observation_space = groups if style == "isaac" else box
        self.single_action_space = box
        self.observation_space = gym.vector.utils.batch_space(
            self.single_observation_space, num_envs
        )
        self.action_space = gym.vector.utils.batch_space(box, num_envs)

    def see(self, count):
        return {"policy": count, "critic": -count} if self.style == "isaac" else count

    def reset(self, *, seed=None, options=None):
        return self.see(self.count.zero_()), self.extras

    def step(self, action):
        self.count += 1
        self.reward.copy_(torch.full_like(action[:, 0], self.speed))
        ended = self.count[:, 0] == self.limits
        info = {"success": ended.clone(), "height": self.count[:, 0].clone()}
        if self.style == "isaac":
            self.extras |= {**info, "log": {"mean": self.count.mean(), "one": torch.ones(1)}}
            self.extras |= {"final_obs": self.see(self.count.clone())} if ended.any() else {}
            info = self.extras
        elif ended.any():
            final = {"final_observation": self.count.clone(), "_final_observation": ended}
            fresh = {"success": torch.zeros_like(ended), "height": info["height"] * ~ended}
            info = {**fresh, **final, "final_info": info, "_final_info": ended}
        self.count[ended] = 0
        return self.see(self.count), self.reward, torch.zeros_like(ended), ended, info


class IsaacStyle(Counters, gym.Env):
    pass


class ManiSkillStyle(Counters, VectorEnv):
    pass


gym.register("Levels-v0", Levels, max_episode_steps=7)
gym.register("Isaac-v0", vector_entry_point=IsaacStyle, kwargs={"style": "isaac"})
gym.register("ManiSkill-v0", vector_entry_point=ManiSkillStyle, kwargs={"style": "maniskill"})
