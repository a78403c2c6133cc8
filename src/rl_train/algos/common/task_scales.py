"""What a goal task's own scales tell an actor-critic: its units, and the range of its values."""

import math

import torch
from torch import Tensor

from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.envs.goals.scale import goal_distance, reward_gap
from rl_train.ops.returns import value_bounds
from rl_train.wiring.interfaces import AllowExtraReturn, ValueBounds
from rl_train.wiring.wiring import Wiring

MIN_STD_SHARE = 0.2  # of the distance to a goal
# A dense reward has no floor, and at 1 the early action penalty is too weak beside it.
DENSE_GAP = 0.2


def in_task_units(config: QActorCriticConfig, run: Wiring) -> QActorCriticConfig:
    """So that penalties, the temperature and `min_std` mean the same in any units."""
    rules = run.task.goals
    if not config.task_units or rules is None:
        return config
    gap = 0.0 if "replaced_reward" in run.traits else reward_gap(rules)
    min_std = min(config.inputs.min_std, MIN_STD_SHARE * goal_distance(rules) or math.inf)
    inputs = config.inputs.model_copy(update={"min_std": min_std})
    wanted = 1.0 if rules.is_sparse else DENSE_GAP
    scale = config.reward_scale * (wanted / gap if gap else 1.0)
    return config.model_copy(update={"reward_scale": scale, "inputs": inputs})


class TargetClip:
    """Keeps TD targets between `low` and `high`, and never further than `limit` from 0."""

    def __init__(self, device: torch.device, limit: float | None) -> None:
        self.limit = limit or math.inf
        self.low, self.high = -self.limit, self.limit
        self.extra = torch.zeros((), device=device)  # a graph would freeze a number

    def __call__(self, target: Tensor) -> Tensor:
        if (self.low, self.high) == (-math.inf, math.inf):
            return target
        return torch.minimum(target.clamp(min=self.low), self.high + self.extra)


def clip_to_task(clip: TargetClip, config: QActorCriticConfig, run: Wiring) -> None:
    goals = run.task.goals
    if not (goals and goals.reward_range) or "replaced_reward" in run.traits:
        return
    low, high = (config.reward_scale * reward for reward in goals.reward_range)
    bounds = run.provide(ValueBounds, ValueBounds(*value_bounds(low, high, config.gamma)))
    if not config.clip_to_task:
        return
    clip.low, clip.high = max(bounds.low, clip.low), min(bounds.high, clip.high)

    def allow(extra: float) -> None:
        clip.extra.fill_(min(extra * config.reward_scale, clip.limit - clip.high))

    run.provide(AllowExtraReturn, allow)
