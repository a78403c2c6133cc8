"""A composed config, checked against the schemas."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from rl_train.config.run_config import DeviceConfig, RunConfig, SamplerConfig, WorkerConfig
from rl_train.config.sources import TARGET, settings_class
from rl_train.config.spelling import nearest_key, without_commas
from rl_train.config.trees import flatten, nested, overlay
from rl_train.core.errors import InputError
from rl_train.core.limits import excesses
from rl_train.core.secrets import has_reference
from rl_train.core.settings import Part, Settings
from rl_train.core.spec import NO_HISTORY, History
from rl_train.envs.config import EnvConfig
from rl_train.envs.make import NO_ENV
from rl_train.storage.targets import require_importable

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
    "objects",
    "reward",
    "bonus",
    "represent",
)
NAMED_GROUPS = ("env", *PART_GROUPS)
# These choose what runs, and where. They are no part of one run's settings.
FRONT_END_KEYS = ("recipe", "resume", "rerun", "launcher", "search")
PLAYED = (
    *("eval.env", "eval.video", "eval.stop_at"),
    *("env.kwargs", "env.wrappers", "env.vector", "env.pixels.render"),
    *("env.schedule", "env.action_limit"),
)


class BadSetting(InputError):
    key: str  # by which the composer finds the file and line


def bad_setting(key: str, message: str) -> BadSetting:
    error = BadSetting(message)
    error.key = key
    return error


class UnknownSetting(BadSetting):
    pass


def unknown_key(key: str, tree: Mapping[str, Any]) -> UnknownSetting:
    """`tree` holds the settings that exist, from the root. It may hold `key` too."""
    group = key.partition(".")[0]
    option = tree[group].get("name") if isinstance(tree.get(group), dict) else None
    known = [name for name, _ in flatten(tree) if not f"{name}.".startswith(f"{key}.")]
    guess = nearest_key(key, [*known, *tree])
    error = UnknownSetting(
        f"Unknown setting {key}{f' for {group}={option}' if option else ''}. "
        + (f"Did you mean {guess}?" if guess else "--cfg job lists the settings.")
    )
    error.key = key
    return error


@dataclass(frozen=True)
class Config:
    run: RunConfig
    env: EnvConfig
    device: DeviceConfig
    sampler: SamplerConfig
    parts: dict[str, Part]
    raw: dict[str, Any]  # as .hydra/config.yaml holds it

    @property
    def eval_env(self) -> EnvConfig:
        other = self.run.eval.env
        if other.id and ":" in other.id:
            require_importable(other.id)
        changes = other.model_dump(include={"id", "wrappers"}, exclude_none=True)
        inherited = {} if other.id else self.env.kwargs
        changes["schedule"] = {k: v for k, v in self.env.schedule.items() if k not in other.kwargs}
        return self.env.model_copy(update={**changes, "kwargs": {**inherited, **other.kwargs}})

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted name, with defaults filled in and numbers in one form.

        What was read from an environment variable appears as its reference.
        """
        kept = {key: value for key, value in flatten(self.raw) if has_reference(value)}
        flat = {}
        for key, value in self._values():
            if source := next((one for one in kept if f"{key}.".startswith(f"{one}.")), None):
                flat[source] = kept[source]
            else:
                flat[key] = str(value) if isinstance(value, Path) else value
        return flat

    def with_absolute_paths(self) -> dict[str, Any]:
        """`raw`, with each `UserPath` as it was resolved."""
        paths = {key: str(value) for key, value in self._values() if isinstance(value, Path)}
        return dict(overlay(self.raw, nested(paths)) if paths else self.raw)

    def _values(self) -> Iterator[tuple[str, Any]]:
        groups = {"env": self.env, "device": self.device, "sampler": self.sampler, **self.parts}
        dumped = {group: settings.model_dump() for group, settings in groups.items()}
        return flatten({**self.run.model_dump(), "recipe": self.raw["recipe"], **dumped})


