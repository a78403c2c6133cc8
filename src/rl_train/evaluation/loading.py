"""Opening a stored policy, and an environment for it, without running code that a file chose."""

import importlib
import shlex
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gymnasium import spaces

from rl_train.config.catalogue import Catalogue
from rl_train.config.checked import check_node
from rl_train.config.compose import make_importable
from rl_train.config.overrides import as_override_value, key_of, override_as_tree
from rl_train.config.saved import saved_job
from rl_train.config.trees import overlay
from rl_train.core.errors import InputError, describe
from rl_train.core.spec import Spec
from rl_train.envs.carried import without
from rl_train.envs.config import EnvConfig
from rl_train.envs.layers import AnyEnv
from rl_train.envs.make import NO_ENV
from rl_train.envs.stock import make_stock_env
from rl_train.envs.task import Task
from rl_train.evaluation.transfer import Transferred
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.policy_file import PolicyFile, read_policy
from rl_train.nets.registry import NotRegistered, registered_name
from rl_train.storage.folder import LATEST_POLICY, SAVED_CONFIG
from rl_train.storage.targets import TARGET

NETWORK_KEYS = ("algo.actor.module", "algo.critic.module", "algo.encoder.module")
# These shape what the policy sees and does, so they stay when it plays another task.
SEEN_THROUGH = {
    *("pixels", "wrappers", "atari", "press_fire", "terminal_on_life_loss", "vector"),
    "action_limit",
}


def open_policy(path: Path) -> PolicyFile:
    """A run folder's modules are imported if its policy needs them. A bare file imports nothing."""
    path = path.expanduser()
    if not path.is_dir():
        return read_policy(path)
    try:
        return read_policy(path / LATEST_POLICY)
    except NotRegistered:
        _import_run_modules(path)
        return read_policy(path / LATEST_POLICY)


def policy_and_env(
    path: Path, named: str | None, changes: Sequence[str]
) -> tuple[SavedPolicy, EnvConfig]:
    stored = open_policy(path)
    bind_env(stored.policy, settings := env_for(path, stored, named, changes))
    stored.policy.env_state = without(stored.policy.env_state, _changed(changes).get("kwargs", ()))
    if stored.env.get("id") != NO_ENV:
        return stored.policy, settings
    with closing(make_stock_env(settings)) as env:
        return fitted(stored, env, settings), settings


def fitted(stored: PolicyFile, env: AnyEnv, settings: EnvConfig) -> SavedPolicy:
    """The policy, in the spaces of `env`."""
    if stored.env.get("id") == NO_ENV:
        return Transferred(stored.policy, env, settings)
    require_same_spaces(stored.policy, env)
    return stored.policy


def import_modules(names: Iterable[str]) -> None:
    """Those that the caller has named."""
    make_importable(None)
    for name in names:
        try:
            importlib.import_module(name)
        except Exception as error:
            raise InputError(f"Cannot import {name}: {describe(error)}") from error


def _import_run_modules(run_dir: Path) -> None:
    config = saved_job(run_dir).config()
    for part in config.parts.values():
        if isinstance(builder := type(part).builder, str):
            resolve_name(builder)
    for key, path in config.flat().items():
        if key in NETWORK_KEYS and path:
            registered_name(path)


def env_settings(name: str) -> EnvConfig:
    """A shipped task by any spelling, or a Gymnasium id."""
    catalogue = Catalogue()
    shipped = catalogue.find("env", name)
    env_id = catalogue.options("env")[shipped].gymnasium_id if shipped else None
    return EnvConfig(id=env_id or name)


def env_for(
    path: Path, stored: PolicyFile, named: str | None, changes: Sequence[str] = ()
) -> EnvConfig:
    """The task that the caller names, else the one that the policy was trained on.

    `changes` are overrides of `env.*`. Only they or a run folder can have a wrapper imported.
    """
    is_run = (path / SAVED_CONFIG).is_file()
    if is_run:
        job = saved_job(path)
        make_importable(job.config_dir)
    values = (
        job.raw["env"] if is_run else stored.env | {TARGET: f"{EnvConfig.__module__}.EnvConfig"}
    )
    trained_on = check_node(values, "env", EnvConfig)
    if named is not None:
        env_id = env_settings(named).id
        same_task = env_id.rpartition(":")[2] == trained_on.id.rpartition(":")[2]
        kept = None if same_task else SEEN_THROUGH
        values = {**trained_on.model_dump(include=kept), "id": env_id}
    changed = _changed(changes)
    if not is_run:
        _require_no_imports(path, trained_on, {*changed, *(["id"] if named else [])})
    # An argument that the caller sets is not undone by the schedule.
    schedule = trained_on.schedule if "schedule" in values else {}
    moved = {name: ends for name, ends in schedule.items() if name not in changed.get("kwargs", ())}
    return check_node(overlay({**values, "schedule": moved}, changed), "env", EnvConfig)


def _changed(changes: Sequence[str]) -> dict[str, Any]:
    for change in changes:
        if not key_of(change).startswith("env.") or "=" not in change:
            raise InputError(f"--set {change}: write env.KEY=VALUE, as in env.kwargs.g=5")
    make_importable(None)
    return dict(overlay({"env": {}}, *map(override_as_tree, changes))["env"])


def _require_no_imports(path: Path, trained_on: EnvConfig, given: set[str]) -> None:
    imports = trained_on.id.rpartition(":")[0] not in ("", "rl_train") and not trained_on.package
    if "id" not in given and imports:
        raise InputError(
            f"{path} was trained on {trained_on.id}, and a policy file may not import a module. "
            f"If you trust it, pass --env {trained_on.id}"
        )
    if "wrappers" not in given and trained_on.wrappers:
        flag = shlex.quote(f"env.wrappers={as_override_value(trained_on.wrappers)}")
        raise InputError(
            f"{path} was trained under wrappers, and a policy file may not import them. Name its "
            f"run folder, or if you trust them, pass rl-eval --set {flag}"
        )


def bind_env(policy: SavedPolicy, settings: EnvConfig, env: AnyEnv | None = None) -> None:
    """Tells a planner whose reward it plans by."""
    policy.open_task = partial(Task, settings, 0, env, policy.spec.to_json())


def require_same_spaces(policy: SavedPolicy, env: AnyEnv, name: str = "the environment") -> None:
    """Of a Dict, only the entries that the policy reads count."""
    ours, seen = policy.own_spec, env.observation_space
    if isinstance(read := ours.obs.space, spaces.Dict) and isinstance(seen, spaces.Dict):
        seen = spaces.Dict({key: seen[key] for key in read}) if read.keys() <= seen.keys() else seen
    theirs = Spec(seen, env.action_space, ours.pixels, history=ours.history)
    # Observation bounds play no part in acting, and differ between variants of a task.
    same_obs = (ours.obs.mask.start, ours.obs.keys) == (theirs.obs.size, theirs.obs.keys)
    if not same_obs or ours.to_json()["action"] != theirs.to_json()["action"]:
        raise InputError(
            f"The policy maps observations {ours.obs.space} to actions {ours.action.space}, but "
            f"{name} has {theirs.obs.space} and {theirs.action.space}."
        )
