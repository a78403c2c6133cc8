"""`gymnasium.make`, with errors that say what to do."""

import contextlib
import importlib
import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym

from rl_train.core.errors import InputError, describe, did_you_mean, missing_extra, origin
from rl_train.envs.adapters.packages import register
from rl_train.envs.config import BATCHED_PACKAGES
from rl_train.envs.layers import AnyEnv

# The ids of environments that a function makes, which was handed to `rl_train.train`.
FACTORY_NAMESPACE = "python/"
NO_ENV = "none"
NO_SIMULATOR = "env=none has no simulator to play. Name a task: --env ID, or in training, env=ID."
_factories: dict[str, Callable[..., AnyEnv]] = {}


def make_env(env_id: str, **kwargs: Any) -> AnyEnv:
    if env_id == NO_ENV:
        raise InputError(NO_SIMULATOR)
    with _making(env_id):
        if env_id.startswith(FACTORY_NAMESPACE):
            return _from_factory(env_id, **kwargs)
        # Our own probe checks what matters, with clearer messages.
        return gym.make(env_id, disable_env_checker=True, **kwargs)


def make_vector(env_id: str, count: int, **kwargs: Any) -> gym.vector.VectorEnv[Any, Any, Any]:
    with _making(env_id):
        if env_id.startswith(FACTORY_NAMESPACE):
            raise InputError("env.vector=true needs a registered id with a vector_entry_point.")
        try:
            return gym.make_vec(env_id, count, "vector_entry_point", **kwargs)
        except gym.error.Error as error:
            if "vector entry point" not in str(error):
                raise
            raise InputError(
                f"env.vector=true needs a vector_entry_point, and {env_id} was registered without "
                "one. env.num_envs alone steps separate environments."
            ) from error


def make_from_package(env_id: str, count: int, threads: int, **kwargs: Any) -> Any:
    package, _, name = env_id.partition(":")
    if importlib.util.find_spec(package) is None:
        raise missing_extra(f"env={env_id}", package)
    with _making(env_id):
        return resolve_name(BATCHED_PACKAGES[package])(name, count, threads, **kwargs)


def registered_spec(env_id: str) -> gym.envs.registration.EnvSpec | None:
    with _making(env_id):
        module, _, name = env_id.rpartition(":")
        if module:
            importlib.import_module(module)
    return gym.registry.get(name)


@contextlib.contextmanager
def registered_factory(env_id: str, factory: Callable[..., AnyEnv]) -> Iterator[None]:
    _factories[env_id] = factory
    try:
        yield
    finally:
        del _factories[env_id]


def _from_factory(env_id: str, max_episode_steps: int | None = None, **kwargs: Any) -> AnyEnv:
    if env_id not in _factories:
        raise InputError(
            f"env={env_id} was made by a Python function. Hand it to rl_train.train as env=, or "
            "name a registered task with --env."
        )
    env = _factories[env_id](**kwargs)
    if not isinstance(env, gym.Env):
        raise InputError(f"The env= function gave a {type(env).__name__}, not a gymnasium.Env.")
    if env.unwrapped.spec is None:  # without one, a TimeLimit does not tell its limit
        env.unwrapped.spec = gym.envs.registration.EnvSpec(env_id)
    return gym.wrappers.TimeLimit(env, max_episode_steps) if max_episode_steps else env


@contextlib.contextmanager
def _making(env_id: str) -> Iterator[None]:
    if is_users := ":" in env_id or env_id.startswith(FACTORY_NAMESPACE):
        search_launch_folder()
    register(env_id, is_users)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*precision lowered by casting")
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(_explain(env_id, error)) from error


def search_launch_folder() -> None:
    """Lets the user's own modules be imported from the launch folder, as a script's would."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def _explain(env_id: str, error: Exception) -> str:
    name = env_id.rpartition(":")[2]
    stem = name.rpartition("-v")[0]
    versions = [spec for spec in gym.registry.values() if spec.name == stem]
    newest = max(versions, key=lambda spec: spec.version or 0).id if versions else name
    if isinstance(error, gym.error.NameNotFound | gym.error.NamespaceNotFound):
        packages = "An id from another package is written module:Name-v0."
        return f"Unknown env={env_id}.{did_you_mean(name, gym.registry)} {packages}"
    if newest != name and isinstance(error, gym.error.Error | ImportError):
        return f"env={env_id} is not available in this Gymnasium. The current id is {newest}."
    return (
        f"Cannot make env={env_id}: {describe(error).rstrip('.')}, at {origin(error)}. "
        "HYDRA_FULL_ERROR=1 shows the traceback"
    )
