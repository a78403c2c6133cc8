"""From `env.*` settings to an environment."""

import copy
import inspect
import os
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from rl_train.core.errors import InputError
from rl_train.core.secrets import revealed
from rl_train.envs.action_limit import with_action_limit
from rl_train.envs.adapters.atari import make_atari
from rl_train.envs.adapters.atari_vector import ENTRY_POINT, UNCLIPPED, make_atari_vector
from rl_train.envs.adapters.fetch_stepper import with_fast_steps
from rl_train.envs.adapters.tensors import InArrays
from rl_train.envs.config import EnvConfig
from rl_train.envs.generators import OwnGenerators, cached_normal_kept
from rl_train.envs.layers import AnyEnv, closed_on_error
from rl_train.envs.make import make_env, make_from_package, make_vector, registered_spec
from rl_train.envs.masks import with_masks_in_info
from rl_train.envs.opengl import choose_opengl
from rl_train.envs.rendered import Rendered
from rl_train.envs.single_instance import Turn
from rl_train.envs.vector import OneOfVector
from rl_train.storage.targets import instantiate, path_of


def make_stock_env(settings: EnvConfig, seed: int = 0, /, **kwargs: Any) -> AnyEnv:
    """`seed` is for a constructor that draws from the global generators, if instances vary."""
    make = partial(_make, settings, seed if settings.vary_instances else 0, kwargs)
    if not settings.single_instance:
        return make()
    shape = settings.id, settings.wrappers, settings.atari, settings.pixels.render
    return Turn(make, (*shape, _arguments(settings), kwargs))


def make_training_env(settings: EnvConfig, seed: int = 0) -> AnyEnv:
    with closed_on_error(make_stock_env(settings, seed)) as env:
        return with_fast_steps(env)


def make_vector_env(
    settings: EnvConfig, count: int, threads: int = 1, **kwargs: Any
) -> VectorEnv[Any, Any, Any]:
    kwargs = {**(UNCLIPPED if settings.atari else {}), **_arguments(settings), **kwargs}
    make = partial(make_vector, settings.id, count)
    vector: VectorEnv[Any, Any, Any]
    if settings.package:
        vector = InArrays(make_from_package(settings.id, count, threads, **kwargs))
    elif (spec := registered_spec(settings.id)) and spec.vector_entry_point == ENTRY_POINT:
        vector = make_atari_vector(make, spec, min(count, threads), settings.press_fire, **kwargs)
    else:
        vector = InArrays(make(**kwargs))
    return with_masks_in_info(_wrapped(vector, settings, VectorEnv))


def _make(settings: EnvConfig, seed: int, kwargs: dict[str, Any]) -> AnyEnv:
    if settings.pixels.render:
        kwargs = {**kwargs, "render_mode": "rgb_array"}
    if kwargs.get("render_mode") == "rgb_array":
        choose_opengl()
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with cached_normal_kept(), OwnGenerators(seed):
        if settings.vector or settings.package:
            return OneOfVector(make_vector_env(settings, 1, **kwargs))
        make, kwargs = partial(make_env, settings.id), {**_arguments(settings), **kwargs}
        env = make_atari(make, settings.press_fire, **kwargs) if settings.atari else make(**kwargs)
        env = _wrapped(env, settings, gym.Env)
        with closed_on_error(env):
            # A space has a generator, which instances would share through their class or module.
            spaces = inspect.getmembers_static(env.unwrapped, lambda v: isinstance(v, gym.Space))
            vars(env.unwrapped).update(copy.deepcopy(spaces))
            return Rendered(env, settings.id) if settings.pixels.render else env


def _arguments(settings: EnvConfig) -> dict[str, Any]:
    limit = {"max_episode_steps": settings.max_episode_steps} if settings.max_episode_steps else {}
    return {**revealed(settings.kwargs), **limit}


def _wrapped(env: Any, settings: EnvConfig, kind: type) -> Any:
    with closed_on_error(env):
        for wrapper in settings.wrappers:
            env = instantiate(wrapper, "env.wrappers", env)
            if not isinstance(env, kind):
                raise InputError(
                    f"env.wrappers: {path_of(wrapper)} gave a {type(env).__name__}, where a "
                    f"Gymnasium {kind.__name__} is needed."
                )
        return with_action_limit(env, settings.action_limit)
