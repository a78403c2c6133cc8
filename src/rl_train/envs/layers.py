"""An environment, single or batched, as a stack of wrappers around a task."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import gymnasium as gym
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorWrapper

from rl_train.envs.vector import OneOfVector

AnyEnv: TypeAlias = gym.Env[Any, Any]


def layers(env: Any) -> Iterator[Any]:
    """Each wrapper, outermost first, and then the task."""
    if isinstance(env, OneOfVector):
        env = env.vector
    yield env
    if isinstance(env, gym.Wrapper | VectorWrapper):
        yield from layers(env.env)


def members_have(env: Any, name: str) -> bool:
    """Whether it is a batch of separate environments, each with that attribute."""
    *_, task = layers(env)
    is_list = isinstance(task, SyncVectorEnv | AsyncVectorEnv)
    return is_list and all(task.call("has_wrapper_attr", name))


@contextmanager
def closed_on_error(env: AnyEnv) -> Iterator[AnyEnv]:
    try:
        yield env
    except BaseException:
        with suppress(Exception):  # the first error is the one to report
            env.close()
        raise
