"""A description of exploration noise, without torch."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Noise:
    random_steps: int = 0  # every action is uniform until this step
    epsilon: float = 0.0  # the probability of a uniform action
    sigma: float = 0.0  # the standard deviation of Gaussian noise on continuous actions
    correlation: float = 0.0  # between one draw and the next: an Ornstein-Uhlenbeck process
    hold: int = 1  # steps that each draw lasts
    final_scale: float = 1.0  # epsilon and sigma fall to this share of themselves...
    decay_steps: int = 1  # ...over this many steps
    epsilon_at_goal: float = 0.0  # added to epsilon, until the episode ends, after each step...
    goal_reward: float = math.inf  # ...whose reward is above this
