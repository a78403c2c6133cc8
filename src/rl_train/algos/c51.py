"""C51 (Bellemare et al. 2017): Q-learning over a categorical distribution of returns."""

import torch
from torch import Tensor

from rl_train.algos.q_learning import QLearner
from rl_train.core.protocols import Batch
from rl_train.ops.value_losses import project_onto_atoms


class C51Learner(QLearner):
    def losses(self, taken: Tensor, following: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        atoms = self.network.atoms
        returns = torch.addcmul(batch["reward"][:, None], batch["discount"][:, None], atoms)
        target = project_onto_atoms(following.softmax(-1), returns, atoms)
        cross_entropy = -(target * taken.log_softmax(-1)).sum(-1)
        return cross_entropy, cross_entropy.detach() + torch.xlogy(target, target).sum(-1)
