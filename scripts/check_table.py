"""The table of learning checks: what a row of scripts/checks/*.yaml may say."""

from pathlib import Path
from typing import Literal

import yaml

from rl_train.core.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "docs" / "results"


class Target(Settings):
    # score (the success rate, else the return), return, cost, steps, or one of the probes
    of: str = "score"
    to: float | None = None  # with `steps`: to the first evaluation with this score
    on_seeds: int | None = None  # so many seeds must meet it; by default, all
    at_least: float | None = None
    at_most: float | None = None
    times: str | None = None  # the bound is a multiple of this other check's median

    def __str__(self) -> str:
        figure = self.of if self.to is None else f"steps to {self.to:g}"
        bound = f"≥ {self.at_least:,g}" if self.at_most is None else f"≤ {self.at_most:,g}"
        relative = f" times `{self.times}`" if self.times else ""
        seeds = f" on {self.on_seeds} seeds" if self.on_seeds else ""
        return f"{figure} {bound}{relative}{seeds}"


class Check(Settings):
    section: str
    run: str  # overrides, separated by spaces
    steps: int
    config_dir: str | None = None  # as --config-dir, from the project's root
    needs: str | None = None  # a module of the `tasks` extra
    expert: str | None = None  # this check's policy, of the same seed if it has one, makes demos=
    demonstrator: str | None = None  # or this module of scripts/ does, by its `demonstrator`
    init: str | None = None  # this check's run of the same seed is init=
    teacher: str | None = None  # or is algo.teacher
    demos: int | Literal["replay"] = 0  # episodes that the expert plays, or its run's replay buffer
    probes: list[str] = []  # functions of scripts/probes.py
    seeds: list[int] = [21, 22, 23]
    episodes: int = 100
    headline: str = ""  # its line in the table that opens the page
    published: float | None = None  # SimbaV2's return at this budget, for a row of the suite
    control: str | None = None  # the check that differs from this one in a single part
    note: str = ""  # what a reader of the results must know, such as why a target is missed
    targets: list[Target] = []  # none: a baseline, published beside the others

    @property
    def config_folder(self) -> Path | None:
        return None if self.config_dir is None else ROOT / self.config_dir

    def overrides(self) -> list[str]:
        return [*self.run.split(), f"steps={self.steps}"]


def load_checks() -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for path in sorted((ROOT / "scripts" / "checks").glob("*.yaml")):
        for section, rows in yaml.safe_load(path.read_text(encoding="utf-8")).items():
            if repeated := checks.keys() & rows.keys():
                raise ValueError(f"{path.name} repeats the name {min(repeated)}.")
            checks.update({name: Check(section=section, **row) for name, row in rows.items()})
    return checks
