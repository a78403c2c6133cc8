"""Writes that either happen whole or leave the old file alone."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rl_train.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path to write, which then takes the place of `path`."""
    scratch = path.with_name(f".{path.name}.partial")
    try:
        scratch.unlink(missing_ok=True)
        scratch.touch()
        mode = scratch.stat().st_mode  # by the user's umask; safetensors would make it private
        yield scratch
        with suppress(OSError):  # not every file system has modes
            scratch.chmod(mode)
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def strict_json(value: Any, indent: int | None = None) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=indent)


def not_ours(path: Path, option: str) -> InputError:
    """The refusal to delete or replace a file that we did not write."""
    return InputError(
        f"{path} exists, and is not known to be rl-train's to replace. Move it, or choose "
        f"another {option}."
    )


def unreadable(path: Path) -> InputError:
    return InputError(f"Cannot read {path}: Permission denied. Its owner can allow it with chmod.")
