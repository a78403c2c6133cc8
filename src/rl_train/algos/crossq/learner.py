"""CrossQ's update (Bhatt et al. 2024, section 3): SAC with batch norms and no target networks."""

import torch

from rl_train.algos.sac.learner import SACLearner
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock


class CrossQLearner(SACLearner):
    def update(self, batch: Batch, clock: Clock) -> Update:
        alpha = self.log_alpha.detach().exp()
        x, next_x = self.features(batch)
        actor_x, next_actor_x = self.actor_features(batch, x, next_x)
        with torch.no_grad():
            draw = self.actor.draw(next_actor_x)

        # In one pass, so that both halves are normalised by the same statistics.
        both = self.critics.q(torch.cat([x, next_x]), torch.cat([batch["action"], draw.action]))
        q, next_q = both.chunk(2, -1)
        with torch.no_grad():
            next_value = next_q.amin(0) - alpha * self.log_prob_ratio(draw)
            target = self.clipped(self.td_target(batch, next_value))

        td_error = q - target
        critic_loss = self.critic_loss(td_error, batch.get("weight"))
        norm = self.critic_optimiser.minimise(critic_loss, clock.progress)
        metrics = {"critic_loss": critic_loss, "q": q, "critic_grad_norm": norm}

        if self.actor_is_due:
            metrics |= self.update_actor(x.detach(), batch, clock, actor_x)
        return Update(metrics, write_back={"priority": td_error.detach().abs().mean(0)})
