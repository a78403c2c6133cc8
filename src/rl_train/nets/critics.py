"""Action-value functions of continuous actions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from rl_train.nets.mlp import Mlp
from rl_train.nets.network import ModuleNetwork, Network

FIRST_BOUND = 1e-8  # of a categorical critic's support, which its learner widens


class QNetwork(Network):
    """An ensemble of Q-functions, each of the features and the action side by side."""

    atoms: Tensor  # of categorical critics, whose outputs are logits

    def q(
        self, x: Tensor, action: Tensor, member: int | None = None, frozen: bool = False
    ) -> Tensor:
        """`[members, batch]` values, or `[batch]` for one member. Of a distribution, its mean."""
        outputs = self.forward(torch.cat([x, action], -1), member, frozen)
        if self.layout.get("categorical"):
            return (outputs.softmax(-1) * self.atoms).sum(-1)
        return outputs.squeeze(-1) if self.sizes[-1] == 1 else outputs.mean(-1)


class Critics(Mlp, QNetwork):
    pass


class ModuleCritics(ModuleNetwork, QNetwork):
    pass


def make_critics(
    sizes: Sequence[int], members: int | None = None, categorical: bool = False, **options: Any
) -> QNetwork:
    critics = (ModuleCritics if "module" in options else Critics)(sizes, members, **options)
    if categorical:
        critics.layout["categorical"] = True
        critics.register_buffer("atoms", torch.linspace(-FIRST_BOUND, FIRST_BOUND, sizes[-1]))
    return critics
