"""Keeping the values that `core.secrets` has read out of messages."""

import json
import logging
import os
import re
from typing import Any
from urllib.parse import quote, quote_plus

# Anything shorter is in most messages by chance.
SHORTEST_SECRET = 4

_names: dict[str, str] = {}  # of variables, by each way in which a message may spell their values


def remember(name: str, value: Any) -> None:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            remember(name, item)
    elif isinstance(value, str) and len(text := value.strip()) >= SHORTEST_SECRET:
        raw = os.fsencode(text)
        escaped = repr(text)[1:-1], repr(raw)[2:-1], json.dumps(text)[1:-1]
        for spelling in (text, " ".join(text.split()), *escaped, quote(raw), quote_plus(raw)):
            _names[spelling] = name


def redacted(text: str) -> str:
    """With `${NAME}` in place of each value, so a path in it can still be pasted into a shell."""
    if not _names:
        return text
    pattern = "|".join(map(re.escape, sorted(_names, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"${{{_names[found[0]]}}}", text)


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))
