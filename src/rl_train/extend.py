"""What a method written outside this package may import. See docs/own-algorithm.md."""

from rl_train.algos.settings import Algo, OffPolicy
from rl_train.assembly import Assembly
from rl_train.core.protocols import (
    Acted,
    Batch,
    Columns,
    Curriculum,
    Explore,
    Learner,
    Seen,
    Start,
    Transform,
    Update,
)
from rl_train.core.schedule import Clock, PerRound, PerStep
from rl_train.core.settings import Count, Fraction, NonNegative, Part, Positive
from rl_train.core.state import Stateful
from rl_train.data.feed import Feed, Stage
from rl_train.data.job import Job
from rl_train.data.selector import Selector
from rl_train.nets.action_values import ActionValues
from rl_train.nets.actors import Critics, DeterministicActor, SquashedGaussianActor
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import follow, target_of
from rl_train.nets.policy import Policy
from rl_train.nets.stochastic import StochasticActor

__all__ = [
    "Acted",
    "ActionValues",
    "Algo",
    "Assembly",
    "Batch",
    "Clock",
    "Columns",
    "Count",
    "Critics",
    "Curriculum",
    "DeterministicActor",
    "Explore",
    "Feed",
    "Fraction",
    "Job",
    "Learner",
    "Mlp",
    "NonNegative",
    "OffPolicy",
    "Part",
    "PerRound",
    "PerStep",
    "Policy",
    "Positive",
    "Seen",
    "Selector",
    "SquashedGaussianActor",
    "Stage",
    "Start",
    "Stateful",
    "StochasticActor",
    "Transform",
    "Update",
    "follow",
    "target_of",
]
