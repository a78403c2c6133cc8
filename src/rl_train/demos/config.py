"""Which demonstrations a method uses."""

from rl_train.core.settings import Count, Settings


class DemosConfig(Settings):
    successes_only: bool = False
    """Use only the episodes that succeeded."""
    subset: str | None = None
    """Use only the episodes of this robomimic mask, or of this LeRobot task. null: all."""
    max_episodes: Count | None = None
    """Use only the first so many episodes. null: all."""
    every: Count = 1
    """Keep every k-th transition of each episode."""
