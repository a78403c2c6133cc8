"""The settings that a run folder keeps, and which of them a resumed run may change."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BaseModel, TypeAdapter, ValidationError
from yaml import YAMLError

from rl_train.config.catalogue import Catalogue, default_choices
from rl_train.config.checked import BadSetting, Config, check_new
from rl_train.config.compose import Composed, Composer
from rl_train.config.overrides import key_of, override_as_tree, value_of
from rl_train.config.spelling import require_well_formed
from rl_train.config.trees import overlay
from rl_train.config.yaml_files import read_yaml
from rl_train.core.errors import InputError
from rl_train.core.secrets import has_reference, is_reference
from rl_train.storage import migrations
from rl_train.storage.files import write_text
from rl_train.storage.folder import (
    SAVED_CONFIG,
    holds_run,
    read_summary,
    require_unused,
    write_summary,
)
from rl_train.system.machine import versions

# None of these changes what is learned, apart from the budget and the way past a mismatch.
CHANGEABLE = (
    *("steps", "max_minutes", "eval", "checkpoint", "log", "logger", "callbacks", "name"),
    *("device", "env.on_mismatch", "env.log_info"),
)


class _Source(BaseModel):
    path: str


class _Runtime(BaseModel):
    choices: dict[str, Any] = {}
    config_sources: list[_Source] | None = None


class _Hydra(BaseModel):
    runtime: _Runtime = _Runtime()


class _Group(BaseModel):
    name: Any


class _Config(BaseModel):
    steps: Any
    seed: Any
    recipe: Any
    algo: _Group
    env: _Group
    device: _Group
    sampler: _Group


# What must be in each file of .hydra/ for it to be read at all.
SHAPES: dict[str, Any] = {"config": _Config, "hydra": dict[str, _Hydra], "overrides": list[str]}


def save_settings(job: Composed) -> None:
    """Writes .hydra/ as Hydra does. config.yaml comes last: it marks the folder as a run."""
    folder = job.run_dir / SAVED_CONFIG.parent
    folder.mkdir(exist_ok=True)
    hydra = overlay(job.hydra, {"runtime": {"output_dir": str(job.run_dir)}})
    files = {"hydra": {"hydra": hydra}, "overrides": job.overrides, "config": job.raw}
    for name, content in files.items():
        write_text(folder / f"{name}.yaml", OmegaConf.to_yaml(content))


def save_unstarted(job: Composed, error: str) -> None:
    """Leaves the folder of a run that failed before its first step."""
    if not holds_run(job.run_dir):  # or the next attempt would take others' files for its own
        require_unused(job.run_dir)
    save_settings(job)
    names = {
        "algo": job.raw["algo"]["name"],
        "env": job.raw["env"]["name"],
        "seed": job.raw["seed"],
    }
    nothing_done = {"steps": 0, "updates": 0, "wall_seconds": 0.0, "eval": None}
    machine = {"versions": versions(), "hardware": {}}
    write_summary(
        job.run_dir, {"status": "failed", **names, **nothing_done, **machine, "error": error}
    )


def saved_job(folder: Path) -> Composed:
    if not (folder / SAVED_CONFIG).is_file():
        raise InputError(f"{folder} holds no run: it has no {SAVED_CONFIG}.")
    read_summary(folder)  # refuses a newer format before anything misreads it
    hydra = _read(folder, "hydra", {}).get("hydra", {})
    sources = hydra.get("runtime", {}).get("config_sources") or []
    implied = [s["path"] for s in sources if s.get("schema") == "rl-train-implied" and s["path"]]
    raw, overrides = migrations.config(_read(folder, "config", {})), _read(folder, "overrides", [])
    config_dir = Path(implied[0]) if implied else None
    if config_dir is not None and _came_with(folder, config_dir):
        config_dir = None
    return Composed(raw, hydra, overrides, folder, config_dir)


def _came_with(folder: Path, config_dir: Path) -> bool:
    """Modules are imported from the config folder, and a run folder may not bring its own."""
    folder = folder.resolve()
    is_inside = config_dir.resolve().is_relative_to(folder)
    return not config_dir.is_absolute() or (is_inside and not Path.cwd().is_relative_to(folder))


def resumed_job(overrides: Sequence[str], config_dir: str | Path | None) -> Composed:
    """The job in the folder that `resume=` names, with the other overrides applied."""
    require_well_formed(overrides)
    saved = saved_job(Path(value_of(overrides, "resume") or "").expanduser().resolve())
    composer = Composer(config_dir) if config_dir else None
    catalogue = composer.catalogue if composer else Catalogue()
    raw, given = saved.raw, [item for item in overrides if key_of(item) != "resume"]
    for key in map(key_of, given):
        text = value_of(given, key) or ""
        if key == "hydra.run.dir" and Path(text).resolve() == saved.run_dir:
            continue
        if key.startswith(("hydra.", "hydra/")):
            raise InputError(f"resume= continues in the run's own folder; leave out {key}.")
        if key in ("experiment", "rerun") or key.partition(".")[0] in ("launcher", "search"):
            raise InputError(f"resume= continues one run with its saved settings; leave out {key}.")
        if key in default_choices() and not text.startswith("{"):
            option = catalogue.find(key, text) or text
            raw = overlay(raw, {key: option if key == "recipe" else {"name": option}})
        else:
            # YAML would misread Hydra's {_target_:my.Class}.
            is_target = key in ("callbacks", "eval.env.wrappers", "env.wrappers")
            change = override_as_tree(f"{key}={text}") if is_target else _as_tree(key, text)
            raw = overlay(raw, change)
    modules = composer.config_dir if composer else saved.config_dir
    job = Composed(raw, saved.hydra, saved.overrides + given, saved.run_dir, modules)
    try:
        before = Composed(saved.raw, saved.hydra, [], saved.run_dir, modules).config()
    except BadSetting as error:
        raise InputError(f"{saved.run_dir / SAVED_CONFIG}: {error}") from error
    require_same_settings(before.flat(), check_new(raw, accepted=saved.raw))
    return job


def _as_tree(key: str, text: str) -> Any:
    try:
        return OmegaConf.to_container(OmegaConf.from_dotlist([f"{key}={text}"]))
    except (YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"Cannot read {key}={text}") from error


def require_same_settings(before: Mapping[str, Any], config: Config) -> None:
    for key, value in config.flat().items():
        # A key that the earlier run did not know has its default, which keeps the old behaviour.
        was = before.get(key, None if key.startswith("env.kwargs") else value)
        is_fixed = key not in CHANGEABLE and key.partition(".")[0] not in CHANGEABLE
        if is_fixed and not _same(was, value) and value != {}:
            # What a reference replaces may be the secret itself.
            other = f"another {key}" if has_reference(value) else f"{key}={was}"
            raise InputError(
                f"Cannot resume with {key}={value}: the run was made with {other}. Only "
                f"{', '.join(CHANGEABLE)} may change; start a new run for the rest."
            )


def _same(was: Any, value: Any) -> bool:
    if isinstance(was, dict) and isinstance(value, dict):
        was, value = ({str(key): item for key, item in one.items()} for one in (was, value))
        return was.keys() == value.keys() and all(_same(was[key], value[key]) for key in was)
    if isinstance(was, list | tuple) and isinstance(value, list | tuple):
        return len(was) == len(value) and all(map(_same, was, value))
    if is_reference(value):  # its value is read again anyway, so it may stand in for stored text
        return isinstance(was, str)
    return bool(was == value or (was != was and value != value))  # NaN


def _read(folder: Path, name: str, default: Any) -> Any:
    path = folder / SAVED_CONFIG.parent / f"{name}.yaml"
    content = (read_yaml(path) if path.exists() else None) or default
    try:
        TypeAdapter(SHAPES[name]).validate_python(content)
    except ValidationError as error:
        problem = error.errors()[0]
        entry = ".".join(map(str, problem["loc"])) or "its content"
        fault = "is missing" if problem["type"] == "missing" else "has the wrong type"
        raise InputError(f"{path} is damaged: {entry} {fault}. Restore it from a copy.") from error
    return content
