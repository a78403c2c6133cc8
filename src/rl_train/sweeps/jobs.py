"""From a sweep's overrides to its jobs, each with a folder named by what sets it apart."""

import dataclasses
import hashlib
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override, RangeSweep
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rl_train.config.checked import check_new
from rl_train.config.compose import Composed, slug
from rl_train.config.overrides import PATH_KEYS, key_of, override_as_tree, parsed, quoted
from rl_train.config.trees import flatten, overlay
from rl_train.core.errors import InputError
from rl_train.core.secrets import is_reference
from rl_train.sweeps.config import MAX_JOBS
from rl_train.sweeps.config_files import ConfigFiles

# These say how a sweep is run, so every job must agree on them.
SWEEP_GROUPS = ("launcher", "search", "hydra")
LONGEST_NAME_BYTES = 150
# Quoted, or up to the next comma that has no backslash before it.
LIST_ITEM = re.compile(r"""'(?:\\.|[^'])*'|"(?:\\.|[^"])*"|(?:\\.|[^,])+""")


@dataclass(frozen=True)
class SweepJob:
    name: str
    composed: Composed


class Sweep:
    """A command line, split into what is fixed and what is swept."""

    def __init__(self, overrides: Sequence[str], config_dir: Path | None) -> None:
        if "resume" in map(key_of, overrides):
            raise InputError(
                "resume= continues one run. To continue a sweep, repeat its command with "
                "hydra.sweep.dir set to its folder."
            )
        self.files = ConfigFiles(config_dir)
        self._split(overrides)
        # An experiment file may hold the sweep; the command line beats it.
        if params := self.first.hydra["sweeper"].get("params"):
            self._split([*(f"{key}={value}" for key, value in flatten(params)), *overrides])
        if self.first.raw["env"].get("single_instance"):
            raise InputError(
                "A sweep opens the environment in several processes, and env.single_instance=true. "
                "Start its runs one after another."
            )
        self.folder = Path(_sweep_setting(self.first, "dir", 0, "")).expanduser().resolve()

    def job(self, number: int, name: str, chosen: Sequence[str]) -> SweepJob:
        """`chosen` has one override for each swept key."""
        overrides = [*self.fixed, *chosen]
        is_first = overrides == self.first.overrides
        composed = self.first if is_first else self.files.compose(overrides)
        run_dir = (self.folder / _sweep_setting(composed, "subdir", number, name)).resolve()
        return SweepJob(name, dataclasses.replace(composed, run_dir=run_dir))

    def points(self) -> list[dict[str, str]]:
        """Every combination of the swept values, as they would be typed."""
        for override in self.swept:
            if override.is_interval_sweep():
                raise InputError(f"{override.input_line} has no grid. Add search=optuna.")
        axes = {override.get_key_element(): values_of(override) for override in self.swept}
        if (count := math.prod(map(len, axes.values()))) > MAX_JOBS:
            sizes = " x ".join(f"{len(values):,} of {key}" for key, values in axes.items())
            raise InputError(
                f"This sweep has {count:,} jobs ({sizes}), and the limit is {MAX_JOBS:,}. "
                "Split it, or sample it with search=optuna."
            )
        for key, values in axes.items():
            value, uses = Counter(values).most_common(1)[0]
            if uses > 1:
                raise InputError(f"{uses} jobs would share {key}={value}. List each value once.")
        return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]

    def names(self, points: list[dict[str, str]]) -> list[str]:
        """Distinct points get distinct names, on a file system that ignores letter case too."""
        if not self.swept:
            return [f"seed={self.first.raw['seed']}"]
        names = [safe_name(point) for point in points]
        uses = Counter(name.casefold() for name in names)
        return [
            name if uses[name.casefold()] == 1 else f"{name}-{_digest(point)}"
            for name, point in zip(names, points, strict=True)
        ]

    def is_doubtful(self, key: str, value: str) -> bool:
        """Whether the first job would refuse the value: a guess, far cheaper than composing."""
        key = key_of(key)
        if key in self.first.hydra["runtime"]["choices"]:
            return value not in self.files.composer.catalogue.options(key)
        try:
            check_new(overlay(self.first.raw, override_as_tree(f"{key}={value}")))
        except Exception:  # composing the job will tell
            return True
        return False

    def _split(self, overrides: Sequence[str]) -> None:
        loader = self.files.composer.loader.hydra.config_loader
        pairs = [(text, parsed(_quoted_for_sweep(text), loader)) for text in overrides]
        latest = {pair[1].get_key_element(): pair for pair in pairs}.values()
        self.fixed = [text for text, override in latest if not override.is_sweep_override()]
        self.swept = [override for _, override in latest if override.is_sweep_override()]
        for override in self.swept:
            if override.key_or_group.replace("/", ".").partition(".")[0] in SWEEP_GROUPS:
                raise InputError(f"{override.key_or_group} cannot be swept: give it one value.")
        lowest = [f"{one.get_key_element()}={_first_value(one)}" for one in self.swept]
        self.first = self.files.compose([*self.fixed, *lowest])


