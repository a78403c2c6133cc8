"""TD-MPC2's networks (Hansen et al. 2024): an encoder, a policy prior and a latent model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.spec import Spec
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.inputs import Inputs
from rl_train.nets.mlp import Mlp
from rl_train.nets.norms import LayerNorm
from rl_train.nets.policy import SavedPolicy
from rl_train.ops.losses import squashed_log_prob
from rl_train.ops.value_losses import symexp

SIMPLEX = 8
LOG_STD_RANGE = (-10.0, 2.0)
MAX_SYMLOG = 10.0


class ToLatent(nn.Module):
    """An MLP, then LayerNorm and SimNorm: a softmax over each group of `SIMPLEX` outputs."""

    def __init__(self, sizes: Sequence[int], **mlp: Any) -> None:
        super().__init__()
        self.mlp, self.norm = Mlp(sizes, **mlp), LayerNorm(1, sizes[-1])

    def forward(self, x: Tensor) -> Tensor:
        y = self.norm.forward(self.mlp.forward(x), 0, False)
        # Spelt out, since torch's softmax is slow on so short an axis. LayerNorm bounds the powers.
        powers = y.exp().reshape(*y.shape[:-1], self.norm.width // SIMPLEX, SIMPLEX)
        return (powers / powers.sum(-1, keepdim=True)).flatten(-2)


class PolicyPrior(SavedPolicy):
    """A tanh-Gaussian policy of the latent state. It can act alone, with no planning."""

    kind = "policy_prior"
    act = DeterministicActor.act

    def __init__(
        self, spec: Spec, inputs: dict[str, Any], hidden: Sequence[int], latent: int, **mlp: Any
    ) -> None:
        super().__init__(spec, inputs=inputs, hidden=list(hidden), latent=latent, **mlp)
        self.inputs = Inputs(spec.obs, **inputs)
        self.encoder = ToLatent([self.inputs.size, hidden[0], latent], **mlp)
        self.mlp = Mlp([latent, *hidden, 2 * spec.action.size], **mlp)

    def encode(self, obs: Tensor) -> Tensor:
        return self.encoder.forward(self.inputs.forward(obs))

    def draw(self, z: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The action that standard normal `noise` gives, and its log probability."""
        mean, raw = self.mlp.forward(z).chunk(2, -1)
        low, high = LOG_STD_RANGE
        log_std = low + (high - low) * (2 * raw).sigmoid()
        unsquashed = torch.addcmul(mean, log_std.exp(), noise)
        return unsquashed.tanh(), squashed_log_prob(noise, log_std, unsquashed)

    def greedy(self, obs: Tensor) -> Tensor:
        return self.mlp.forward(self.encode(obs)).chunk(2, -1)[0].tanh()

    def sample(self, obs: Tensor, rng: np.random.Generator) -> Tensor:
        noise = rng.standard_normal((len(obs), self.spec.action.size), np.float32)
        return self.draw(self.encode(obs), self.tensor(noise))[0]


class WorldModel(nn.Module):
    """Each network takes a latent state and an action. Rewards and values are two-hot."""

    atoms: Tensor

    def __init__(
        self,
        latent: int,
        action: int,
        hidden: Sequence[int],
        atoms: int,
        critics: int,
        dropout: float,
        **mlp: Any,
    ) -> None:
        super().__init__()
        sizes, zeroed = [latent + action, *hidden], {**mlp, "output_scale": 0.0}
        self.dynamics = ToLatent([*sizes, latent], **mlp)
        self.outcome = Mlp([*sizes, atoms + 1], **zeroed)
        self.critics = Mlp([*sizes, atoms], critics, dropout=dropout, **zeroed)
        grid = torch.linspace(-MAX_SYMLOG, MAX_SYMLOG, atoms)
        self.register_buffer("atoms", grid, persistent=False)

    def reward_and_end(self, z_action: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the reward's atoms, and the logit of a termination."""
        outputs = self.outcome.forward(z_action)
        return outputs[..., :-1], outputs[..., -1]

    def expected(self, logits: Tensor) -> Tensor:
        return symexp((logits.softmax(-1) * self.atoms).sum(-1))
