"""The first release's names in `rl_train.extend`, where today's differ."""

import inspect
from collections.abc import Iterable
from typing import Any

from torch import Tensor

from rl_train.algos.common import networks, off_policy
from rl_train.algos.common.config import AlgoConfig, OffPolicyConfig
from rl_train.compat.assembly import Assembly
from rl_train.core.network_config import NetworkConfig
from rl_train.core.protocols import Learner, PolicyOutput, TimeStep
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.policy import SavedPolicy
from rl_train.nets.targets import make_target, polyak_update
from rl_train.replay.loader import BatchLoader
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import MAIN, Wiring

__all__ = [
    "Acted",
    "Algo",
    "Assembly",
    "Feed",
    "Job",
    "OffPolicy",
    "Seen",
    "follow",
    "target_of",
]

Acted, Seen, Feed, Job = PolicyOutput, TimeStep, BatchLoader, Trainer
follow, target_of = polyak_update, make_target


class Algo(AlgoConfig):
    """A config with the builders' helpers as methods, for a subclass that writes `attach`."""

    def input_layout(self, run: Wiring) -> dict[str, Any]:
        return networks.input_layout(self, NetworkConfig(), run)

    def place(self, run: Wiring, policy: networks.PolicyT) -> networks.PolicyT:
        return networks.place(policy, self, run)

    def mlp_options(self) -> dict[str, Any]:
        return networks.network_options(self, NetworkConfig())

    def optimise(self, parameters: Iterable[Tensor], lr: float | None = None) -> Optimiser:
        optimiser = networks.make_optimiser(self, parameters, lr)
        # The release had no such setting, so a subclass with its own applies it in its own way.
        own = (cls for cls in type(self).__mro__ if issubclass(cls, Algo))
        if any("weight_decay" in inspect.get_annotations(cls) for cls in own):
            optimiser.weight_decay = 0.0
        return optimiser


class OffPolicy(Algo, OffPolicyConfig):
    def train_from_replay(self, run: Wiring, policy: SavedPolicy, learner: Learner) -> None:
        off_policy.train_from_replay(self, run, policy, learner)
        run.trainers[MAIN].loader = self.make_feed(run)

    def make_feed(self, run: Wiring) -> BatchLoader:
        return off_policy.n_step_loader(self, run)
