"""Universal value density estimation (Schroecker and Isbell 2020). It never reads a reward."""

import math
from collections.abc import Hashable

import torch
from torch import Tensor

from rl_train.algos.density import DensityLearner
from rl_train.algos.density_settings import UVD
from rl_train.algos.td3 import TD3Learner
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.data.held_out import is_held_out
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.device import Device
from rl_train.nets.flows import Flow

HELD_OUT_ONE_IN = 10
MOST_LOG_DENSITY = 5.0


class GoalDensity(DensityLearner):
    """F(goal | s, g, a), over the goal's offset from the present achieved goal."""

    def __init__(
        self, settings: UVD, actor: DeterministicActor, unit: float, device: Device
    ) -> None:
        d, obs = settings.density, actor.spec.obs
        self.inputs, self.obs, self.unit = actor.inputs, obs, unit
        size = len(range(obs.size)[obs.desired][: settings.goal_dimensions])
        self.flow = Flow(size, actor.inputs.size + actor.spec.action.size, d.couplings, d.hidden)
        super().__init__(d, self.flow.to(device.where))

    def log_density(self, goal: Tensor, obs: Tensor, action: Tensor, blur: bool = False) -> Tensor:
        offset = (goal - obs[:, self.obs.achieved])[:, : self.flow.size] / self.unit
        context = torch.cat([self.inputs.forward(obs), action], -1)
        return self.flow.log_density(self.blurred(offset) if blur else offset, context)

    def update(self, batch: Batch, clock: Clock) -> Update:
        self.inputs.observe(batch["obs"])
        reached = batch["next_obs"][:, self.obs.achieved]
        surprise = -self.log_density(reached, batch["obs"], batch["action"], blur=True)
        held = is_held_out(batch["row"], HELD_OUT_ONE_IN)
        loss, held_loss = ((surprise * m).sum() / m.sum().clamp(min=1) for m in (~held, held))
        self.optimiser.minimise(loss)
        return Update({"loss": loss, "held_out_loss": held_loss})


class UVDLearner(TD3Learner):
    settings: UVD

    def __init__(
        self, settings: UVD, actor: DeterministicActor, density: GoalDensity, device: Device
    ) -> None:
        super().__init__(settings, actor, device, (0.0, math.inf))
        self.density = density

    def prepare(self) -> Hashable:
        super().prepare()
        return None  # untried as a CUDA graph

    def update(self, batch: Batch, clock: Clock) -> Update:
        batch = self._with_other_goals(batch)
        update = super().update(batch, clock)
        update.metrics.update(self.diagnostics)
        return update

    def target(self, batch: Batch, next_value: Tensor) -> Tensor:
        later = batch["discount"] * next_value
        if self.settings.backup == "sum":
            soon = self._density_at_goal(batch["obs"], batch["action"])
            target = (1 - self.settings.gamma) * soon + later
        else:
            # From the next state: before the step, it would also pay for the unlucky outcomes.
            goes_on = batch["discount"][:, None] > 0
            obs, action = (batch[f"next_{k}"].where(goes_on, batch[k]) for k in ("obs", "action"))
            soon = self._density_at_goal(obs, action)
            target = torch.maximum(soon, later)  # both bound the value from below
        self.diagnostics = {"density": soon, "density_above_bootstrap": (soon > later).float()}
        return target

    @torch.no_grad()
    def _density_at_goal(self, obs: Tensor, action: Tensor) -> Tensor:
        log_density = self.density.log_density(obs[:, self.density.obs.desired], obs, action)
        return self.settings.density_weight * log_density.clamp(max=MOST_LOG_DENSITY).exp()

    def _with_other_goals(self, batch: Batch) -> Batch:
        s, density = self.settings, self.density
        obs, next_obs = batch["obs"].clone(), batch["next_obs"].clone()
        goal, size = obs[:, density.obs.desired], density.flow.size
        nearby = obs[:, density.obs.achieved].clone()
        nearby[:, :size] += s.nearby_spread * density.unit * torch.randn_like(nearby[:, :size])
        toss = torch.rand_like(goal[:, :1])
        other = nearby.where(toss < s.nearby_goals, goal.roll(1, 0))
        goal = other.where(toss < s.nearby_goals + s.swapped_goals, goal)
        obs[:, density.obs.desired] = next_obs[:, density.obs.desired] = goal
        return {**batch, "obs": obs, "next_obs": next_obs}
