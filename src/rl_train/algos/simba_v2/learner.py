"""SimbaV2's update (Lee et al. 2025): SAC with categorical critics and normalised networks.

docs/methods.md lists where it departs from the paper.
"""

import math
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from rl_train.algos.common.networks import make_policy
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.common.q_actor_critic import make_q_critics
from rl_train.algos.sac.learner import SACLearner
from rl_train.algos.simba_v2.config import SimbaV2Config
from rl_train.algos.simba_v2.held_noise import HeldNoise
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.actors import DeterministicActor, SquashedGaussianActor
from rl_train.nets.critics import QNetwork
from rl_train.nets.mlp import Mlp
from rl_train.nets.targets import polyak_update
from rl_train.ops.value_losses import overshoot, project_onto_atoms, weighted_mean
from rl_train.wiring.wiring import Wiring

SCALED_BOUND = 5.0  # the actor and the temperature see the support as reaching this far
NORMALISE_EVERY = 10  # updates, in which the weights' lengths hardly change


class SimbaV2Learner(SACLearner):
    saved: ClassVar[Sequence[str]] = ("pessimism",)
    config: SimbaV2Config
    actor: SquashedGaussianActor
    critics: QNetwork
    target_critics: QNetwork

    def __init__(
        self, config: SimbaV2Config, actor: SquashedGaussianActor, critics: QNetwork
    ) -> None:
        super().__init__(config, actor, critics)
        self.spacing = torch.linspace(-1, 1, config.atoms, device=critics.atoms.device)
        self.pessimism = self.spacing.new_tensor(config.pessimism)
        self.normalise_weights()
        self.reset_targets()

    @classmethod
    def make_networks(cls, config: Any, run: Wiring) -> tuple[DeterministicActor, QNetwork]:
        actor = make_policy(cls.actor_class, config, config.actor, run)
        config = config.model_copy(update={"hidden": config.hidden + config.hidden[-1:]})
        return actor, make_q_critics(config, run, actor, config.atoms, categorical=True)

    def join(self, run: Wiring) -> None:
        explorer = HeldNoise(self.actor, self.config.max_hold)
        train_from_replay(self.config, run, self.actor, self, explorer)

    @property
    def unit(self) -> Tensor:
        """Of value, in the rewards' own units."""
        return self.critics.atoms[-1] / SCALED_BOUND

    def prepare(self) -> Hashable:
        if self.updates % NORMALISE_EVERY == 0:
            self.normalise_weights()
        if self.config.learn_alpha and self.config.min_alpha:
            self.log_alpha.detach().clamp_(min=math.log(self.config.min_alpha))
        return super().prepare()

    def observe_batch(self, batch: Batch) -> None:
        super().observe_batch(batch)
        self.pessimism.copy_(self.pessimism.maximum((batch["discount"] == 0).any()))

    def normalise_weights(self) -> None:
        """Before a norm, weights that grow would only slow their own learning."""
        for network in (self.actor.network, self.critics):
            if self.config.unit_weights and isinstance(network, Mlp):
                network.normalise_weights()

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, atoms = self.config, self.critics.atoms
        discount = batch["discount"][:, None]
        x, next_x = self.features(batch)
        actor_x, next_actor_x = self.actor_features(batch, x, next_x)

        with torch.no_grad():
            draw = self.actor.draw(next_actor_x)
            next_probs = self.target_probs(next_x, draw.action)
            returns = self.clipped(batch["reward"][:, None] + discount * atoms)
            self.widen_support(next_probs, returns, batch["reward"])
            target = project_onto_atoms(next_probs, returns, atoms)

        log_probs = self.critics.forward(torch.cat([x, batch["action"]], -1)).log_softmax(-1)
        critic_loss = weighted_mean(-(target * log_probs).sum((0, 2)), batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        q = (log_probs.detach().exp() * atoms).sum(-1)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}

        if self.actor_is_due:
            metrics |= self.update_actor(x.detach(), batch, clock, actor_x)

        if self.targets_are_due:
            polyak_update(self.target_critics, self.critics, c.tau)
        error = (q - (target * atoms).sum(-1)).abs().mean(0) / self.unit
        return Update({**metrics, "value_bound": atoms[-1].clone()}, {"priority": error})

    def target_probs(self, x: Tensor, action: Tensor) -> Tensor:
        """A mixture of the target critics, in which all but the lowest count for 1 - pessimism."""
        probs = self.target_critics.forward(torch.cat([x, action], -1)).softmax(-1)
        means = (probs * self.spacing).sum(-1, keepdim=True)
        counts = 1 - self.pessimism * (means > means.amin(0))
        return (counts * probs).sum(0) / counts.sum(0)

    def widen_support(self, probs: Tensor, returns: Tensor, reward: Tensor) -> None:
        """To hold every reward, and by what clipping would take from the targets' mean.

        This is what scales the rewards, so relabelled, demonstrated and intrinsic ones count too.
        """
        atoms, bound = self.critics.atoms, self.critics.atoms[-1]
        below, above = overshoot(probs, returns, -bound, bound)
        atoms.copy_((bound + below + above).maximum(reward.abs().max()) * self.spacing)

    def online_q(self, x: Tensor, action: Tensor) -> Tensor:
        q = self.critics.q(x, action, frozen=True) / self.unit
        if self.config.actor_critics == "mean":
            return q.mean(0)
        return torch.lerp(q.mean(0), q.amin(0), self.pessimism)
