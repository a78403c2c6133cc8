"""Which of a goal task's rules a run's parts rely on, and so must hold while it trains."""

import numpy as np

from rl_train.config.checked import Config
from rl_train.core.errors import InputError, RunError
from rl_train.core.settings import Part
from rl_train.envs.goals.check import GoalCheck, Reliance
from rl_train.envs.task import Task
from rl_train.replay.buffer import ReplayBuffer
from rl_train.wiring.interfaces import ValueBounds
from rl_train.wiring.wiring import Wiring

MODEL_GROUPS = ("rollouts", "planner")
MAX_ROUNDING = 0.1  # of the radius of success


def _chosen(parts: dict[str, Part], *groups: str) -> list[str]:
    return [f"{group}={parts[group].name}" for group in groups if parts[group].name != "none"]


def require_precision(task: Task) -> None:
    """Observations are stored in float32, which is coarse far from the origin."""
    if (rules := task.goals) is None or getattr(rules.obs.goal_space, "dtype", None) != np.float64:
        return
    size = np.abs(rules.trial["obs"][:, rules.obs.desired]).max()
    if (spacing := np.spacing(size)) > MAX_ROUNDING * (task.success_radius or 1.0):
        raise InputError(
            f"env={task.settings.name} has goals near {size:.3g}. Observations are stored in "
            f"float32, whose precision there is {spacing:.2g}: too coarse to tell success. "
            "Subtract a nearby origin from the task's positions and goals."
        )


def drop_stateful_relabelling(
    config: Config, task: Task, parts: dict[str, Part], traits: set[str]
) -> list[str]:
    """Turns relabel=auto off, and refuses the rest, if other goals have no reward. Gives notes."""
    if task.goals is None or not task.goals.has_state or task.settings.on_mismatch == "warn":
        return []
    why = (
        f"compute_reward of env={task.settings.name} gave two answers for the same goals, so it "
        "depends on the environment's state"
    )
    notes = []
    relabels = _chosen(parts, "relabel") if "replaced_reward" not in traits else []
    if relabels and config.parts["relabel"].name == "auto":
        parts["relabel"], relabels = Part(name="none"), []
        notes.append(f"No hindsight replay: {why}")
    if options := relabels + _chosen(parts, *MODEL_GROUPS):
        raise InputError(
            f"{options[0]} needs the reward of other goals and steps, but {why}. Make it a "
            f"function of its arguments, or set {options[0].partition('=')[0]}=none."
        )
    return notes


def check_goal_rules(run: Wiring, parts: dict[str, Part]) -> None:
    """Has the trial's steps, and then each round's, compared with the rules that the run uses."""
    clips = run.find(ValueBounds) is not None and getattr(parts["algo"], "clip_to_task", False)
    relabels, simulates = _chosen(parts, "relabel"), _chosen(parts, *MODEL_GROUPS)
    if (rules := run.task.goals) is None or not (relabels or simulates or clips):
        return
    relabels_reward = not ("replaced_reward" in run.traits or rules.keeps_difference)
    rewarded = relabels + simulates if relabels_reward else simulates
    reliance = Reliance(rewarded, relabels + simulates, simulates, clips)
    check = GoalCheck(rules, reliance, stops=run.task.settings.on_mismatch != "warn")
    try:
        check(rules.trial)
    except RunError as error:
        raise InputError(str(error)) from None
    buffer = run.require(ReplayBuffer)
    run.hooks.on_insert.insert(0, lambda inserted: check(buffer.gather(inserted.rows.ravel())))
