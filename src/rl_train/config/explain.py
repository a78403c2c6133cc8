"""`rl-train --explain`: where each of a run's values came from."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from rl_train.config.catalogue import CONF, default_choices
from rl_train.config.checked import FRONT_END_KEYS, check_node
from rl_train.config.compose import Composed, Composer, algo_family
from rl_train.config.descriptions import described_fields
from rl_train.config.hydra_loader import Layer, Request
from rl_train.config.presets import Rule, matching_rules
from rl_train.config.sources import PRESET, SCHEMA_GROUP, file_content
from rl_train.config.trees import flatten
from rl_train.config.yaml_files import line_of
from rl_train.core.settings import Settings

COMMAND_LINE = "the command line"
SETTLED_BY = {
    "env.num_envs": "env.single_instance",
    "env.knowledge": "a change to the task's id, wrappers or kwargs",
    "algo": "the policy of init=",
}
ABSENT: Any = object()


class Assignment(NamedTuple):
    value: Any
    source: str


def explanation(composer: Composer, overrides: Sequence[str]) -> str:
    job = composer.compose(overrides)
    request, _ = composer.request(overrides)
    choices = composer.choices(request)
    family = algo_family(request, choices["algo"])
    history = _history(
        request, list(matching_rules(composer.catalogue, choices, family)), choices["settled"]
    )
    if not history["env.goal_task"]:
        history["env.goal_task"] = [Assignment(choices["goal_task"], "looking at the environment")]
    families = ", ".join(sorted(family.names)) or "none"
    entries = [f"Families of algo={choices['algo']}: {families}", *_choices(job, request, history)]
    for prefix, settings in _sections(job).items():
        fields = described_fields(type(settings), prefix)
        defaults = dict(flatten(type(settings).model_construct().model_dump(), prefix))
        for key, value in flatten(settings.model_dump(), prefix):
            default, assignments = defaults.get(key, ABSENT), history[key]
            # A value that was set back to its default is worth showing too.
            values = [value, *(assignment.value for assignment in assignments[:-1])]
            is_label = key == f"{prefix}name"
            if not is_label and any(_differs(one, default) for one in values):
                # The keys inside a mapping such as env.kwargs have no field of their own.
                name = max((name for name in fields if f"{key}.".startswith(f"{name}.")), key=len)
                entries.append(_entry(key, value, default, assignments, fields[name].description))
    return "\n\n".join(entries)


def as_text(value: Any) -> str:
    """As it would be typed."""
    return str(value) if isinstance(value, str | Path) and value else json.dumps(value, default=str)


def _differs(value: Any, default: Any) -> bool:
    return default is ABSENT or (value != default and as_text(value) != as_text(default))


def _entry(key: str, value: Any, default: Any, history: list[Assignment], meaning: str) -> str:
    lines = [f"{key} = {as_text(value)}", *filter(None, [meaning])]
    if history:
        written, source = history[-1]
        is_interpolated = isinstance(written, str) and "${" in written
        lines.append(f"set by {source}" + (f", as {written}" if is_interpolated else ""))
    else:
        lines.append("set by its settings class")
    lines += [f"overrides {as_text(was)} from {source}" for was, source in history[-2::-1]]
    if default is not ABSENT:
        lines.append(f"default {as_text(default)}")
    return "\n    ".join(lines)


def _sections(job: Composed) -> dict[str, Settings]:
    config = job.config()
    sweep = {
        group: check_node(job.raw[group], group, Settings)
        for group in FRONT_END_KEYS
        if isinstance(job.raw.get(group), dict)
    }
    groups = {"env": config.env, **config.parts, "sampler": config.sampler, "device": config.device}
    return {"": config.run, **{f"{group}.": node for group, node in (groups | sweep).items()}}


def _choices(
    job: Composed, request: Request, history: Mapping[str, list[Assignment]]
) -> Iterator[str]:
    """The groups whose option is not the default one."""
    typed = {override.key_or_group for override in request.overrides}
    for group, default in default_choices().items():
        option = job.raw[group] if group == "recipe" else job.raw[group]["name"]
        if option == default:
            continue
        choosers = [source for layer in request.layers if (source := _chooser(layer, group))]
        if group in typed:
            choosers.append(COMMAND_LINE)
        # Without either, a value made the choice, as device.name=cpu does.
        stated = history[group if group == "recipe" else f"{group}.name"]
        sources = choosers or [assignment.source for assignment in stated]
        sources += [str(job.pick)] if group == "algo" and job.pick else []
        yield _entry(group, option, default, [Assignment(option, s) for s in sources[-1:]], "")


def _chooser(layer: Layer, group: str) -> str | None:
    if layer.file is None:
        return None
    content = file_content(layer.file, layer.config_path.startswith("experiment/"))
    entry = f"override /{group}"
    if not any(isinstance(item, dict) and entry in item for item in content.get("defaults", ())):
        return None
    spellings = (entry, f"override {group}", f"/{group}", group)
    return _place(layer.file, [*(f"defaults.{spelling}" for spelling in spellings), group])


def _history(
    request: Request, rules: Sequence[Rule], settled: Mapping[str, Any]
) -> dict[str, list[Assignment]]:
    """Each key's values, in the order in which `Request.config` applies them."""
    history: dict[str, list[Assignment]] = defaultdict(list)
    for layer in request.layers:
        for key, value in flatten(layer.values):
            if layer.config_path.startswith(f"{SCHEMA_GROUP}/"):
                history[key] = []
            else:
                source = _place(layer.file, [key]) if layer.file else "the option's name"
                history[key].append(Assignment(value, source))
        for rule in rules if layer.config_path == PRESET else ():
            when = yaml.safe_dump(rule.when, default_flow_style=True, sort_keys=False, width=1000)
            for key, value in flatten(rule.values):
                place = _place(rule.path, [f"set.{key}", "set"], rule.number)
                history[key].append(Assignment(value, f"{place}, when {when.strip()}"))
        for key, value in settled.items() if layer.config_path == PRESET else ():
            reason = next(text for start, text in SETTLED_BY.items() if key.startswith(start))
            history[key].append(Assignment(value, reason))
    for override in request.values:
        if override.is_delete():
            for key in [k for k in history if f"{k}.".startswith(f"{override.key_or_group}.")]:
                history[key].append(Assignment(None, f"{COMMAND_LINE}, which deletes it"))
        else:
            for key, value in flatten({override.key_or_group: override.value()}):
                history[key].append(Assignment(value, COMMAND_LINE))
    return history


def _place(path: Path, keys: Sequence[str], item: int | None = None) -> str:
    """'file:line', for the first of `keys` that the file has."""
    name = path.relative_to(CONF.parent) if path.is_relative_to(CONF) else path
    line = next(filter(None, (line_of(path, key, item) for key in keys)), None)
    return f"{name}:{line}" if line else str(name)
