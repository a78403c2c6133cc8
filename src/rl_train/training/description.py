"""How a run describes itself: in its summary, to TensorBoard and on screen."""

from pathlib import Path
from typing import Any

import torch

from rl_train.config.checked import Config
from rl_train.config.compose import Composed
from rl_train.system import machine
from rl_train.training.compiling import is_compiled
from rl_train.training.run import Run


def facts(config: Config, run: Run) -> dict[str, Any]:
    """The entries of summary.json that do not change as the run goes on."""
    where = run.device.where
    hardware = {
        "device": torch.cuda.get_device_name(where) if where.type == "cuda" else where.type,
        "precision": run.device.precision,
        "threads": torch.get_num_threads(),
        "compiled": is_compiled(run),
        "processor": machine.processor_name(),
        "cores": machine.usable_cores(),
    }
    names = {group: part.name for group, part in run.parts.items()}
    identity = {"algo": names["algo"], "env": config.env.name, "seed": config.run.seed}
    identity |= {"name": config.run.name} if config.run.name else {}
    found = {"versions": machine.versions(), "parts": names, "hardware": hardware}
    return {**identity, **found, "offers_masks": run.task.offers_masks}


def hparams(job: Composed, config: Config) -> dict[str, Any]:
    # The files that were chosen come first: `+experiment=` may be swept, and is no setting.
    choices = job.hydra.get("runtime", {}).get("choices", {})
    files = {key: name for key, name in choices.items() if key.isidentifier()}
    return {
        key.removesuffix(".name"): value if isinstance(value, bool | int | float) else str(value)
        for key, value in {**files, **config.flat()}.items()
        if not key.startswith("env.knowledge")
    }


def panel(config: Config, run: Run, run_dir: Path) -> dict[str, str]:
    knowledge = {
        "features": bool(run.task.ignored_inputs()),
        "mirrors": "mirrors" in run.checkpointed,
    }
    chosen = [f"{group}={part.name}" for group, part in run.parts.items() if part.name != "none"]
    threads = torch.get_num_threads()
    return {
        "task": f"{config.env.name} ({config.env.id}) x {config.env.num_envs}",
        "parts": "; ".join([" ".join(chosen), *run.hooks.notes]),
        "task knowledge": ", ".join(f"{k} {'on' if on else 'off'}" for k, on in knowledge.items()),
        "run": f"{config.run.steps:,} steps, seed {run.seed}, recipe {config.raw['recipe']}",
        "device": f"{run.device.where}, {run.device.precision}, threads {threads}, "
        f"{'compiled' if is_compiled(run) else 'eager'}, sampler {config.sampler.name}",
        "folder": str(run_dir),
    }
