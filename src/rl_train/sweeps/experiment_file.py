"""A job's settings as a file for `+experiment=`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from rl_train.config.checked import FRONT_END_KEYS
from rl_train.config.compose import Composed, Composer
from rl_train.config.overrides import key_of
from rl_train.config.references import plain
from rl_train.config.trees import without
from rl_train.storage.files import write_text

ALWAYS_NAMED = ("algo", "env")


def write_experiment(path: Path, job: Composed, composer: Composer, summary: str) -> None:
    """The file names the job's options, then each value that was typed or is not implied."""
    usual = composer.load([], {}).hydra.runtime.choices
    options = {
        group: option
        for group, option in job.hydra["runtime"]["choices"].items()
        if group in job.raw
        and group not in ("launcher", "search")
        and (group in ALWAYS_NAMED or option != usual.get(group))
    }
    chosen = [f"{group}='{option}'" for group, option in options.items()]
    # The job's own presets: with the options alone, its task may be another, or not be made at all.
    given = [item for item in job.overrides if key_of(item) not in (*options, "rerun")]
    request = composer.loader.request([*chosen, *given])
    preset = composer._preset(request, composer.choices(request))
    implied = plain(composer.load(chosen, preset), resolve=False)
    settings = {key: value for key, value in job.raw.items() if key not in FRONT_END_KEYS}
    # Typing a value can matter though it is the usual one: `env.mirrors=true` keeps the mirrors.
    typed = set(map(key_of, job.overrides)) - set(job.hydra["runtime"]["choices"])
    content = {
        "defaults": [{f"override /{group}": option} for group, option in options.items()],
        **_differences(settings, without(implied, typed)),
    }
    path.parent.mkdir(exist_ok=True)
    write_text(path, f"# @package _global_\n# {summary}\n{OmegaConf.to_yaml(content)}")


def _differences(tree: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _differences(value, base[key])
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in tree.items()
        if key not in base or value != base[key]
    }
