"""An algorithm of one's own: Q-learning whose actor imitates the best of a few proposals."""

import torch

from rl_train.extend import (
    Assembly,
    Batch,
    Clock,
    Count,
    Critics,
    DeterministicActor,
    Learner,
    OffPolicy,
    Positive,
    Update,
    follow,
    target_of,
)


class BestOfN(OffPolicy):
    """Each field is a setting under `algo.`, beside those of every off-policy method."""

    proposals: Count = 8
    spread: Positive = 0.3  # of the proposals, around the actor's own action

    def needs(self) -> set[str]:
        return {"continuous", "bounded"}

    def attach(self, run: Assembly) -> None:
        layout, options = self.input_layout(run), self.mlp_options()
        actor = run.device.place(DeterministicActor(run.spec, layout, self.hidden, **options))
        sizes = [actor.inputs.size + run.spec.action.size, *self.hidden, 1]
        critic = run.device.place(Critics(sizes, **options))
        self.train_from_replay(run, actor, BestOfNLearner(self, actor, critic))


class BestOfNLearner(Learner):
    # What a checkpoint must hold for a resumed run to match an uninterrupted one.
    saved = ("actor", "critic", "target", "actor_optimiser", "critic_optimiser")

    def __init__(self, settings: BestOfN, actor: DeterministicActor, critic: Critics) -> None:
        self.settings, self.actor, self.critic = settings, actor, critic
        self.target = target_of(critic)
        self.actor_optimiser = settings.optimise(actor.parameters())
        self.critic_optimiser = settings.optimise(critic.parameters())

    def update(self, batch: Batch, clock: Clock) -> Update:
        self.actor.inputs.observe(batch["obs"])
        x, next_x = self.actor.inputs(batch["obs"]), self.actor.inputs(batch["next_obs"])

        with torch.no_grad():
            next_value = self.target.q(next_x, self.actor.best(next_x))
        q = self.critic.q(x, batch["action"])
        critic_loss = (q - batch["reward"] - batch["discount"] * next_value).square().mean()
        self.critic_optimiser.minimise(critic_loss, clock.progress)
        follow(self.target, self.critic, self.settings.tau)

        action = self.actor.best(x)
        actor_loss = (action - self.best_proposal(x, action)).square().mean()
        self.actor_optimiser.minimise(actor_loss, clock.progress)
        return Update({"critic_loss": critic_loss, "actor_loss": actor_loss, "q": q})

    @torch.no_grad()
    def best_proposal(self, x: torch.Tensor, action: torch.Tensor) -> torch.Tensor:
        count = self.settings.proposals
        noise = torch.randn(count, *action.shape, device=action.device)
        proposals = (action + self.settings.spread * noise).clamp(-1, 1)
        best = self.critic.q(x.expand(count, -1, -1), proposals).argmax(0)
        return proposals[best, torch.arange(len(best))]
