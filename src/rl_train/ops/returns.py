"""Return estimators. Time is the first axis."""

import numpy as np

from rl_train.core.protocols import Array


def n_step_return(
    reward: Array, terminated: Array, valid: Array, gamma: float
) -> tuple[Array, Array, Array]:
    """Sums each window of `[n, batch]` rewards up to its first termination or last valid step.

    Returns the sum, the discount of the value that follows it (0 after a termination), and the
    index of the last step that counted.
    """
    counts = valid.copy()
    counts[1:] &= ~np.logical_or.accumulate(terminated[:-1], axis=0)
    powers = gamma ** np.arange(len(reward) + 1, dtype=np.float32)
    total = (powers[:-1, None] * reward * counts).sum(0)
    steps = counts.sum(0)
    return total, powers[steps] * ~(terminated & counts).any(0), steps - 1


def value_bounds(low: float, high: float, gamma: float) -> tuple[float, float]:
    """The range of discounted sums of rewards in `[low, high]`, over episodes of any length."""
    if gamma == 1:
        return (-np.inf if low < 0 else 0.0), (np.inf if high > 0 else 0.0)
    return min(low, 0.0) / (1 - gamma), max(high, 0.0) / (1 - gamma)
