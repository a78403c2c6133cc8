"""Samplers hand the loop one round of experience at a time."""

from rl_train.core.protocols import Curriculum
from rl_train.core.schedule import Clock
from rl_train.core.state import Stateful
from rl_train.nets.policy import Policy
from rl_train.runtime.collector import Collector, NextStart, Recipe, Rollout


class Sampler(Stateful):
    def __init__(self, curriculum: Curriculum | None) -> None:
        self.next_start: NextStart = curriculum.next_start if curriculum else lambda: None

    def collect(self, length: int, clock: Clock) -> Rollout:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


class InlineSampler(Sampler):
    """Collects in the learner's process, with the live policy."""

    saved = ("collector",)

    def __init__(self, recipe: Recipe, policy: Policy, curriculum: Curriculum | None) -> None:
        super().__init__(curriculum)
        self.collector = Collector(recipe, policy, range(recipe.env.num_envs))

    def collect(self, length: int, clock: Clock) -> Rollout:
        return self.collector.collect(length, clock, self.next_start)

    def close(self) -> None:
        self.collector.close()
