"""What DQN and C51 share: everything but the loss between a prediction and its target."""

from collections.abc import Hashable

import torch
from torch import Tensor

from rl_train.algos.value_settings import ValueMethod
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.nets.action_values import ActionValues
from rl_train.nets.optimiser import follow, target_of


class QLearner(Learner):
    saved = ("network", "target", "optimiser", "updates")

    def __init__(self, settings: ValueMethod, network: ActionValues) -> None:
        self.settings, self.network = settings, network
        self.target = target_of(network)
        self.optimiser = settings.optimise(network.parameters())
        self.updates = 0

    def losses(self, taken: Tensor, following: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each sample's loss and priority, from `[batch, atoms]` outputs now and at its end."""
        raise NotImplementedError

    def prepare(self) -> Hashable:
        self.updates += 1
        if self.network.inputs.encoder is not None:
            return None
        return self.target_is_due, self.network.inputs.observes_at(self.updates)

    @property
    def target_is_due(self) -> bool:
        return self.updates % self.settings.target_every == 0

    def judge(self, x: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        values = self.network.means(self.network.outputs(x))
        return values.softmax(-1), values.amax(-1)

    def update(self, batch: Batch, clock: Clock) -> Update:
        s, network = self.settings, self.network
        x, next_x = network.inputs.of_transitions(batch, self.updates, self.target.inputs.encoder)

        def normal(size: int) -> Tensor:
            return torch.randn(size, device=x.device)

        with torch.no_grad():
            next_outputs = self.target.outputs(next_x, normal)
            chooser = next_outputs
            if s.double:
                own_x = network.inputs(batch["next_obs"]) if network.inputs.encoder else next_x
                chooser = network.outputs(own_x, normal)
            next_action = network.means(chooser).argmax(-1, keepdim=True)
            if "next_action" in batch:  # SARSA, wherever the episode did go on
                next_action = batch["next_action"].where(batch["next_action"] >= 0, next_action)
        taken = _of_action(network.outputs(x, normal), batch["action"])
        losses, priority = self.losses(taken, _of_action(next_outputs, next_action), batch)
        loss = (losses * batch["weight"] if "weight" in batch else losses).mean()
        norm = self.optimiser.minimise(loss, clock.progress)

        if self.target_is_due:
            follow(self.target, network, s.tau)
        metrics = {"critic_loss": loss, "q": network.means(taken.detach()), "grad_norm": norm}
        return Update(metrics, write_back={"priority": priority.detach()})


def _of_action(outputs: Tensor, action: Tensor) -> Tensor:
    return outputs.gather(1, action[..., None].expand(-1, 1, outputs.shape[-1])).squeeze(1)
