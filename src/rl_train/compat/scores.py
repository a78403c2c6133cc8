"""What comparing scores must know of the forms that the release stored."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rl_train.core.secrets import is_reference
from rl_train.storage.scores import as_result, logged_evaluations


def best_evaluation(stored: Any, run_dir: Path) -> Any:
    """A checkpoint held `[score, return]`. Only the log says if that score is a success rate."""
    if not isinstance(stored, list):
        return stored
    score, mean = stored
    for line in reversed(logged_evaluations(run_dir)):
        if [line.get("eval/success_rate", line["eval/return"]), line["eval/return"]] == stored:
            return as_result(line)
    return {"return_mean": mean, "success_rate": None if score == mean else score}


def with_references(settings: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    """A config held what a free-form argument read from the environment, which may be a secret."""
    typed = {item.partition("=")[0].lstrip("+"): item.partition("=")[2] for item in overrides}
    return settings | {
        key: text.strip("'\"")
        for key, text in typed.items()
        if is_reference(text) and {"kwargs", "wrappers"} & set(key.split("."))
        if isinstance(held := settings.get(key), str | list) and "oc.env" not in str(held)
    }
