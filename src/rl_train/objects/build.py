"""Joining each measure to the part of the run that it changes."""

import numpy as np

from rl_train.objects.bonus import add_bonus
from rl_train.objects.config import ObjectsConfig
from rl_train.objects.lasso import add_lassos
from rl_train.objects.movement import Movement
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.build import main_replay_loader, use_selector
from rl_train.replay.episodes import PathWeighted
from rl_train.replay.hindsight import Hindsight
from rl_train.replay.selector import Selector
from rl_train.wiring.interfaces import GoalField
from rl_train.wiring.wiring import Wiring


def build(config: ObjectsConfig, run: Wiring) -> None:
    buffer, rules = run.require(ReplayBuffer), run.task.goals
    assert rules is not None
    movement = run.keep("movement", Movement(buffer, run.task.success_radius, rules.objects))
    for field in getattr(run.task.spare.env.unwrapped, "goal_field", None), run.find(GoalField):
        if field is not None:
            movement.include(np.array(field, np.float32))
    run.hooks.on_insert.append(movement.observe)

    if config.replay_share and type(main_replay_loader(run).selector) is Selector:
        weigh, rng = movement.priorities, run.rng("replay")
        use_selector(run, PathWeighted(buffer, rng, weigh, config.replay_share))
    if config.filters and (hindsight := run.find(Hindsight)):
        hindsight.default_filters = movement.goal_filters
    has_task_reward = (
        "transitions" in run.traits and not {"replaced_reward", "offline"} & run.traits
    )
    if config.bonus and "any_bonus" in run.traits and has_task_reward:
        add_bonus(config, movement, run)
    if config.lasso:
        add_lassos(config, movement, run)
