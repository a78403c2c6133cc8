"""Value density imitation (Schroecker and Isbell 2020): visit the demonstrations' states."""

import torch
from torch import Tensor, nn

from rl_train.algos.common.networks import (
    hidden_widths,
    make_optimiser,
    make_policy,
    network_options,
)
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.common.output_penalty import action_and_penalty
from rl_train.algos.value_density.density import DensityLearner, train_density
from rl_train.algos.vdi.config import VDIConfig
from rl_train.core.errors import InputError
from rl_train.core.protocols import Batch, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.demos.build import open_demos
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.critics import make_critics
from rl_train.nets.device import Device
from rl_train.nets.flows import Flow
from rl_train.nets.protocols import Critic
from rl_train.nets.targets import make_target, polyak_update
from rl_train.ops.value_losses import huber
from rl_train.wiring.wiring import Wiring

MIN_SPAN = 1e-3
MAX_LOG_DENSITY = 5.0


class StateDensity(DensityLearner):
    """F(later - s | s, a) and d(later), over states scaled to [-1, 1]."""

    saved = ("frozen", "centre", "half", "weights", "updates")

    def __init__(
        self, config: VDIConfig, actor: DeterministicActor, demo_states: Tensor, device: Device
    ) -> None:
        d, size = config.density, actor.spec.obs.size
        self.config, self.demo_states = config, demo_states
        self.soon = Flow(size, size + actor.spec.action.size, d.couplings, d.hidden)
        self.visited = Flow(size, 0, d.couplings, d.hidden)
        super().__init__(d, nn.ModuleList([self.soon, self.visited]).to(device.where))
        self.frozen = make_target(self.soon)
        self.centre, self.half = demo_states.new_zeros(size), demo_states.new_ones(size)
        self.weights = demo_states.new_ones(len(demo_states))
        self.updates = 0

    def scaled(self, obs: Tensor) -> Tensor:
        return (obs - self.centre) / self.half

    def of_reaching(self, wanted: Tensor, state: Tensor, action: Tensor) -> Tensor:
        """By the frozen flow, from scaled states, as a density for each dimension."""
        log_density = self.frozen.log_density(wanted - state, torch.cat([state, action], -1))
        return (log_density / self.frozen.size).clamp(max=MAX_LOG_DENSITY).exp()

    def update(self, batch: Batch, clock: Clock) -> Update:
        if self.updates == 0:  # the agent's first steps are random ones
            low, high = torch.cat([self.demo_states, batch["obs"]]).aminmax(dim=0)
            self.centre.copy_((high + low) / 2)
            self.half.copy_(((high - low) / 2).clamp(min=MIN_SPAN))
        state, later = self.scaled(batch["obs"]), self.blurred(self.scaled(batch["next_obs"]))
        context = torch.cat([state, batch["action"]], -1)
        soon_loss = -self.soon.log_density(later - state, context).mean() / self.soon.size
        visit_loss = -self.visited.log_density(later).mean() / self.soon.size
        self.optimiser.minimise(soon_loss + visit_loss)
        self.updates += 1
        if self.updates % self.config.freeze_every == 0:
            self._freeze()
        return Update({"loss": soon_loss, "visit_loss": visit_loss, "weight": self.weights})

    @torch.no_grad()
    def _freeze(self) -> None:
        polyak_update(self.frozen, self.soon, 1.0)
        log_density = self.visited.log_density(self.scaled(self.demo_states)) / self.soon.size
        relative = len(log_density) * log_density.softmax(0)  # d over its mean
        self.weights.copy_(relative.reciprocal().clamp(max=self.config.max_weight))


class VDILearner(Learner):
    saved = ("actor", "critics", "targets", "actor_optimiser", "critic_optimiser", "updates")

    def __init__(
        self, config: VDIConfig, actor: DeterministicActor, critics: Critic, density: StateDensity
    ) -> None:
        self.config, self.actor, self.density = config, actor, density
        self.critics = critics
        self.target_actor, self.target_critics = (
            make_target(actor.network),
            make_target(self.critics),
        )
        self.targets = [self.target_actor, self.target_critics]
        self.actor_optimiser = make_optimiser(config, actor.parameters())
        self.critic_optimiser = make_optimiser(config, self.critics.parameters(), config.critic_lr)
        self.updates = 0

    @classmethod
    def build(cls, config: VDIConfig, run: Wiring) -> None:
        if isinstance(config.critic.keys, list):
            raise InputError("algo=vdi matches whole observations, so its critic reads every key.")
        actor = make_policy(DeterministicActor, config, config.actor, run)
        demos = open_demos(config.demos, run, set())
        density = StateDensity(config, actor, actor.tensor(demos.columns["obs"]), run.device)
        sizes = [
            2 * run.spec.obs.size + run.spec.action.size,
            *hidden_widths(config, config.critic),
        ]
        options = network_options(config, config.critic)
        critics = run.device.place(make_critics([*sizes, 1], config.critics, **options))
        train_from_replay(config, run, actor, cls(config, actor, critics, density))
        # The loss is a mean over dimensions, so the discount counts once for each.
        train_density(config, run, density, config.gamma**run.spec.obs.size)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c, density, count = self.config, self.density, len(batch["obs"])
        self.updates += 1
        self.actor.inputs.observe_transitions(batch, self.updates)
        x, next_x = self.actor.inputs.of_transitions(batch)
        state, next_state = density.scaled(batch["obs"]), density.scaled(batch["next_obs"])

        with torch.no_grad():
            wanted = density.scaled(
                density.demo_states[torch.randint(len(density.demo_states), (count,))]
            )
            next_action = self.actor.to_action(self.target_actor.forward(next_x))
            next_value = self.target_critics.q(_aimed(next_state, wanted), next_action).amin(0)
            later = batch["discount"] * next_value
            soon = density.of_reaching(wanted, state, batch["action"])
            target = torch.maximum(later, soon.lerp(later, c.smoothing)) * (batch["discount"] > 0)
        q = self.critics.q(_aimed(state, wanted), batch["action"])
        loss = (batch.get("weight", 1.0) * huber(q - target, 1.0)).mean(-1).sum()
        self.critic_optimiser.minimise(loss, clock.progress)
        metrics = {"critic_loss": loss, "q": q, "density": soon}

        if self.updates > c.critic_warmup and self.updates % c.policy_delay == 0:
            wanted = density.scaled(density.demo_states[density.weights.multinomial(count, True)])
            action, penalty = action_and_penalty(self.actor, x, c.output_penalty)
            loss = -self.critics.q(_aimed(state, wanted), action, member=0, frozen=True).mean()
            loss = loss + penalty + c.action_penalty * action.square().mean()
            metrics["actor_loss"] = loss
            self.actor_optimiser.minimise(loss, clock.progress)

        if self.updates % c.target_every == 0:
            polyak_update(self.target_actor, self.actor.network, c.tau)
            polyak_update(self.target_critics, self.critics, c.tau)
        return Update(metrics, write_back={"priority": (q.detach() - target).abs().mean(0)})

    def reset_targets(self) -> None:
        polyak_update(self.target_actor, self.actor.network, 1.0)
        polyak_update(self.target_critics, self.critics, 1.0)


def _aimed(state: Tensor, wanted: Tensor) -> Tensor:
    return torch.cat([state, wanted - state], -1)
