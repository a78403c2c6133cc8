"""From a sweep's overrides to its jobs, each with a folder named by what sets it apart."""

import dataclasses
import hashlib
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rl_train.config.compose import Composed, Composer, slug
from rl_train.config.overrides import key_of, quoted
from rl_train.config.presets import overlay
from rl_train.core.errors import InputError

# These say how a sweep is run, so every job must agree on them.
SWEEP_GROUPS = ("launcher", "search", "hydra")
LONGEST_NAME_BYTES = 150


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
        self.composer = Composer(config_dir)
        self._split(overrides)
        # An experiment file may hold the sweep; the command line beats it.
        if params := self.first.hydra["sweeper"].get("params"):
            self._split([*(f"{key}={value}" for key, value in params.items()), *overrides])
        self.folder = Path(_sweep_setting(self.first, "dir", 0, "")).expanduser().resolve()

    def job(self, number: int, name: str, chosen: Sequence[str]) -> SweepJob:
        """`chosen` has one override for each swept key."""
        overrides = [*self.fixed, *chosen]
        is_first = overrides == self.first.overrides
        composed = self.first if is_first else self.composer.compose(overrides)
        run_dir = (self.folder / _sweep_setting(composed, "subdir", number, name)).resolve()
        return SweepJob(name, dataclasses.replace(composed, run_dir=run_dir))

    def grid(self) -> list[SweepJob]:
        for override in self.swept:
            if override.is_interval_sweep():
                raise InputError(f"{override.input_line} has no grid. Add search=optuna.")
        keys = [override.get_key_element() for override in self.swept]
        axes = [values_of(override) for override in self.swept]
        points = [dict(zip(keys, point, strict=True)) for point in itertools.product(*axes)]
        names = _names(points) if keys else [f"seed={self.first.raw['seed']}"]
        jobs = [
            self.job(number, name, [f"{key}={value}" for key, value in point.items()])
            for number, (name, point) in enumerate(zip(names, points, strict=True))
        ]
        folder, count = Counter(job.composed.run_dir for job in jobs).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"{count} jobs would share {folder}. List each value once, and let "
                "hydra.sweep.subdir differ between jobs."
            )
        return jobs

    def _split(self, overrides: Sequence[str]) -> None:
        parser = OverridesParser.create(self.composer.hydra.config_loader)
        try:
            parsed = parser.parse_overrides(quoted(overrides))
        except HydraException as error:
            reason = str(error).strip().splitlines()[0]
            raise InputError(f"Cannot read {getattr(error, 'override', '')}: {reason}") from error
        latest = {
            override.get_key_element(): (text, override)
            for text, override in zip(overrides, parsed, strict=True)
        }.values()
        self.fixed = [text for text, override in latest if not override.is_sweep_override()]
        self.swept = [override for _, override in latest if override.is_sweep_override()]
        for override in self.swept:
            if override.key_or_group.replace("/", ".").partition(".")[0] in SWEEP_GROUPS:
                raise InputError(f"{override.key_or_group} cannot be swept: give it one value.")
        lowest = [f"{one.get_key_element()}={values_of(one)[0]}" for one in self.swept]
        self.first = self.composer.compose([*self.fixed, *lowest])


def values_of(override: Override) -> list[str]:
    """As they would be typed. Of an interval, its two ends."""
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        return [str(sweep.start), str(sweep.end)]
    values = list(override.sweep_string_iterator())
    if "glob(" in (override.input_line or ""):
        values = [value for value in values if not value.startswith("_")]
    if not values:
        raise InputError(f"{override.input_line} has no values.")
    return values


def safe_name(point: dict[str, str]) -> str:
    name = ",".join(f"{slug(key.lstrip('+'))}={slug(value)}" for key, value in point.items())
    short = name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
    return name if short == name else f"{short}-{_digest(point)}"


def _names(points: list[dict[str, str]]) -> list[str]:
    """Distinct points get distinct names, on a file system that ignores letter case too."""
    names = [safe_name(point) for point in points]
    uses = Counter(name.casefold() for name in names)
    return [
        name if uses[name.casefold()] == 1 else f"{name}-{_digest(point)}"
        for name, point in zip(names, points, strict=True)
    ]


def _digest(point: dict[str, str]) -> str:
    return hashlib.sha256(repr(point).encode()).hexdigest()[:6]


def _sweep_setting(job: Composed, key: str, number: int, name: str) -> str:
    """`hydra.sweep.<key>`, resolved as Hydra resolves it for a job."""
    about = {"job": {"num": number, "id": str(number), "override_dirname": name}}
    cfg: Any = OmegaConf.create({**job.raw, "hydra": overlay(job.hydra, about)})
    current = HydraConfig.instance()  # what ${hydra:...} reads
    before, current.cfg = current.cfg, cfg
    try:
        return str(cfg.hydra.sweep[key])
    except OmegaConfBaseException as error:
        raise InputError(f"hydra.sweep.{key}: {str(error).splitlines()[0]}") from error
    finally:
        current.cfg = before
