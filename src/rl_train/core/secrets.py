"""Values from environment variables, which may be secrets.

In a free-form argument, settings hold the reference `${oc.env:NAME}`, so that is all that can be
written or sent. The value is read where the argument is used, and kept out of messages.
"""

import json
import os
import re
from contextlib import suppress
from typing import Any

import yaml

from rl_train.core.errors import InputError
from rl_train.core.redaction import remember

REFERENCE = re.compile(
    r"""(?<!\\)\$\{\s*oc\.env\s*:\s*(?P<name>[\w.-]+)\s*"""
    r"""(?:,\s*(?P<default>'[^'\\]*'|"[^"\\]*"|[^'"${}\\,]*?)\s*)?\}"""
)
DECODED = re.compile(r"""\$\{\s*oc\.decode\s*:\s*(['"]?)(?P<text>.*)\1\s*\}""")
LOOKS_LIKE_ONE = "${oc.env:"


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and REFERENCE.search(value) is not None


def has_reference(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_reference, value.values() if isinstance(value, dict) else value))
    return is_reference(value)


def revealed(value: Any) -> Any:
    """`value`, with what each reference in it stands for."""
    if type(value) is dict:
        return {key: revealed(item) for key, item in value.items()}
    if type(value) is list:
        return [revealed(item) for item in value]
    if not isinstance(value, str) or "oc.env" not in value:
        return value
    if is_reference(value) and (decoded := DECODED.fullmatch(value)):
        parsed = _decode(revealed(decoded["text"]))
        remember(REFERENCE.findall(value)[0][0], parsed)
        return parsed
    if whole := REFERENCE.fullmatch(value):
        return _read(whole)
    text = REFERENCE.sub(lambda reference: str(_read(reference)), value)
    return text.replace(f"\\{LOOKS_LIKE_ONE}", LOOKS_LIKE_ONE)


def _read(reference: re.Match[str]) -> str | None:
    name, default = reference["name"], reference["default"]
    if (value := os.environ.get(name)) is not None:
        remember(name, value)
        return value
    if default is None:
        raise InputError(f"The settings read the environment variable {name}, which is not set.")
    return None if default == "null" else re.sub(r"""^(['"])(.*)\1$""", r"\2", default)


def _decode(text: str | None) -> Any:
    if text is None or not text.strip():
        return text
    with suppress(ValueError):
        return json.loads(text)  # YAML would take 1e-3 for text
    with suppress(yaml.YAMLError):
        # Hydra needs no space after a colon, and reads anything but a collection as one word.
        if text.lstrip()[0] in "[{'" or text.lower() in ("true", "false", "null"):
            return yaml.safe_load(re.sub(r"([{,]\s*\w+):(?=\S)", r"\1: ", text))
    return text
