"""`rerun=`: a stored run's settings in place of today's presets, in a new run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rl_train.config.checked import NAMED_GROUPS
from rl_train.config.overrides import key_of, value_of
from rl_train.config.yaml_files import read_yaml
from rl_train.core.errors import InputError
from rl_train.storage import migrations
from rl_train.storage.folder import SAVED_CONFIG

# These say where a run happens, so the new one may choose again.
FREE_GROUPS = ("device", "sampler", "launcher", "search")


def stored_settings(overrides: Sequence[str]) -> dict[str, Any] | None:
    """Of the run that `rerun=` names, less what belongs to that run alone."""
    if (folder := value_of(overrides, "rerun")) in (None, "null"):
        return None
    path = Path(str(folder)).expanduser() / SAVED_CONFIG
    raw = read_yaml(path) if path.is_file() else None
    if not isinstance(raw, dict) or not all(isinstance(raw.get(g), dict) for g in ("algo", "env")):
        raise InputError(f"rerun={folder} holds no run: its {SAVED_CONFIG} is missing or damaged.")
    typed = set(map(key_of, overrides))
    if chosen := typed & {*NAMED_GROUPS, "recipe", "experiment"}:
        raise InputError(f"rerun= keeps the stored run's {min(chosen)}, so leave that out.")
    dropped = {"name", "resume", "rerun", "launcher", "search", *(typed & set(FREE_GROUPS))}
    return {key: value for key, value in migrations.config(raw).items() if key not in dropped}


def stored_choices(settings: Mapping[str, Any]) -> list[str]:
    """A run from before a group existed had none of its options."""
    names = {group: settings.get(group, {"name": "none"})["name"] for group in NAMED_GROUPS}
    names |= {group: settings[group]["name"] for group in ("sampler",) if group in settings}
    return [f"{group}='{name}'" for group, name in names.items()]
