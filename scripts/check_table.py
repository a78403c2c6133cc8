"""The table of learning checks: what a row of scripts/checks/*.yaml may say."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import yaml

from rl_train.core.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "docs" / "results"


class Target(Settings):
    of: str = "score"  # the success rate, else the return; or return, cost, or one of the probes
    on_seeds: int | None = None  # so many seeds must meet it; by default, all
    at_least: float | None = None
    at_most: float | None = None
    times: str | None = None  # the bound is a multiple of this other check's median

    def __str__(self) -> str:
        figure = "" if self.of == "score" else f"{self.of} "
        bound = f"≥ {self.at_least:,g}" if self.at_most is None else f"≤ {self.at_most:,g}"
        relative = f" times `{self.times}`" if self.times else ""
        seeds = f" on {self.on_seeds} seeds" if self.on_seeds else ""
        return f"{figure}{bound}{relative}{seeds}"


class Check(Settings):
    section: str
    run: str  # overrides, separated by spaces
    steps: int
    tasks: list[str] = []  # values of env=, each with a run of its own. The score is their mean
    eval_every: int = 0  # for a curve
    config_dir: str | None = None  # as --config-dir, from the project's root
    needs: str | None = None  # a module of an extra
    expert: str | None = None  # this check's policy, of the same seed, makes demos=
    demonstrator: str | None = None  # or this module of scripts/ does, by its `demonstrator`
    teacher: str | None = None  # this check's run of the same seed is algo.teacher
    demos: int | Literal["replay"] = 0  # episodes that the expert plays, or its run's replay buffer
    probes: list[str] = []  # functions of scripts/probes.py
    seeds: list[int] = [21, 22, 23]
    episodes: int = 100
    published: dict[str, float] = {}  # other learners' returns at this budget, for the suite
    note: str = ""  # what a reader of the results must know, such as why a target is missed
    targets: list[Target] = []
    # Controls, ablations or sibling methods: the check ROW_LABEL is this one with these overrides.
    variants: dict[str, str] = {}
    variant_seeds: int | None = None  # they take only the first so many
    variant_of: str | None = None

    @property
    def config_folder(self) -> Path | None:
        return None if self.config_dir is None else ROOT / self.config_dir

    def overrides(self) -> list[str]:
        episodes = [] if self.eval_every else ["eval.episodes=1"]
        return [
            *self.run.split(),
            f"steps={self.steps}",
            f"eval.every={self.eval_every}",
            *episodes,
        ]

    def on_each_task(self) -> dict[str, "Check"]:
        return {
            re.split("[:/]", task)[-1]: self.model_copy(update={"run": f"env={task} {self.run}"})
            for task in self.tasks
        }

    def with_variants(self, name: str) -> Iterator[tuple[str, "Check"]]:
        yield name, self
        for label, changes in self.variants.items():
            words = f"{self.run} steps={self.steps} {changes}".split()
            settings = dict(word.split("=", 1) for word in words)
            changed = {
                "steps": int(settings.pop("steps")),
                "run": " ".join(f"{key}={value}" for key, value in settings.items()),
                "seeds": self.seeds[: self.variant_seeds],
                "variant_of": name,
            }
            yield (
                f"{name}_{label}",
                self.model_copy(update={**changed, "targets": [], "variants": {}}),
            )


def load_checks() -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for path in sorted((ROOT / "scripts" / "checks").glob("*.yaml")):
        for section, rows in yaml.safe_load(path.read_text(encoding="utf-8")).items():
            for row_name, row in rows.items():
                for name, check in Check(section=section, **row).with_variants(row_name):
                    if checks.setdefault(name, check) is not check:
                        raise ValueError(f"{path.name} repeats the name {name}.")
    return checks
