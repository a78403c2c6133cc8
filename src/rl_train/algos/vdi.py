"""Value density imitation (Schroecker and Isbell 2020): visit the demonstrations' states."""

import torch
from torch import Tensor, nn

from rl_train.algos.density import DensityLearner
from rl_train.algos.density_settings import VDI
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.nets.actors import Critics, DeterministicActor
from rl_train.nets.device import Device
from rl_train.nets.flows import Flow
from rl_train.nets.optimiser import follow, target_of
from rl_train.ops.value_losses import huber

SMALLEST_SPAN = 1e-3
MOST_LOG_DENSITY = 5.0


class StateDensity(DensityLearner):
    """F(later - s | s, a) and d(later), over states scaled to [-1, 1]."""

    saved = ("frozen", "centre", "half", "weights", "updates")

    def __init__(
        self, settings: VDI, actor: DeterministicActor, shown: Tensor, device: Device
    ) -> None:
        d, size = settings.density, actor.spec.obs.size
        self.settings, self.shown = settings, shown
        self.soon = Flow(size, size + actor.spec.action.size, d.couplings, d.hidden)
        self.visited = Flow(size, 0, d.couplings, d.hidden)
        super().__init__(d, nn.ModuleList([self.soon, self.visited]).to(device.where))
        self.frozen = target_of(self.soon)
        self.centre, self.half = shown.new_zeros(size), shown.new_ones(size)
        self.weights = shown.new_ones(len(shown))
        self.updates = 0

    def scaled(self, obs: Tensor) -> Tensor:
        return (obs - self.centre) / self.half

    def of_reaching(self, wanted: Tensor, state: Tensor, action: Tensor) -> Tensor:
        """By the frozen flow, from scaled states, as a density for each dimension."""
        log_density = self.frozen.log_density(wanted - state, torch.cat([state, action], -1))
        return (log_density / self.frozen.size).clamp(max=MOST_LOG_DENSITY).exp()

    def update(self, batch: Batch, clock: Clock) -> Update:
        if self.updates == 0:  # the agent's first steps are random ones
            low, high = torch.cat([self.shown, batch["obs"]]).aminmax(dim=0)
            self.centre.copy_((high + low) / 2)
            self.half.copy_(((high - low) / 2).clamp(min=SMALLEST_SPAN))
        state, later = self.scaled(batch["obs"]), self.blurred(self.scaled(batch["next_obs"]))
        context = torch.cat([state, batch["action"]], -1)
        soon_loss = -self.soon.log_density(later - state, context).mean() / self.soon.size
        visit_loss = -self.visited.log_density(later).mean() / self.soon.size
        self.optimiser.minimise(soon_loss + visit_loss)
        self.updates += 1
        if self.updates % self.settings.freeze_every == 0:
            self._freeze()
        return Update({"loss": soon_loss, "visit_loss": visit_loss, "weight": self.weights})

    @torch.no_grad()
    def _freeze(self) -> None:
        follow(self.frozen, self.soon, 1.0)
        log_density = self.visited.log_density(self.scaled(self.shown)) / self.soon.size
        relative = len(log_density) * log_density.softmax(0)  # d over its mean
        self.weights.copy_(relative.reciprocal().clamp(max=self.settings.max_weight))


class VDILearner(Learner):
    saved = ("actor", "critics", "targets", "actor_optimiser", "critic_optimiser", "updates")

    def __init__(
        self, settings: VDI, actor: DeterministicActor, density: StateDensity, device: Device
    ) -> None:
        self.settings, self.actor, self.density = settings, actor, density
        sizes = [2 * actor.spec.obs.size + actor.spec.action.size, *settings.hidden, 1]
        self.critics = device.place(Critics(sizes, settings.critics, **settings.mlp_options()))
        self.target_actor, self.target_critics = target_of(actor.mlp), target_of(self.critics)
        self.targets = [self.target_actor, self.target_critics]
        self.actor_optimiser = settings.optimise(actor.parameters())
        self.critic_optimiser = settings.optimise(self.critics.parameters(), settings.critic_lr)
        self.updates = 0

    def update(self, batch: Batch, clock: Clock) -> Update:
        s, density, count = self.settings, self.density, len(batch["obs"])
        self.updates += 1
        x, next_x = self.actor.inputs.of_transitions(batch, self.updates)
        state, next_state = density.scaled(batch["obs"]), density.scaled(batch["next_obs"])

        with torch.no_grad():
            wanted = density.scaled(density.shown[torch.randint(len(density.shown), (count,))])
            next_action = self.target_actor.forward(next_x).tanh()
            next_value = self.target_critics.q(_aimed(next_state, wanted), next_action).amin(0)
            later = batch["discount"] * next_value
            soon = density.of_reaching(wanted, state, batch["action"])
            target = torch.maximum(later, soon.lerp(later, s.smoothing)) * (batch["discount"] > 0)
        q = self.critics.q(_aimed(state, wanted), batch["action"])
        loss = (batch.get("weight", 1.0) * huber(q - target, 1.0)).mean(-1).sum()
        self.critic_optimiser.minimise(loss, clock.progress)
        metrics = {"critic_loss": loss, "q": q, "density": soon}

        if self.updates > s.burn_in and self.updates % s.actor_every == 0:
            wanted = density.scaled(density.shown[density.weights.multinomial(count, True)])
            action = self.actor.best(x)
            loss = -self.critics.q(_aimed(state, wanted), action, member=0, frozen=True).mean()
            metrics["actor_loss"] = loss = loss + s.action_penalty * action.square().mean()
            self.actor_optimiser.minimise(loss, clock.progress)

        if self.updates % s.target_every == 0:
            follow(self.target_actor, self.actor.mlp, s.tau)
            follow(self.target_critics, self.critics, s.tau)
        return Update(metrics, write_back={"priority": (q.detach() - target).abs().mean(0)})


def _aimed(state: Tensor, wanted: Tensor) -> Tensor:
    return torch.cat([state, wanted - state], -1)
