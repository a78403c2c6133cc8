"""The functions that `rl_train` exports."""

from __future__ import annotations

import dataclasses
import itertools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rl_train.core.errors import InputError, RunError, describe

if TYPE_CHECKING:
    import gymnasium

    from rl_train.evaluation.player import Player
    from rl_train.training.callbacks import Callback
    from rl_train.training.display import Observer
    from rl_train.training.session import Result


def train(
    overrides: Sequence[str] | Mapping[str, Any] = (),
    env: Callable[..., gymnasium.Env[Any, Any]] | None = None,
    callbacks: Sequence[Callback] = (),
    *,
    config_dir: str | os.PathLike[str] | None = None,
) -> Result:
    """Trains one run, as `rl-train OVERRIDES` would. The result has `run_dir` and `summary`.

    `overrides` is a list of them, or a dict with dotted or nested keys. `env` is a function that
    makes an environment, and a resumed run needs it again.

    Raises `InputError` for bad settings, and `RunError` if the run fails.
    """
    from rl_train.config.overrides import overrides_of
    from rl_train.training.display import Display

    if isinstance(overrides, str):
        raise InputError('Give the overrides as a list, such as ["algo=td3", "env=FetchReach"].')
    given = overrides_of(overrides) if isinstance(overrides, Mapping) else list(overrides)
    folder = None if config_dir is None else Path(config_dir)
    with nullcontext(given) if env is None else _with_factory(given, env) as typed:
        return train_observed(typed, folder, Display(), callbacks)


@contextmanager
def _with_factory(overrides: list[str], factory: Any) -> Iterator[list[str]]:
    """The overrides that choose the function's task."""
    from rl_train.config.overrides import value_of
    from rl_train.config.saved import saved_job
    from rl_train.core.fingerprint import fingerprint
    from rl_train.envs.make import FACTORY_NAMESPACE, registered_factory

    if not callable(factory):
        raise InputError("env= takes a function that makes an environment: env=lambda: MyEnv().")
    if stored := value_of(overrides, "resume") or value_of(overrides, "rerun"):
        env_id = saved_job(Path(stored).expanduser()).raw["env"]["id"]
        if not env_id.startswith(FACTORY_NAMESPACE):
            raise InputError(f"{stored} was trained on {env_id}, so leave out the env= function.")
    elif value_of(overrides, "env") is not None:
        raise InputError("Give either an env= function or the setting env, not both.")
    else:
        env_id = FACTORY_NAMESPACE + re.sub(r"\W", "", getattr(factory, "__name__", "env"))
        overrides = [f"env={env_id}", *overrides]
    # The name alone would make all lambdas one task.
    exact = env_id
    if not value_of(overrides, "resume"):
        exact = f"{env_id.partition('.')[0]}.{fingerprint(factory)}"
        overrides = [*overrides, f"env.id={exact}"]
    with ExitStack() as stack:
        for name in {env_id, exact}:
            stack.enter_context(registered_factory(name, factory))
        yield overrides


def train_observed(
    overrides: Sequence[str],
    config_dir: Path | None,
    observer: Observer,
    callbacks: Sequence[Callback] = (),
) -> Result:
    from rl_train.config.compose import Composer
    from rl_train.config.overrides import value_of
    from rl_train.config.saved import resumed_job
    from rl_train.envs.single_instance import kept_open
    from rl_train.system.machine import limit_spinning, usable_cores
    from rl_train.training.spare_workers import SpareWorkers

    resume = value_of(overrides, "resume") is not None
    with kept_open(), ExitStack() as stack:
        try:
            if resume:
                job = resumed_job(overrides, config_dir)
            else:
                job = Composer(config_dir).compose(overrides)
                job.require_single_run()
        except SystemExit as error:  # choosing presets may import and make the user's environment
            raise RunError(describe(error)) from error

        limit_spinning()
        workers = stack.enter_context(closing(SpareWorkers(usable_cores())))
        if not resume:  # which may have nothing left to do
            workers.start_early(job.config())
        from rl_train.training.session import run_training  # brings in torch, so it comes last

        if not resume and value_of(overrides, "hydra.run.dir") is None:
            job = dataclasses.replace(job, run_dir=stack.enter_context(_new_folder(job.run_dir)))
        return run_training(job, observer, resume, workers, callbacks)


def load_policy(
    path: str | os.PathLike[str], env: str | gymnasium.Env[Any, Any] | None = None
) -> Player:
    """Loads a run folder's latest policy, or a .safetensors file.

    A file imports nothing. A folder imports the modules that its run named, if the policy has a
    network or a class from them.

    If `env` (an id or an environment) is given, its spaces must be the policy's, or match those of
    the dataset of a run with `env=none`. A planner on a goal task takes the reward from it, and may
    reset and step it at its first action.
    """
    from rl_train.envs.config import EnvConfig
    from rl_train.envs.stock import make_stock_env
    from rl_train.evaluation.loading import bind_env, env_for, fitted, open_policy
    from rl_train.evaluation.player import Player

    stored = open_policy(Path(path))
    policy = stored.policy
    if isinstance(env, str):
        with make_stock_env(settings := env_for(Path(path), stored, env)) as made:
            policy = fitted(stored, made, settings)
    elif env is not None:
        policy = fitted(stored, env, EnvConfig())
    if policy.asks_task and (env is None or isinstance(env, str)):
        bind_env(policy, env_for(Path(path), stored, env))
    elif policy.asks_task and not isinstance(env, str):
        bind_env(policy, EnvConfig(), env)
    return Player(policy)


@contextmanager
def _new_folder(wanted: Path) -> Iterator[Path]:
    """Default names differ only by the second, so runs that start together are numbered."""
    for number in itertools.count(1):
        folder = wanted if number == 1 else wanted.with_name(f"{wanted.name}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror}.") from error
        break
    try:
        yield folder
    finally:
        if not any(folder.iterdir()):
            folder.rmdir()
