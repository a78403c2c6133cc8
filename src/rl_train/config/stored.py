"""Reading the files of a run's .hydra/ folder."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError, create_model

from rl_train.config.checked import NAMED_GROUPS
from rl_train.config.yaml_files import read_yaml
from rl_train.core.errors import InputError
from rl_train.storage import migrations
from rl_train.storage.folder import SAVED_CONFIG, read_summary


class _Source(BaseModel):
    path: str


class _Runtime(BaseModel):
    choices: dict[str, Any] = {}
    config_sources: list[_Source] | None = None


class _Hydra(BaseModel):
    runtime: _Runtime = _Runtime()


class _Group(BaseModel):
    name: Any


_ENTRIES: dict[str, Any] = {
    **dict.fromkeys(("steps", "seed", "recipe"), (Any, ...)),
    **dict.fromkeys((*NAMED_GROUPS, "device", "sampler"), (_Group, ...)),
}
# What must be in each file for it to be read at all.
SHAPES: dict[str, Any] = {
    "config": create_model("_Config", **_ENTRIES),
    "hydra": dict[str, _Hydra],
    "overrides": list[str],
}


def stored_config(folder: Path) -> dict[str, Any]:
    if not (folder / SAVED_CONFIG).is_file():
        raise InputError(f"{folder} holds no run: it has no {SAVED_CONFIG}.")
    read_summary(folder)  # refuses a newer format before anything misreads it
    return stored_file(folder, "config", {})


def stored_file(folder: Path, name: str, default: Any) -> Any:
    path = folder / SAVED_CONFIG.with_stem(name)
    content = (read_yaml(path) if path.exists() else None) or default
    if name == "config" and isinstance(content, dict):
        content = migrations.config(content)
    try:
        TypeAdapter(SHAPES[name]).validate_python(content)
    except ValidationError as error:
        problem = error.errors()[0]
        entry = ".".join(map(str, problem["loc"])) or "its content"
        fault = "is missing" if problem["type"] == "missing" else "has the wrong type"
        raise InputError(f"{path} is damaged: {entry} {fault}. Restore it from a copy.") from error
    return content
