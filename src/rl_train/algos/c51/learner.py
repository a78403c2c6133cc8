"""C51's update (Bellemare et al. 2017, algorithm 1): Q-learning over distributions of returns."""

import torch
from torch import Tensor

from rl_train.algos.c51.config import C51Config
from rl_train.algos.common.q_learning import QLearner, at_action
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.action_values import ActionValues
from rl_train.nets.targets import polyak_update
from rl_train.ops.value_losses import overshoot, project_onto_atoms, weighted_mean

FIRST_WIDTH = 1e-3


class C51Learner(QLearner):
    saved = ("atoms",)
    config: C51Config

    def __init__(self, config: C51Config, network: ActionValues) -> None:
        super().__init__(config, network)
        # The policy keeps the first atoms: stretching the support changes no greedy action.
        self.atoms = network.atoms.clone()
        self.spacing = torch.linspace(0, 1, config.atoms, device=self.atoms.device)

    @staticmethod
    def support(config: C51Config) -> tuple[float, float, int]:
        low, high = config.v_min, config.v_max
        if low is None:
            low = min(high or 0.0, 0.0) - FIRST_WIDTH
        return low, max(low, 0.0) + FIRST_WIDTH if high is None else high, config.atoms

    def means(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(-1) @ self.atoms

    def update(self, batch: Batch, clock: Clock) -> Update:
        atoms = self.atoms
        x, next_x = self.features(batch)

        with torch.no_grad():
            next_logits = self.target.outputs(next_x, self.normal)
            next_action = self.next_action(batch, next_x, next_logits)
            next_probs = at_action(next_logits, next_action).softmax(-1)
            returns = torch.addcmul(batch["reward"][:, None], batch["discount"][:, None], atoms)
            if self.config.v_min is None or self.config.v_max is None:
                self.widen_support(next_probs, returns)
            target = project_onto_atoms(next_probs, returns, atoms)

        logits = at_action(self.network.outputs(x, self.normal), batch["action"])
        cross_entropy = -(target * logits.log_softmax(-1)).sum(-1)
        loss = weighted_mean(cross_entropy, batch.get("weight"))
        norm = self.optimiser.minimise(loss, clock.progress)

        if self.target_is_due:
            polyak_update(self.target, self.network, self.config.tau)
        kl = cross_entropy.detach() + torch.xlogy(target, target).sum(-1)
        metrics = {"critic_loss": loss, "q": self.means(logits.detach()), "grad_norm": norm}
        return Update(metrics, write_back={"priority": kl})

    def widen_support(self, probs: Tensor, returns: Tensor) -> None:
        """Moves each free end by what clipping would take from the targets' mean.

        It stops at the max reward / (1 - gamma), or sooner if no return comes near that.
        """
        low, high = self.atoms[0], self.atoms[-1]
        below, above = overshoot(probs, returns, low, high)
        low = low - below if self.config.v_min is None else low
        high = high + above if self.config.v_max is None else high
        self.atoms.copy_(torch.lerp(low, high, self.spacing))
