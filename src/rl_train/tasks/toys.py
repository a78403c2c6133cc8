"""Small tasks that each isolate one ability."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.classic_control import CartPoleEnv

from rl_train.core.protocols import Array
from rl_train.tasks.base import SmallTask, Step


class Budget(SmallTask):
    """Action a has reward a and cost max(a, 0)^2. Within 12.5 over 50 steps, the best a is 0.5."""

    metadata = {"render_modes": []}

    def __init__(self) -> None:
        super().__init__(spaces.Box(0, 1, (1,)), spaces.Box(-1, 1, (1,)))

    def _begin(self) -> Array:
        return np.ones(1, np.float32)

    def step(self, action: Array) -> Step:
        amount = min(max(float(action[0]), -1.0), 1.0)
        return np.ones(1, np.float32), amount, False, False, {"cost": max(amount, 0.0) ** 2}


class ContextualBandit(SmallTask):
    """Each step shows one of four cues, and the arm after it has reward 1."""

    metadata = {"render_modes": []}
    ARMS = 4

    def __init__(self) -> None:
        super().__init__(spaces.Discrete(self.ARMS), spaces.Discrete(self.ARMS))

    def step(self, action: int) -> Step:
        reward = float(action == (self.cue + 1) % self.ARMS)
        return self._begin(), reward, False, False, {}

    def _begin(self) -> int:
        self.cue = int(self.np_random.integers(self.ARMS))
        return self.cue


class CartPoleNoVelocity(CartPoleEnv):
    """CartPole showing only the cart's position and the pole's angle."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        full = self.observation_space
        assert isinstance(full, spaces.Box)
        self.observation_space = spaces.Box(full.low[::2], full.high[::2])

    def reset(
        self, *, seed: int | None = None, options: Any = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = super().reset(seed=seed, options=options)
        return observation[::2].copy(), info

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = super().step(action)
        return observation[::2].copy(), reward, terminated, truncated, info
