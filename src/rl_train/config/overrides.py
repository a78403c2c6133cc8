"""Small things about Hydra's override strings."""

import re
from collections.abc import Sequence

# Hydra's grammar rejects many characters that are ordinary in a path, and splits at commas.
PATH_KEYS = ("resume", "demos", "hydra.run.dir", "hydra.sweep.dir")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def value_of(overrides: Sequence[str], key: str) -> str | None:
    """The last value given for `key`, without quotes."""
    values = [item.partition("=")[2] for item in overrides if key_of(item) == key]
    if not values:
        return None
    value = values[-1]
    return value[1:-1] if _is_quoted(value) else re.sub(r"\\([ ,=()\[\]{}:])", r"\1", value)


def quoted(overrides: Sequence[str]) -> list[str]:
    """The overrides, with paths and non-ASCII words quoted so that they arrive as typed."""
    return [_quoted(override) for override in overrides]


def _quoted(override: str) -> str:
    name, _, value = override.partition("=")
    is_path = key_of(override) in PATH_KEYS and value != "null"
    is_foreign_word = not value.isascii() and not re.search(r"[,\[{('\"]", value)
    if _is_quoted(value) or not (is_path or is_foreign_word):
        return override
    escaped = (value_of([override], key_of(override)) or "").replace("'", "\\'")
    return f"{name}='{escaped}'"


def _is_quoted(value: str) -> bool:
    return len(value) >= 2 and value[0] == value[-1] and value[0] in "'\""
