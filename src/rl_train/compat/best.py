"""The best evaluation, in a checkpoint that holds it as `[score, return]`."""

from pathlib import Path
from typing import Any

from rl_train.core.scores import as_result, logged_evaluations


def best_evaluation(stored: Any, run_dir: Path) -> Any:
    """The pair does not say whether its score is a success rate. The run's log does."""
    if not isinstance(stored, list):
        return stored
    score, mean = stored
    for line in reversed(logged_evaluations(run_dir)):
        if [line.get("eval/success_rate", line["eval/return"]), line["eval/return"]] == stored:
            return as_result(line)
    return {"return_mean": mean, "success_rate": None if score == mean else score}
