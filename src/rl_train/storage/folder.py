"""A run's folder: which files are the run's, its lock, its log and its summary. Imports no torch.

A run deletes or replaces only files with the names below, and starts only where none exists.
"""

import json
import logging
import logging.handlers
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rl_train.core.errors import InputError
from rl_train.core.redaction import RedactingFormatter
from rl_train.storage.files import not_ours, strict_json, unreadable, write_text
from rl_train.system.output import printing_warnings

RUN_FORMAT = 1
SUMMARY = "summary.json"
SAVED_CONFIG = Path(".hydra", "config.yaml")
LOG = "train.log"
METRICS = "metrics.jsonl"
LOCK = ".lock"
FAULT = ".rl-train-fault"
LATEST_POLICY, BEST_POLICY = "policy.safetensors", "best.safetensors"
CHECKPOINTS, POLICIES, SUPERSEDED = "checkpoints", "policies", "superseded"
EVENTS = re.compile(r"events\.out\.tfevents\.\d+\.(\d{4})")  # other writers add a host's name
NUMBERED = re.compile(r"step_\d{10,}\.safetensors")
LEFTOVER = re.compile(rf"\.{NUMBERED.pattern}\.partial|\.tmp[A-Za-z0-9]{{6}}")  # or safetensors'


def holds_run(folder: Path) -> bool:
    return (folder / SAVED_CONFIG).exists() or (folder / SUMMARY).exists()


def require_unused(folder: Path) -> None:
    """Refuses a folder in which a new run would delete or replace anything."""
    if holds_run(folder):
        raise InputError(
            f"{folder} already holds a run ({SAVED_CONFIG} or {SUMMARY}). If it is rl-train's, "
            f"continue it with resume={folder}, or else choose another hydra.run.dir."
        )
    taken = [folder / name for name in (METRICS, LATEST_POLICY, BEST_POLICY)]
    taken += matching(folder, EVENTS)
    for place in (folder / CHECKPOINTS, folder / POLICIES):
        taken += [*numbered_files(place), *leftovers(place)] if place.is_dir() else [place]
    # A run that was killed while saving its settings has left the first of them.
    hydra, overrides = (folder / SAVED_CONFIG.with_stem(name) for name in ("hydra", "overrides"))
    if not (hydra.is_file() and b"rl-train" in hydra.read_bytes()):
        taken += [hydra, overrides]
    if (folder / LOCK).is_file() and (folder / LOCK).stat().st_size:  # ours is empty
        taken.append(folder / LOCK)
    for path in filter(os.path.lexists, taken):
        raise not_ours(path, "hydra.run.dir")


def matching(folder: Path, name: re.Pattern[str]) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if name.fullmatch(path.name))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except PermissionError as error:
        raise unreadable(folder) from error


def numbered(folder: Path, step: int) -> Path:
    return folder / f"step_{step:010d}.safetensors"


def step_of(path: Path) -> int:
    return int(path.stem.removeprefix("step_"))


def numbered_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(matching(folder, NUMBERED), key=step_of)


def leftovers(folder: Path) -> list[Path]:
    """What a kill has left of numbered files that were being written."""
    return matching(folder, LEFTOVER)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The operating system drops the lock when its process dies, however that happens."""
    lock = FileLock(folder / LOCK)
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
def run_log() -> Iterator[Callable[[Path], None]]:
    """Yields what opens a folder's log, which then gets the messages from before too."""
    logger = logging.getLogger("rl_train")
    held = logging.handlers.MemoryHandler(capacity=1)  # it keeps them while it has no target

    def open_in(folder: Path) -> None:
        if held.target is None:
            file = logging.FileHandler(folder / LOG, encoding="utf-8")
            file.setFormatter(RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
            held.setTarget(file)
            held.flush()

    with ExitStack() as stack:
        if not logger.hasHandlers():  # Python would print them only while there is no handler
            stack.enter_context(printing_warnings())
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.DEBUG)
        logger.addHandler(held)
        try:
            yield open_in
        finally:
            logger.removeHandler(held)
            if held.target:
                with suppress(OSError):  # a full disk has been reported already
                    held.target.close()


def read_summary(folder: Path) -> dict[str, Any] | None:
    """None if there is none that can be read."""
    try:
        summary = dict(json.loads((folder / SUMMARY).read_text(encoding="utf-8")))
    except PermissionError as error:
        raise unreadable(folder / SUMMARY) from error
    except (OSError, TypeError, ValueError):
        return None
    if summary.get("format", RUN_FORMAT) > RUN_FORMAT:
        raise InputError(
            f"{folder} has run format {summary['format']}, and this rl-train reads up to "
            f"{RUN_FORMAT}. Upgrade rl-train."
        )
    return summary


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    write_text(folder / SUMMARY, strict_json({"format": RUN_FORMAT, **summary}, indent=2) + "\n")
