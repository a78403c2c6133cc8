"""What a config path holds: a file, read as its author meant it, or content that needs no file."""

import importlib
import re
from pathlib import Path
from typing import Any

from rl_train.config.catalogue import CONF, Catalogue, contents, default_choices
from rl_train.config.hydra_settings import hydra_refusal
from rl_train.config.trees import flatten
from rl_train.config.yaml_files import as_sections, locate
from rl_train.core.errors import InputError, describe, did_you_mean, nearest
from rl_train.core.settings import Settings
from rl_train.envs.config import batched_package
from rl_train.storage.targets import TARGET as TARGET
from rl_train.storage.targets import require_importable

SCHEMA_GROUP = "schema"
PRESET = "preset"  # an empty entry of the defaults list, which marks where presets come in


def settings_class(path: str) -> type[Settings]:
    module, _, name = str(path).rpartition(".")
    try:
        require_importable(module)
        cls = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(f"Cannot import the settings class {path}: {describe(error)}") from error
    if not (isinstance(cls, type) and issubclass(cls, Settings)):
        raise InputError(f"{path} is not a settings class.")
    return cls


def file_content(path: Path, is_experiment: bool) -> Any:
    content = contents(path)
    if not content:
        raise InputError(f"{path} has no settings in it.")
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines, not a list.")
    if is_experiment:
        content = _with_choices_in_defaults(content, path)
    content = as_sections(content, path)
    for key, value in flatten(content):  # Hydra would act on searchpath before any other check
        if key == "hydra.searchpath" and (refusal := hydra_refusal(key, value)):
            raise InputError(locate(path, key) + refusal)
    return content


def _with_choices_in_defaults(content: dict[str, Any], path: Path) -> dict[str, Any]:
    """Hydra wants `- override /algo: sac`. `algo: sac` can only mean that, wherever it stands."""
    groups, values = default_choices(), dict(content)
    defaults = values.pop("defaults", None) or []
    entries: list[Any] = []
    for entry in defaults if isinstance(defaults, list) else [defaults]:
        entries += [{k: v} for k, v in entry.items()] if isinstance(entry, dict) else [entry]
    if values.get("hydra", {}) is None:
        del values["hydra"]
    for group in groups:
        if group in values and not isinstance(values[group], dict):
            option = values.pop(group)
            entries += [] if option is None else [{group: option}]  # None: an emptied section
    included: list[Any] = []
    chosen: dict[str, Any] = {}
    for entry in entries:
        key, option = next(iter(entry.items())) if isinstance(entry, dict) else ("", None)
        name = str(key).removeprefix("override ").strip()
        group = name.lstrip("/")
        is_subfolder = name == group and (path.parent / name).is_dir()
        if refusal := hydra_refusal(group, option):
            raise InputError(locate(path, key) + refusal)
        if is_subfolder or not (group in groups or group.startswith("hydra/")):
            included.append(entry)
        elif group in groups and not isinstance(option, str):
            raise InputError(
                f"{locate(path, key)}{group} takes one option's name, as in "
                f"`{group}: {groups[group]}`."
            )
        elif chosen.setdefault(f"override /{group}", option) != option:
            raise InputError(f"{locate(path, key)}{group} is chosen twice. Keep one.")
    return {"defaults": [*included, *({key: name} for key, name in chosen.items())], **values}


def is_implied(config_path: str) -> bool:
    group, _, name = config_path.partition("/")
    has_group = group == SCHEMA_GROUP or (CONF / group).is_dir()
    return config_path == PRESET or (bool(name) and has_group)


def implied_content(catalogue: Catalogue, config_path: str) -> dict[str, Any]:
    """For a path that has no file:

    - `schema/<module>.<Class>`: the defaults of a settings class, so each is declared once;
    - `<group>/<other spelling>`: the option that the spelling means;
    - `env/<any Gymnasium id>`;
    - `recipe/<any folder of presets>`.
    """
    group, _, name = config_path.removesuffix(".yaml").partition("/")
    if group == PRESET:
        return {}
    if group == SCHEMA_GROUP:
        return {TARGET: name, **settings_class(name).model_construct().model_dump()}
    if option := catalogue.find(group, name):
        return {"defaults": [f"/{group}/{option}", "_self_"]}
    if group == "env" and not _is_misspelt_task(catalogue, name):
        env = {"id": name, "name": name, **({"vector": True} if batched_package(name) else {})}
        return {"defaults": ["/env/_base", "_self_"], "env": env}
    if group == "recipe" and has_presets(catalogue, name):
        return {"recipe": name}
    raise unknown_option(catalogue, group, name)


def has_presets(catalogue: Catalogue, recipe: str) -> bool:
    """Only the user's folders count: theirs may have presets, and no file in recipe/."""
    return any(yours.name == recipe for f in catalogue.folders[1:] for yours in f.glob("presets/*"))


def unknown_option(catalogue: Catalogue, group: str, name: str) -> InputError:
    typed = f"{group}=" if group in default_choices() else f"+{group}="
    guess = did_you_mean(name, catalogue.options(group), typed)
    if group == "experiment" and not guess:
        guess = " Yours are the files in DIR/experiment/, with --config-dir DIR."
    return InputError(f"Unknown {typed}{name}.{guess} See --help for the options.")


def _is_misspelt_task(catalogue: Catalogue, name: str) -> bool:
    """Decided from the name alone, because asking Gymnasium's packages takes seconds."""
    import gymnasium

    if re.search(r"-v\d+$|[:/]", name) or any(
        spec.name == name for spec in gymnasium.registry.values()
    ):
        return False
    return nearest(name, catalogue.options("env"), cutoff=0.7) is not None
