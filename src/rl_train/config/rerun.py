"""`rerun=`: a stored run's settings in place of today's presets, in a new run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rl_train.config.checked import NAMED_GROUPS
from rl_train.config.overrides import key_of, value_of
from rl_train.config.stored import stored_config
from rl_train.core.errors import InputError

# These say where a run happens, so the new one may choose again.
FREE_GROUPS = ("device", "sampler", "launcher", "search")


def stored_settings(overrides: Sequence[str]) -> dict[str, Any] | None:
    """Of the run that `rerun=` names, less what belongs to that run alone."""
    if (folder := value_of(overrides, "rerun")) is None:
        return None
    raw = stored_config(Path(folder).expanduser())
    typed = set(map(key_of, overrides))
    if chosen := typed & {*NAMED_GROUPS, "recipe", "experiment"}:
        raise InputError(f"rerun= keeps the stored run's {min(chosen)}, so leave that out.")
    dropped = {"name", "resume", "rerun", "launcher", "search", *(typed & set(FREE_GROUPS))}
    return {key: value for key, value in raw.items() if key not in dropped}


def stored_choices(settings: Mapping[str, Any]) -> list[str]:
    groups = [group for group in (*NAMED_GROUPS, "sampler") if group in settings]
    return [f"{group}='{settings[group]['name']}'" for group in groups]
