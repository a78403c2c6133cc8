"""Atari's no-op starts and frame skip (Mnih et al. 2015). `env.pixels` does the rest."""

from collections.abc import Callable
from typing import Any, cast

import gymnasium as gym
import numpy as np

from rl_train.core.errors import InputError
from rl_train.envs.layers import AnyEnv, closed_on_error

FRAME_SKIP, MAX_NOOPS, NOOP = 4, 30, 0
MAX_FRAMES = 108_000  # half an hour of play
FIRE_FRAMES = 8  # enough to get past sticky actions


def make_atari(make: Callable[..., AnyEnv], press_fire: bool, **kwargs: Any) -> AnyEnv:
    """`frameskip` and `max_episode_steps` apply to the wrapper, which must see every frame."""
    skip = kwargs.pop("frameskip", FRAME_SKIP)
    if not isinstance(skip, int) or skip < 1:
        raise InputError(f"env.kwargs.frameskip={skip} needs env.atari=false, or a whole number.")
    limit = kwargs.pop("max_episode_steps", MAX_FRAMES // skip)
    with closed_on_error(make(frameskip=1, **kwargs)) as env:
        game = SeededGame(env) if hasattr(env.unwrapped, "ale") else env
        return gym.wrappers.TimeLimit(AtariFrames(game, skip, press_fire), limit)


class SeededGame(gym.Wrapper[Any, Any, Any, Any]):
    """Plays as ALE does after a seeded reset, without loading the ROM again.

    Loading is ALE's only way to seed its sticky actions, so those are drawn here, as it would.
    """

    def __init__(self, env: AnyEnv) -> None:
        super().__init__(env)
        self.game = cast(Any, env.unwrapped)
        self.stickiness = self.game.ale.getFloat("repeat_action_probability")
        self.game.ale.setFloat("repeat_action_probability", 0.0)
        self.game.load_game()
        self.loaded = self.game.ale.cloneState(include_rng=True)
        self.draws = np.random.RandomState()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.game.ale.restoreState(self.loaded)
            self.draws.seed(self.game.seed_game(seed)[1])
        self.held: Any = np.zeros(self.action_space.shape or (), self.action_space.dtype)
        return self.env.reset(options=options)

    def step(self, action: Any) -> Any:
        # Like ALE, this takes two numbers from the generator, and the first decides.
        if not self.stickiness or self.draws.random_sample() >= self.stickiness:
            self.held = action
        return self.env.step(self.held)


class AtariFrames(gym.Wrapper[Any, Any, Any, Any]):
    """With `press_fire` it starts each life, for which a game such as Breakout would wait."""

    def __init__(self, env: AnyEnv, skip: int, press_fire: bool = False) -> None:
        super().__init__(env)
        self.skip, self.is_discrete = skip, isinstance(env.action_space, gym.spaces.Discrete)
        tells = press_fire and self.is_discrete and env.has_wrapper_attr("get_action_meanings")
        names = env.get_wrapper_attr("get_action_meanings")() if tells else []
        self.serve = [names.index("FIRE")] * FIRE_FRAMES if "FIRE" in names else []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        frame, info = self.env.reset(seed=seed, options=options)
        waits = int(self.np_random.integers(1, MAX_NOOPS + 1)) if self.is_discrete else 0
        for action in [NOOP] * waits + self.serve:
            frame, _, terminated, truncated, info = self.env.step(action)
            if terminated or truncated:
                frame, info = self.env.reset(seed=seed, options=options)
                break
        self.lives = info.get("lives", 0)
        return frame, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        frames, total, presses = [], 0.0, [action] * self.skip
        while presses:
            frame, reward, terminated, truncated, info = self.env.step(presses.pop(0))
            frames.append(frame)
            total += float(reward)
            if terminated or truncated:
                break
            if info.get("lives", 0) < self.lives:
                presses += self.serve
            self.lives = info.get("lives", 0)
        # Some sprites are drawn only in every other frame. RAM has one axis, and is not pooled.
        pooled = np.maximum.reduce(frames[-2:]) if frame.ndim > 1 else frame
        return pooled, total, terminated, truncated, info
