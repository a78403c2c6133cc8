"""Applying the rules. A false alarm is worse than silence, so each waits for strong evidence."""

from typing import TypedDict

from rl_train.findings import of_goals, of_learning, of_task
from rl_train.findings.evidence import Evidence

# Causes come before their effects.
OF_TASK = (
    of_task.actions_have_no_effect,
    of_task.episodes_too_short,
    of_task.solved_by_idling,
    of_task.constant_reward,
    of_task.success_pays_less,
    of_task.ending_early_pays,
    of_goals.object_never_moves,
    of_goals.goals_out_of_reach,
)
OF_LEARNING = (
    of_learning.never_updated,
    of_learning.values_diverged,
    of_learning.actions_saturated,
    of_learning.entropy_collapsed,
    of_learning.no_better_than_idle,
    of_learning.fell_from_best,
    of_learning.still_improving,
)


class Finding(TypedDict):
    code: str
    message: str


def diagnose(evidence: Evidence) -> list[Finding]:
    messages = {rule.__name__: rule(evidence) for rule in OF_TASK}
    if (run := evidence.run) is not None:
        messages |= {rule.__name__: rule(evidence, run) for rule in OF_LEARNING}
    return [Finding(code=code, message=text) for code, text in messages.items() if text]
