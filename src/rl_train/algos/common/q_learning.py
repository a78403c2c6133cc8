"""What DQN and C51 share: a Q-network, its target network, and the choice of the next action."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from rl_train.algos.common.networks import make_optimiser, make_policy
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.common.q_learning_config import QLearningConfig
from rl_train.core.protocols import Batch, Learner
from rl_train.nets.action_values import ActionValues
from rl_train.nets.inputs import EncoderOwner, suits_variants
from rl_train.nets.targets import make_target
from rl_train.wiring.wiring import Wiring


class QLearner(Learner):
    saved: ClassVar[Sequence[str]] = ("network", "target", "optimiser", "updates")

    def __init__(self, config: QLearningConfig, network: ActionValues) -> None:
        self.config, self.network = config, network
        self.target = make_target(network)
        self.optimiser = make_optimiser(config, network.parameters())
        self.updates = 0

    @classmethod
    def build(cls, config: QLearningConfig, run: Wiring) -> None:
        head = {"dueling": config.dueling, "noise": config.noisy, "support": cls.support(config)}
        network = make_policy(ActionValues, config, config.critic, run, **head)
        learner = cls(config, network)
        train_from_replay(config, run, network, learner)
        owner = EncoderOwner(network.inputs, learner.optimiser, learner.policy_and_value)
        run.provide(EncoderOwner, owner)

    @staticmethod
    def support(config: Any) -> tuple[float, float, int] | None:
        """The min, the max and the number of atoms, if the network outputs distributions."""
        return None

    @property
    def names_variants(self) -> bool:
        return suits_variants(self.network.inputs, self.optimiser)

    @property
    def cuda_graphs(self) -> bool:
        return self.network.inputs.encoder is None

    def prepare(self) -> Hashable:
        self.updates += 1
        return self.target_is_due if self.names_variants else None

    def observe_batch(self, batch: Batch) -> None:
        self.network.inputs.observe_transitions(batch, self.updates)

    @property
    def target_is_due(self) -> bool:
        return self.updates % self.config.target_every == 0

    def reset_targets(self) -> None:
        self.target.load_state_dict(self.network.state_dict())

    def features(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The online network's inputs before the transition, and the target network's after it."""
        return self.network.inputs.of_transitions(batch, self.target.inputs.encoder)

    def next_action(self, batch: Batch, next_x: Tensor, target_outputs: Tensor) -> Tensor:
        """Greedy by the target network, or in double Q-learning by the online one."""
        network, outputs = self.network, target_outputs
        if self.config.double:
            online_x = network.inputs(batch["next_obs"]) if network.inputs.encoder else next_x
            outputs = network.outputs(online_x, self.normal)
        return network.best(outputs, batch["next_obs"])

    def normal(self, size: int) -> Tensor:
        """Fresh noise for noisy layers."""
        return torch.randn(size, device=self.network.anchor.device)

    def means(self, outputs: Tensor) -> Tensor:
        return self.network.means(outputs)

    def policy_and_value(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        values = self.means(self.network.outputs(x))
        return values.softmax(-1), values.amax(-1)


def at_action(outputs: Tensor, action: Tensor) -> Tensor:
    """From `[batch, actions, atoms]` to `[batch, atoms]`."""
    return outputs.gather(1, action[..., None].expand(-1, 1, outputs.shape[-1])).squeeze(1)
