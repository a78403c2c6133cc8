"""What hardware adds to a simulation: noisy sensors and late actions. For one task, or a batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from rl_train.core.protocols import Array
from rl_train.core.rng import stream
from rl_train.core.spec import GOAL_KEYS, MASK_KEY, PRIVILEGED_KEYS
from rl_train.envs.vector import FINAL_KEYS, autoreset_mode

MAX_DELAY = 1_000
EXACT_KEYS = (*PRIVILEGED_KEYS, *GOAL_KEYS, MASK_KEY)
Std = float | Sequence[float] | Mapping[str, Any]
Steps = int | Sequence[int]


class _Noise:
    def _begin(self, space: spaces.Space[Any], std: Std) -> None:
        self._space, self.std, self._rng = space, std, np.random.default_rng(0)
        if not (stds := self._stds()):
            raise ValueError(f"{space} has no Box of floats to add noise to")
        for key, size in stds.items():
            part: Any = _parts(space).get(key)
            if not _is_float_box(part):
                raise ValueError(f"std names {key!r}, which is no Box of floats in {space}")
            if np.shape(size) not in ((), part.shape) or not (np.asarray(size, float) >= 0).all():
                raise ValueError(f"std must be at least 0, for all or for each of {part.shape}")

    def _stds(self) -> Mapping[Any, Any]:
        if isinstance(self.std, Mapping):
            return self.std
        parts = _parts(self._space).items()
        return {key: self.std for key, one in parts if _is_float_box(one) and key not in EXACT_KEYS}

    def _noisy(self, observation: Any) -> Any:
        is_dict = isinstance(self._space, spaces.Dict)
        seen = dict(observation) if is_dict else {None: observation}
        for key, std in self._stds().items():
            noise = np.multiply(std, self._rng.standard_normal(np.shape(seen[key])))
            seen[key] = (seen[key] + noise).astype(_parts(self._space)[key].dtype)
        return seen if is_dict else seen[None]

    def _seed(self, seed: int | None) -> None:
        self._rng = self._rng if seed is None else stream(seed, "noise")


class ObservationNoise(_Noise, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Adds Gaussian noise. `std` is a number, one for each entry, or a dict of those by key.

    Unless `std` names them, goals, `critic` and `privileged_state` stay exact.
    """

    def __new__(cls, env: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_batch = isinstance(env, VectorEnv)
        return _BatchNoise(env, *args, **kwargs) if is_batch else super().__new__(cls)

    def __init__(self, env: gym.Env[Any, Any], std: Std) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, std=std)
        super().__init__(env)
        self._begin(env.observation_space, std)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._seed(seed)
        observation, info = self.env.reset(seed=seed, options=options)
        return self._noisy(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return self._noisy(observation), *rest


class _BatchNoise(_Noise, VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], std: Std) -> None:
        super().__init__(env)
        self._begin(env.single_observation_space, std)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self._seed(seed)
        batch, infos = self.env.reset(seed=seed, options=options)
        return self._noisy(batch), infos

    def step(self, actions: Any) -> Any:
        batch, *rest, infos = self.env.step(actions)
        finals = {key: self._noisy_final(infos[key]) for key in FINAL_KEYS if key in infos}
        return self._noisy(batch), *rest, {**infos, **finals}

    def _noisy_final(self, final: Any) -> Any:
        if isinstance(final, np.ndarray) and final.dtype == object:
            return np.fromiter((None if o is None else self._noisy(o) for o in final), object)
        return self._noisy(final)


class _Delay:
    def _begin(self, space: spaces.Space[Any], count: int, steps: Steps) -> None:
        self.delay_steps, self._rng = steps, np.random.default_rng(0)
        if np.size(steps) not in (1, 2) or not 0 <= np.min(steps) <= np.max(steps) <= MAX_DELAY:
            raise ValueError(f"steps must be one or two numbers from 0 to {MAX_DELAY}, not {steps}")
        zero = np.zeros(space.shape or (), space.dtype)
        if isinstance(space, spaces.Box):
            self._idle = zero.clip(space.low, space.high)
        else:
            self._idle = zero + getattr(space, "start", 0)
        self._sent = np.broadcast_to(self._idle, (1, count, *zero.shape)).copy()  # newest first
        self._lags = np.zeros(count, np.int64)

    def _restart(self, chosen: Array, seed: int | None = None) -> None:
        self._rng = self._rng if seed is None else stream(seed, "delay")
        low, high = round(np.min(self.delay_steps)), round(np.max(self.delay_steps))
        if (missing := high + 1 - len(self._sent)) > 0:
            self._sent = np.concatenate([self._sent, self._sent[-1:].repeat(missing, 0)])
        self._lags[chosen] = self._rng.integers(low, high + 1, chosen.sum())
        self._sent[:, chosen] = self._idle

    def _arriving(self, actions: Any) -> Array:
        self._sent = np.roll(self._sent, 1, 0)
        self._sent[0] = actions
        return self._sent[self._lags, np.arange(len(self._lags))]


class ActionDelay(_Delay, gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Each action takes effect `steps` later. A pair is a range, from which each episode draws.

    Until the first arrives, the task gets the action nearest to zero, or its first choice.
    """

    def __new__(cls, env: Any = None, *args: Any, **kwargs: Any) -> Any:
        is_batch = isinstance(env, VectorEnv)
        return _BatchDelay(env, *args, **kwargs) if is_batch else super().__new__(cls)

    def __init__(self, env: gym.Env[Any, Any], steps: Steps) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, steps=steps)
        super().__init__(env)
        self._begin(env.action_space, 1, steps)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self._restart(np.ones(1, bool), seed)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        return self.env.step(self._arriving(action)[0])


class _BatchDelay(_Delay, VectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], steps: Steps) -> None:
        super().__init__(env)
        self._begin(env.single_action_space, env.num_envs, steps)
        self._mode, self._ended = autoreset_mode(env), np.zeros(env.num_envs, bool)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        self._restart(chosen, seed)
        self._ended = self._ended & ~chosen
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Any) -> Any:
        _, _, terminated, truncated, _ = result = self.env.step(self._arriving(actions))
        before, self._ended = self._ended, np.logical_or(terminated, truncated)
        self._restart(before if self._mode == AutoresetMode.NEXT_STEP else self._ended)
        return result


def _parts(space: spaces.Space[Any]) -> Mapping[Any, Any]:
    return space.spaces if isinstance(space, spaces.Dict) else {None: space}


def _is_float_box(space: Any) -> bool:
    return isinstance(space, spaces.Box) and space.low.dtype.kind == "f"
