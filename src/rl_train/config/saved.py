"""The settings that a run folder keeps, and which of them a resumed run may change."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from rl_train.config.checked import Config
from rl_train.config.compose import Composed, Composer
from rl_train.config.overrides import key_of, value_of
from rl_train.config.presets import overlay
from rl_train.config.sources import parse_yaml, read_text
from rl_train.core.errors import InputError
from rl_train.core.files import write_text
from rl_train.runtime.folder import SAVED_CONFIG, read_summary, write_summary
from rl_train.runtime.machine import versions

# None of these changes what is learned, apart from the budget.
CHANGEABLE = ("steps", "eval", "checkpoint", "log", "device")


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
    implied = [Path(s["path"]) for s in sources if s["schema"] == "rl-train-implied" and s["path"]]
    raw, overrides = _read(folder, "config", {}), _read(folder, "overrides", [])
    return Composed(raw, hydra, overrides, folder, implied[0] if implied else None)


def resumed_job(overrides: Sequence[str], config_dir: str | Path | None) -> Composed:
    """The job in the folder that `resume=` names, with the other overrides applied."""
    saved = saved_job(Path(value_of(overrides, "resume") or "").expanduser().resolve())
    composer = Composer(config_dir) if config_dir else None
    raw, given = saved.raw, [item for item in overrides if key_of(item) != "resume"]
    for key in map(key_of, given):
        text = value_of(given, key) or ""
        if key == "hydra.run.dir" and Path(text).resolve() == saved.run_dir:
            continue
        if key.startswith("hydra."):
            raise InputError(f"resume= continues in the run's own folder; leave out {key}.")
        if isinstance(raw.get(key), dict):  # a group, whose option is known by its name
            spelling = (composer or Composer()).catalogue.find(key, text) or text
            raw = overlay(raw, {key: {"name": spelling}})
        else:
            raw = overlay(raw, OmegaConf.to_container(OmegaConf.from_dotlist([f"{key}={text}"])))  # type: ignore[arg-type]
    modules = composer.config_dir if composer else saved.config_dir
    job = Composed(raw, saved.hydra, saved.overrides + given, saved.run_dir, modules)
    before = Composed(saved.raw, saved.hydra, [], saved.run_dir, modules).config()
    require_same_settings(before.flat(), job.config())
    return job


def require_same_settings(before: Mapping[str, Any], config: Config) -> None:
    for key, value in config.flat().items():
        # A key that the earlier run did not know has its default, which keeps the old behaviour.
        was = before.get(key, None if key.startswith("env.kwargs") else value)
        if key.partition(".")[0] not in CHANGEABLE and was != value and value != {}:
            raise InputError(
                f"Cannot resume with {key}={value}: the run was made with {key}={was}. Only "
                f"{', '.join(CHANGEABLE)} may change; start a new run for the rest."
            )


def _read(folder: Path, name: str, default: Any) -> Any:
    path = folder / SAVED_CONFIG.parent / f"{name}.yaml"
    return OmegaConf.to_container(parse_yaml(read_text(path), path)) if path.exists() else default
