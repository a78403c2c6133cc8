"""A fading reward for moving a goal task's object."""

import numpy as np

from rl_train.core.protocols import Array, Columns, Report
from rl_train.core.schedule import Clock
from rl_train.envs.goals.scale import reward_gap
from rl_train.objects.config import ObjectsConfig
from rl_train.objects.movement import Movement
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.wiring.interfaces import AllowExtraReturn
from rl_train.wiring.wiring import Wiring

# Clipped TD targets may rise by this many bonuses. Any more rewards shoving the object for ever.
MAX_BONUSES = 7
MAX_RARITY = 3.0  # the most by which a movement to an unusual place multiplies the bonus


def add_bonus(config: ObjectsConfig, movement: Movement, run: Wiring) -> None:
    rules = run.task.goals
    assert rules is not None
    movement.fade_steps = config.fade_fraction * run.clock.budget
    movement.ends = rules.can_end
    # Where episodes end, a bonus for each step is also a reason not to finish.
    weights = {ends: config.bonus * reward_gap(rules, ends) for ends in (False, True)}
    allow = run.find(AllowExtraReturn)
    bonus = MovementBonus(movement, weights, config.max_fade_steps, run.clock, allow)
    run.require(BatchLoader).add(Stage.BONUS, bonus)
    run.hooks.reporters.append(bonus.report)


class MovementBonus:
    """It is added to sampled batches alone, so no stored reward or reported return has it."""

    def __init__(
        self,
        movement: Movement,
        weights: dict[bool, float],
        max_fade_steps: int,
        clock: Clock,
        allow_extra_return: AllowExtraReturn | None,
    ) -> None:
        self.movement, self.weights = movement, weights
        self.fade_steps, self.max_fade_steps = movement.fade_steps, max_fade_steps
        self.clock, self.allow_extra_return = clock, allow_extra_return

    @property
    def weight(self) -> float:
        return self.weights[self.movement.ends]

    @property
    def bonus(self) -> Array:
        """`[objects]`. It lasts for a neglected one, or the agent would handle only the first."""
        fade_steps = min(self.fade_steps, self.movement.fade_steps)
        early = 1 - self.clock.steps / min(fade_steps, self.max_fade_steps)
        lasting = max(1 - self.clock.steps / fade_steps, 0.0) * self.movement.neglect
        return self.weight * self.movement.has_object * np.maximum(early, lasting)

    def __call__(self, batch: Columns) -> Columns:
        bonus, achieved = self.bonus, self.movement.achieved
        if self.allow_extra_return is not None:
            self.allow_extra_return(MAX_BONUSES * self.weight if bonus.any() else 0.0)
        if not bonus.any():
            return batch
        before, after = batch["obs"][..., achieved], batch["next_obs"][..., achieved]
        rarity = np.minimum(self.movement.rarity(after), MAX_RARITY)
        extra = (bonus * rarity * self.movement.moved(before, after)).mean(-1)
        return {**batch, "reward": batch["reward"] + extra.astype(np.float32)}

    def report(self) -> Report:
        return {"train/bonus/weight": float(self.bonus.max())}
