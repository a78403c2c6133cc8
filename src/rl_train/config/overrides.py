"""Reading and writing override strings, by Hydra's grammar.

Hydra is imported where it is used: that is slow, and --help does without.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rl_train.config.trees import FREE_FORM, flatten, nested
from rl_train.core.errors import InputError

if TYPE_CHECKING:
    from hydra.core.config_loader import ConfigLoader
    from hydra.core.override_parser.types import Override

# Hydra's grammar rejects many characters that are ordinary in a path, and splits at commas.
PATH_KEYS = ("resume", "rerun", "init", "demos", "hydra.run.dir", "hydra.sweep.dir")
KEYWORDS = ("null", "true", "false", "inf", "nan")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def parsed(override: str, loader: "ConfigLoader | None" = None) -> "Override":
    """Only a sweep's `glob()` needs the `loader`."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        return OverridesParser.create(loader).parse_overrides([override])[0]
    except HydraException as error:
        key, _, value = override.partition("=")
        call = re.search(r"while evaluating (.*)", str(error))  # a wrong range() or choice()
        advice = (
            "A list is written [1,2], a mapping {a:1}, and text with punctuation needs quotes "
            f"that reach rl-train: \"{key}='{value}'\""
        )
        raise InputError(f"Cannot read {override}. {call[1] if call else advice}") from error


def value_of(overrides: Sequence[str], key: str) -> str | None:
    """The last path or name given for `key`."""
    given = [item for item in overrides if key_of(item) == key]
    value = parsed(quoted(given[-1])).value() if given else None
    return None if value is None else str(value)


def override_as_tree(override: str) -> Any:
    found = parsed(quoted(override))
    if found.is_sweep_override():
        raise InputError(f"{override} has several values. A list is written [1,2].")
    return nested({found.key_or_group: found.value()})


def as_override_value(value: Any) -> str:
    """A Python value in Hydra's grammar. Text is quoted, so that it stays text."""
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{k}:{as_override_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_override_value, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return repr(value)
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{value!r} cannot be a setting, since a run folder could not hold it.")
    text = str(value)
    if re.fullmatch(r"[A-Za-z_][\w.:/-]*", text, re.ASCII) and text.lower() not in KEYWORDS:
        return text
    return _in_quotes(text)


def overrides_of(settings: Mapping[str, Any]) -> list[str]:
    """From dotted or nested keys. Entries of `kwargs` need no plus sign."""
    found = []
    for key, value in flatten(settings):
        is_new = key == "experiment" or bool(FREE_FORM & set(key.split(".")[:-1]))
        prefix = "+" * (1 if key == "experiment" else 2) if is_new and key[0] != "+" else ""
        found.append(f"{prefix}{key}={as_override_value(value)}")
    return found


def quoted(override: str) -> str:
    """With a path or a non-ASCII word in quotes, so that it arrives as typed."""
    name, _, value = override.partition("=")
    is_path = key_of(override) in PATH_KEYS and value != "null"
    is_foreign_word = not value.isascii() and not re.search(r"[,\[{('\"]", value)
    if re.fullmatch(r"'.*'|\".*\"", value) or not (is_path or is_foreign_word):
        return override
    unescaped = re.sub(r"\\([ ,=()\[\]{}:])", r"\1", value)  # quotes would keep the backslashes
    return f"{name}={_in_quotes(unescaped)}"


def _in_quotes(text: str) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(text, Quote.single).with_quotes()
