"""A composed config, checked against the schemas."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from rl_train.config.sources import TARGET, settings_class
from rl_train.core.errors import InputError, nearest
from rl_train.core.settings import Part, Settings
from rl_train.envs.settings import Env
from rl_train.runtime.settings import DeviceSettings, RunSettings, SamplerSettings

SettingsT = TypeVar("SettingsT", bound=Settings)

# In the order in which they attach: each may use what those before it have left.
PART_GROUPS = (
    "algo",
    "model",
    "planner",
    "rollouts",
    "goals",
    "replay",
    "relabel",
    "reward",
    "bonus",
    "represent",
)
NAMED_GROUPS = ("env", *PART_GROUPS)
# These choose what runs, and where. They are no part of one run's settings.
FRONT_END_KEYS = ("recipe", "resume", "launcher", "search")


class BadSetting(InputError):
    key: str  # by which the composer finds the file and line


def bad_setting(key: str, message: str) -> BadSetting:
    error = BadSetting(message)
    error.key = key
    return error


def unknown_key(key: str, known: Mapping[str, Any]) -> BadSetting:
    return bad_setting(key, f"Unknown setting {key}. Did you mean {nearest(key, known)}?")


@dataclass(frozen=True)
class Config:
    run: RunSettings
    env: Env
    device: DeviceSettings
    sampler: SamplerSettings
    parts: dict[str, Part]
    raw: dict[str, Any]  # as .hydra/config.yaml holds it

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted name, with defaults filled in and numbers in one form."""
        return {
            key: str(value) if isinstance(value, Path) else value for key, value in self._values()
        }

    def with_absolute_paths(self) -> dict[str, Any]:
        """`raw`, with each `UserPath` as it was resolved."""
        raw = deepcopy(self.raw)
        for key, value in self._values():
            if isinstance(value, Path):
                *parents, name = key.split(".")
                reduce(getitem, parents, raw)[name] = str(value)
        return raw

    def _values(self) -> Iterator[tuple[str, Any]]:
        groups = {"env": self.env, "device": self.device, "sampler": self.sampler, **self.parts}
        dumped = {group: settings.model_dump() for group, settings in groups.items()}
        return flatten({**self.run.model_dump(), "recipe": self.raw["recipe"], **dumped})


def check(raw: dict[str, Any]) -> Config:
    groups = (*NAMED_GROUPS, "device", "sampler", *FRONT_END_KEYS)
    rest = {key: value for key, value in raw.items() if key not in groups}
    return Config(
        run=check_node(rest, "", RunSettings),
        env=check_node(raw["env"], "env", Env),
        device=check_node(raw["device"], "device", DeviceSettings),
        sampler=check_node(raw["sampler"], "sampler", SamplerSettings),
        # A run saved before a group existed has no entry for it.
        parts={group: check_node(raw[group], group, Part) for group in PART_GROUPS if group in raw},
        raw=raw,
    )


def check_node(node: Any, group: str, base: type[SettingsT]) -> SettingsT:
    if not isinstance(node, dict):
        raise InputError(
            f"{group} is a config group. In a YAML file, choose it in the defaults list: "
            f"`- override /{group}: {node}`."
        )
    values = dict(node)
    cls = settings_class(values.pop(TARGET)) if TARGET in values else base
    if not issubclass(cls, base):
        raise InputError(f"{cls.__name__} cannot be the settings of {group or 'a run'}.")
    try:
        return cls.model_validate(values)
    except ValidationError as error:
        raise _first_problem(error, group, cls) from error


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _first_problem(error: ValidationError, group: str, cls: type[Settings]) -> InputError:
    problem = error.errors()[0]
    prefix = f"{group}." if group else ""
    known = dict(flatten(cls.model_construct().model_dump(), prefix))
    key = (prefix + ".".join(map(str, problem["loc"]))).rstrip(".")
    if problem["type"] == "extra_forbidden":
        return unknown_key(key, known)
    # The location goes on into list items and the arms of a union.
    key = next((name for name in known if f"{key}.".startswith(f"{name}.")), key)
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    subject = f"{key}={problem['input']}" if problem["loc"] else f"The {group} settings"
    return bad_setting(key, f"{subject}: {reason}.")
