"""Which code and models a run was made with, so that a resume can say when they have changed."""

import hashlib
import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rl_train.config.trees import flatten
from rl_train.envs.layers import layers
from rl_train.envs.task import Task
from rl_train.sampling.likeness import INSTALLED, own_modules
from rl_train.storage.folder import read_summary

DESCRIPTIONS = (".xml", ".mjcf", ".urdf", ".sdf")  # they may name further files
MODELS = (*DESCRIPTIONS, ".mjb", ".usd", ".usda", ".usdc", ".stl", ".obj", ".dae")
QUOTED = re.compile(r"""["']([^"'\n]+)["']""")
MESH_FOLDER = re.compile(r"""(?:mesh|asset)dir\s*=\s*["']([^"'\n]+)""")

log = logging.getLogger(__name__)


def provenance(task: Task, run_dir: Path, step: int) -> dict[str, Any]:
    """Entries for the summary of a run that starts, or goes on, at `step`."""
    now, summary = _record(task), read_summary(run_dir) or {}
    earlier, before = summary.get("earlier_provenance", []), summary.get("provenance")
    if before and (changed := _changes(before, now)):
        log.warning("Changed since this run last trained: %s.", ", ".join(changed))
        earlier = [*earlier, {**before, "until_step": step}]
    return {"provenance": now, **({"earlier_provenance": earlier} if earlier else {})}


def _changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    changed = [
        name for name, then in before["files"].items() if now["files"].get(name, then) != then
    ]
    old, new = before["git_commit"], now["git_commit"]
    if old and new and old != new:
        changed.append(f"the git commit, from {old[:8]} to {new[:8]}")
    return changed


def _record(task: Task) -> dict[str, Any]:
    named = {name: getattr(sys.modules[name], "__file__", None) for name in sorted(own_modules())}
    modules = {name: Path(file) for name, file in named.items() if file and os.path.isfile(file)}  # noqa: PTH113
    stack = list(layers(task.spare.env)) if task.is_simulated else []
    attributes = vars(task.spare.env.unwrapped) if stack else {}
    defining = [kind.__module__ for layer in stack[::-1] for kind in type(layer).__mro__]
    sources = [modules[name] for name in dict.fromkeys(defining) if name in modules]
    values = [*dict(flatten(task.settings.kwargs)).values(), *attributes.values()]
    models = _models([str(value) for value in values if isinstance(value, str | Path)], sources)
    # No name holds a folder, so a project can move.
    files = {path.name if name == "__main__" else name: [path] for name, path in modules.items()}
    for path in models:
        files.setdefault(path.name, []).append(path)
    return {
        "git_commit": _commit(sources[0].parent if sources else Path()),
        "files": {name: _hash(paths) for name, paths in files.items()},
    }


def _models(names: list[str], sources: list[Path]) -> list[Path]:
    """The user's files among `names`, those that `sources` name, and all that those include."""
    found = dict.fromkeys(_existing(names, [Path()]))
    waiting = [*sources, *found]
    while waiting:
        if (path := waiting.pop()).suffix.lower() in (".py", *DESCRIPTIONS):
            text = _read(path).decode(errors="replace")
            # A module joins a file's name to its own folder, or to one that it names.
            inner = QUOTED.findall(text) if path.suffix == ".py" else MESH_FOLDER.findall(text)
            folders = [path.parent, Path(), *(path.parent / name for name in inner)]
            new = [one for one in _existing(QUOTED.findall(text), folders) if one not in found]
            found |= dict.fromkeys(new)
            waiting += new
    return list(found)


def _existing(names: list[str], folders: list[Path]) -> Iterator[Path]:
    for name in names:
        if name.lower().endswith(MODELS):
            paths = [path.resolve() for f in folders if os.path.isfile(path := f / name)]  # noqa: PTH113
            yield from (path for path in paths[:1] if not INSTALLED & {*path.parts})


def _read(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


def _hash(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(map(_read, paths))).hexdigest()


def _commit(folder: Path) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):  # no git, or no repository
        command = ["git", "-C", str(folder), "rev-parse", "--verify", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    return None
