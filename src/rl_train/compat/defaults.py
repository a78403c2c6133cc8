"""Stored settings whose value has come to mean something else."""

from collections.abc import Mapping
from typing import Any

RELEASED_CAP = 10_000  # as `eval.max_steps`, it stood for "not given"


def with_todays_defaults(tree: dict[str, Any]) -> dict[str, Any]:
    """Of a stored config. One without `checkpoint.minutes` is from before the change."""
    match tree:
        case {"eval": {"max_steps": cap} as evaluation, "checkpoint": {**checkpoint}}:
            if cap == RELEASED_CAP and "minutes" not in checkpoint:
                return {**tree, "eval": {**evaluation, "max_steps": None}}
    return tree


def flat_with_todays_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of a checkpoint's settings."""
    is_old = settings.get("eval.max_steps") == RELEASED_CAP and "checkpoint.minutes" not in settings
    return {**settings, "eval.max_steps": None} if is_old else dict(settings)