def values_of(override: Override) -> list[str]:
    """Of a discrete sweep, as they would be typed."""
    if _range_length(override) > MAX_JOBS:
        raise InputError(
            f"{override.input_line} has more than {MAX_JOBS:,} values, the limit of a sweep."
        )
    values = list(override.sweep_string_iterator())
    if "glob(" in (override.input_line or ""):
        values = [value for value in values if not value.startswith("_")]
    if not values:
        raise InputError(f"{override.input_line} has no values.")
    return values


def _range_length(override: Override) -> float:
    """Without listing it. 0 for any other kind of sweep."""
    sweep = override.value()
    if not isinstance(sweep, RangeSweep):
        return 0
    if not sweep.step:
        raise InputError(f"{override.input_line} has a step of 0.")
    return float((sweep.stop or 0) - (sweep.start or 0)) / float(sweep.step)


def _first_value(override: Override) -> str:
    sweep: Any = override.value()
    if override.is_interval_sweep() or _range_length(override) > 0:
        return str(sweep.start)  # a search can draw from a range that is too long to list
    return values_of(override)[0]


def _quoted_for_sweep(override: str) -> str:
    """In a sweep a comma separates paths too, unless it is part of a name that exists."""
    name, _, value = override.partition("=")
    key = key_of(override)
    paths = LIST_ITEM.findall(value)
    is_list = key in PATH_KEYS and not key.startswith("hydra.") and len(paths) > 1
    if not is_list or os.path.lexists(Path(value).expanduser()):
        return quoted(override)
    items = [quoted(f"{name}={path}") for path in paths]
    return f"{name}={','.join(item.partition('=')[2] for item in items)}"


def safe_name(point: dict[str, str]) -> str:
    name = ",".join(f"{slug(key.lstrip('+'))}={slug(value)}" for key, value in point.items())
    short = name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
    return name if short == name else f"{short}-{_digest(point)}"


def _digest(point: dict[str, str]) -> str:
    return hashlib.sha256(repr(point).encode()).hexdigest()[:6]


def _unread(value: Any) -> Any:
    """A folder may be named after an environment variable, and never after a secret in it."""
    if isinstance(value, dict):
        return {key: _unread(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_unread, value))
    return slug(value) if is_reference(value) else value


def _sweep_setting(job: Composed, key: str, number: int, name: str) -> str:
    """`hydra.sweep.<key>`, resolved as Hydra resolves it for a job."""
    about = {"job": {"num": number, "id": str(number), "override_dirname": name}}
    cfg: Any = OmegaConf.merge(_unread(job.raw), {"hydra": job.hydra}, {"hydra": about})
    try:
        return str(cfg.hydra.sweep[key])
    except OmegaConfBaseException as error:
        raise InputError(f"hydra.sweep.{key}: {str(error).splitlines()[0]}") from error
