"""The settings that a run folder keeps, and which of them a resumed run may change."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from rl_train.config.catalogue import Catalogue, default_choices
from rl_train.config.checked import BadSetting, Config, check_new
from rl_train.config.compose import Composed, Composer
from rl_train.config.overrides import key_of, override_as_tree, value_of
from rl_train.config.spelling import require_well_formed
from rl_train.config.stored import stored_config, stored_file
from rl_train.config.trees import overlay
from rl_train.core.errors import InputError
from rl_train.core.secrets import has_reference, is_reference
from rl_train.storage.files import write_text
from rl_train.storage.folder import (
    SAVED_CONFIG,
    holds_run,
    require_unused,
    write_summary,
)
from rl_train.system.machine import versions

# None of these changes what is learned, apart from the budget and the way past a mismatch.
CHANGEABLE = (
    *("steps", "max_minutes", "eval", "checkpoint", "log", "logger", "callbacks", "name"),
    *("device", "env.on_mismatch", "env.log_info"),
)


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
    raw, overrides = stored_config(folder), stored_file(folder, "overrides", [])
    hydra = stored_file(folder, "hydra", {}).get("hydra", {})
    sources = hydra.get("runtime", {}).get("config_sources") or []
    implied = [s["path"] for s in sources if s.get("schema") == "rl-train-implied" and s["path"]]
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
    given, changes = [item for item in overrides if key_of(item) != "resume"], []
    for key, item in {key_of(item): item for item in given}.items():
        if key == "hydra.run.dir" and Path(value_of(given, key) or "").resolve() == saved.run_dir:
            continue
        if key.startswith(("hydra.", "hydra/")):
            raise InputError(f"resume= continues in the run's own folder; leave out {key}.")
        if key in ("experiment", "rerun") or key.partition(".")[0] in ("launcher", "search"):
            raise InputError(f"resume= continues one run with its saved settings; leave out {key}.")
        change = override_as_tree(item)
        if key in default_choices() and not isinstance(change[key], dict):
            text = value_of(given, key) or ""
            option = catalogue.find(key, text) or text
            change = {key: option if key == "recipe" else {"name": option}}
        changes.append(change)
    raw = overlay(saved.raw, *changes)
    modules = composer.config_dir if composer else saved.config_dir
    job = Composed(raw, saved.hydra, saved.overrides + given, saved.run_dir, modules)
    try:
        before = Composed(saved.raw, saved.hydra, [], saved.run_dir, modules).config()
    except BadSetting as error:
        raise InputError(f"{saved.run_dir / SAVED_CONFIG}: {error}") from error
    require_same_settings(before.flat(), check_new(raw, accepted=saved.raw))
    return job


def require_same_settings(before: Mapping[str, Any], config: Config) -> None:
    for key, value in config.flat().items():
        # A setting that its class has gained since has no stored value to differ from.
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
