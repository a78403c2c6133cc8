"""A run's folder: who may write to it, its log and its summary. Imports no torch."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rl_train.core.errors import InputError
from rl_train.core.files import write_text

RUN_FORMAT = 1
SUMMARY = "summary.json"
SAVED_CONFIG = Path(".hydra", "config.yaml")
LOG = "train.log"
METRICS = "metrics.jsonl"


def holds_run(folder: Path) -> bool:
    return (folder / SAVED_CONFIG).exists() or (folder / SUMMARY).exists()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system drops the lock when its process dies, however that happens."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another process is training in {folder}. When it has ended, use resume={folder}"
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def logging_to(folder: Path) -> Iterator[None]:
    handler = logging.FileHandler(folder / LOG, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("rl_train")
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)
        with suppress(OSError):  # a full disk has been reported already
            handler.close()


def read_summary(folder: Path) -> dict[str, Any] | None:
    """None if there is none that can be read."""
    try:
        summary = dict(json.loads((folder / SUMMARY).read_text(encoding="utf-8")))
    except (OSError, TypeError, ValueError):
        return None
    if summary.get("format", RUN_FORMAT) > RUN_FORMAT:
        raise InputError(
            f"{folder} has run format {summary['format']}, and this rl-train reads up to "
            f"{RUN_FORMAT}. Upgrade rl-train."
        )
    return summary


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    write_text(folder / SUMMARY, json.dumps({"format": RUN_FORMAT, **summary}, indent=2) + "\n")
