"""Settings of the `objects` group. Each measure acts only if the achieved goal is an object."""

from typing import Annotated

from pydantic import Field

from rl_train.core.settings import Count, Fraction, NonNegative, Part


class ObjectsConfig(Part):
    builder = "rl_train.objects.build:build"

    bonus: NonNegative = 0.7
    """With `bonus=auto`, the initial reward for moving the object, in units of how much more a
    step at the goal is worth."""
    fade_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of the run over which that bonus falls linearly to 0."""
    max_fade_steps: Count = 60_000
    """It has reached 0 by this step, except for an object that is moved less than another."""
    replay_share: Fraction = 0.7
    """With `replay=uniform`, the share of each batch from transitions in which the object moves,
    or soon will."""
    filters: bool = True
    """Give HER's `trivial_distance` and `margin`, if they are not set, values in proportion to the
    task's radius of success."""
    lasso: NonNegative = 0.0
    """The strength of a group lasso on each observation entry's first-layer weights."""
    lasso_steps: Count | None = None
    """After this many steps, the lasso fades as the inverse square of the steps. null: never."""

    def resolve(self, traits: set[str]) -> Part:
        acts = self.bonus or self.replay_share or self.filters or self.lasso
        return self if acts and {"replay", "box_goals"} <= traits else Part(name="none")