def check(raw: dict[str, Any]) -> Config:
    groups = (*NAMED_GROUPS, "device", "sampler", *FRONT_END_KEYS)
    rest = {key: value for key, value in raw.items() if key not in groups}
    try:
        config = Config(
            run=check_node(rest, "", RunConfig),
            env=check_node(raw["env"], "env", EnvConfig),
            device=check_node(raw["device"], "device", DeviceConfig),
            sampler=check_node(raw["sampler"], "sampler", SamplerConfig),
            parts={g: check_node(raw[g], g, Part) for g in PART_GROUPS},
            raw=raw,
        )
    except UnknownSetting as error:  # what was meant may be in another group
        raise unknown_key(error.key, raw) from error
    return replace(config, env=config.env.with_history(_history(config.parts["algo"])))


def _history(algo: Part) -> History:
    """Of the entries that the acting network reads. That is the critic, if there is no actor."""
    length = getattr(getattr(algo, "inputs", None), "history", 1)
    acting = getattr(algo, "actor", None) or getattr(algo, "critic", None)
    return History(length, getattr(acting, "keys", None)) if length > 1 else NO_HISTORY


def check_new(raw: dict[str, Any], accepted: Mapping[str, Any] | None = None) -> Config:
    """`check`, with the rules that only new input must meet, so that stored runs still open.

    `accepted` is the config of the run that is being resumed. What it had stays allowed.
    """
    config = check(raw)
    allowed = set(_objections(check(dict(accepted)))) if accepted else set()
    for objection in _objections(config):
        if objection not in allowed:
            raise bad_setting(*objection)
    return config


def _objections(config: Config) -> Iterator[tuple[str, str]]:
    settings = config.flat()
    for group in ("launcher", "search"):
        if group in config.raw:
            checked = check_node(config.raw[group], group, Settings)
            settings.update(flatten(checked.model_dump(), f"{group}."))
    for key, given in flatten(config.raw):
        if _is_boolean_as_number(given, settings.get(key)):
            yield key, f"{key}={str(given).lower()}: it should be a number, not true or false."
    yield from excesses(config.run, "", settings)
    for group, part in {"env": config.env, "sampler": config.sampler, **config.parts}.items():
        yield from excesses(part, f"{group}.", settings)
    yield from _ways_of_stepping(config)
    for key in PLAYED if config.env.id == NO_ENV else ():
        given = (value for name, value in settings.items() if f"{name}.".startswith(f"{key}."))
        if any(value not in (None, [], {}) and value is not False for value in given):
            yield key, f"{key} is for a task that is played, and env=none has no simulator."


def _ways_of_stepping(config: Config) -> Iterator[tuple[str, str]]:
    env, evaluation = config.env, config.run.eval
    for way in ("vector", "single_instance"):
        if getattr(env, way) and isinstance(config.sampler, WorkerConfig):
            yield f"env.{way}", f"env.{way}=true is stepped in one process: use sampler=inline."
    if env.single_instance and evaluation.video:
        yield "eval.video", "eval.video makes a second environment, and env.single_instance=true."
    if env.single_instance and config.eval_env != env:
        yield "eval.env", "eval.env makes a second environment, and env.single_instance=true."


def _is_boolean_as_number(given: Any, checked: Any) -> bool:
    """Pydantic reads true as 1, and its strict mode would refuse 1e6 for an integer."""
    if isinstance(given, dict) and isinstance(checked, dict):
        return any(_is_boolean_as_number(given[key], checked.get(key)) for key in given)
    if isinstance(given, list) and isinstance(checked, list | tuple):
        return any(map(_is_boolean_as_number, given, checked))
    return isinstance(given, bool) and type(checked) in (int, float)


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


def _first_problem(error: ValidationError, group: str, cls: type[Settings]) -> InputError:
    problem = error.errors()[0]
    if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
        return cause
    prefix = f"{group}." if group else ""
    defaults = cls.model_construct().model_dump()
    known = dict(flatten(defaults, prefix))
    key = (prefix + ".".join(map(str, problem["loc"]))).rstrip(".")
    if problem["type"] == "extra_forbidden":
        return unknown_key(key, {group: defaults} if group else defaults)
    # The location goes on into list items and the arms of a union.
    key = next((name for name in known if f"{key}.".startswith(f"{name}.")), key)
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    subject = f"{key}={problem['input']}" if problem["loc"] else f"The {group} settings"
    if number := without_commas(str(problem["input"])):
        reason += f". Write {number}"
    elif problem["type"] == "list_type" and isinstance(problem["input"], int | float):
        reason += f", such as [{problem['input']}]"
    return bad_setting(key, f"{subject}: {reason}.")
