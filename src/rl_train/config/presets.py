"""Presets: values that apply when a run's choices match. Rules live in conf/presets/."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from rl_train.config.catalogue import Catalogue
from rl_train.config.sources import parse_yaml, read_text
from rl_train.core.errors import InputError


def rules(catalogue: Catalogue, recipe: str) -> Iterator[dict[str, Any]]:
    """In the order in which they apply: the recipe's, then those for all; by file name."""
    for folder, kind in product(catalogue.folders, (recipe, "all")):
        for path in sorted(folder.glob(f"presets/{kind}/*.yaml")):
            yield from _read(path, path.stat().st_mtime_ns)


def preset_for(catalogue: Catalogue, choices: Mapping[str, Any]) -> dict[str, Any]:
    """`choices` has each group's option, `recipe` among them, `goal_task` and `features`."""
    merged: dict[str, Any] = {}
    for rule in rules(catalogue, choices["recipe"]):
        if all(_matches(choices.get(key), wanted) for key, wanted in rule["when"].items()):
            merged = overlay(merged, rule["set"])
    return merged


def overlay(base: Mapping[str, Any], top: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in top.items():
        both_nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = overlay(merged[key], value) if both_nested else value
    return merged


def _matches(choice: Any, wanted: Any) -> bool:
    patterns = wanted if isinstance(wanted, list) else [wanted]
    return any(fnmatchcase(str(choice), str(pattern)) for pattern in patterns)


@cache
def _read(path: Path, _modified: int) -> list[dict[str, Any]]:
    content = OmegaConf.to_container(parse_yaml(read_text(path), path))
    if not isinstance(content, list) or any(set(rule) != {"when", "set"} for rule in content):
        raise InputError(f"{path} must be a list of rules, each with `when` and `set`.")
    return content
