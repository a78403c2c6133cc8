"""TD3 (Fujimoto et al. 2018). With one critic, no delay and no target noise, it is DDPG."""

import torch

from rl_train.algos.continuous_settings import TD3
from rl_train.algos.q_actor_critic import QActorCritic
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.device import Device
from rl_train.nets.optimiser import follow, target_of


class TD3Learner(QActorCritic):
    saved = ("target_actor",)
    settings: TD3

    def __init__(
        self,
        settings: TD3,
        actor: DeterministicActor,
        device: Device,
        target_range: tuple[float, float],
    ) -> None:
        super().__init__(settings, actor, device, target_range)
        self.target_actor = target_of(self.actor.mlp)

    def update(self, batch: Batch, clock: Clock) -> Update:
        s = self.settings
        x, next_x = self.begin(batch)

        with torch.no_grad():
            next_action = self.target_actor.forward(next_x).tanh_()
            if s.target_noise:
                noise = torch.randn_like(next_action).mul_(s.target_noise)
                next_action += noise.clamp_(-s.target_noise_clip, s.target_noise_clip)
                next_action.clamp_(-1, 1)
            next_value = self.target_critics.q(next_x, next_action).amin(0)
        update = self.fit_critics(x, {**batch, "next_action": next_action}, next_value, clock)
        x = x.detach()

        if self.actor_is_due:
            action = self.actor.best(x)
            loss = -self.critics.q(x, action, member=0, frozen=True).mean()
            if s.action_penalty:
                loss = loss + s.action_penalty * action.square().mean()
            update.metrics.update(self.step_actor(x, loss, clock))

        if self.targets_are_due:
            follow(self.target_critics, self.critics, s.tau)
            follow(self.target_actor, self.actor.mlp, s.tau)
        return update
