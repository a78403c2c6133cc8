"""ale-py's batched Atari, behind the arguments that other batched tasks take."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv, VectorWrapper

from rl_train.core.protocols import Array
from rl_train.envs.adapters.atari import FIRE_FRAMES, FRAME_SKIP

ENTRY_POINT = "ale_py.vector_env:AtariVectorEnv"
UNCLIPPED = {"reward_clipping": False}  # it would clip the rewards that are reported too


def make_atari_vector(
    make: Callable[..., Any], spec: EnvSpec, threads: int, press_fire: bool, **kwargs: Any
) -> VectorEnv[Any, Any, Any]:
    limit, render_mode = kwargs.pop("max_episode_steps", None), kwargs.pop("render_mode", None)
    skip = {**spec.kwargs, **kwargs}.get("frameskip", FRAME_SKIP)
    frames = {"max_num_frames_per_episode": limit * skip} if limit else {}
    vector = make(**{"num_threads": threads, **kwargs, **frames})
    vector.spec.kwargs |= {"max_episode_steps": limit} if limit else {}
    vector.render_mode = render_mode
    return AtariBatch(vector, -(-FIRE_FRAMES // skip) if press_fire else 0)


class AtariBatch(VectorWrapper):
    """Draws the newest frames. In each life's first `fire_steps`, FIRE replaces the action."""

    def __init__(self, env: Any, fire_steps: int) -> None:
        super().__init__(env)
        self.metadata = {**env.metadata, "render_modes": ["rgb_array"], "render_fps": 15}
        is_discrete = isinstance(env.single_action_space, gym.spaces.Discrete)
        names = [action.name for action in env.ale.get_action_set()] if is_discrete else []
        self.fire = names.index("FIRE") if fire_steps and "FIRE" in names else None
        self.fire_steps = fire_steps

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self.frames, info = self.env.reset(seed=seed, options=options)
        self.lives, self.presses = info["lives"].copy(), np.full(self.num_envs, self.fire_steps)
        return self.frames, info

    def step(self, actions: Any) -> Any:
        if self.fire is not None:
            actions = np.where(self.presses > 0, self.fire, actions)
        self.frames, _, terminated, truncated, info = result = self.env.step(actions)
        lives, self.lives = self.lives, info["lives"].copy()
        self.presses = np.where(lives != self.lives, self.fire_steps, self.presses - 1)
        self.presses[terminated | truncated] = self.fire_steps + 1  # one step only resets
        return result

    def render(self) -> tuple[Array, ...]:
        return tuple(self.frames[:, -1])
