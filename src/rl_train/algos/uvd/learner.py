"""Universal value density estimation (Schroecker and Isbell 2020). It never reads a reward."""

import math
from collections.abc import Hashable
from typing import Any

import torch
from torch import Tensor

from rl_train.algos.common.actor_options import add_actor_options
from rl_train.algos.common.networks import make_policy
from rl_train.algos.common.off_policy import train_from_replay
from rl_train.algos.common.q_actor_critic import make_q_critics
from rl_train.algos.td3.learner import TD3Learner
from rl_train.algos.uvd.config import UVDConfig
from rl_train.algos.value_density.density import DensityLearner, train_density
from rl_train.core.errors import InputError
from rl_train.core.protocols import Batch, Update
from rl_train.core.schedule import Clock
from rl_train.core.spec import Spec
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.device import Device
from rl_train.nets.flows import Flow
from rl_train.nets.inputs import Inputs, inputs_of
from rl_train.nets.protocols import Actor, Critic
from rl_train.replay.build import side_loaders
from rl_train.replay.held_out import is_held_out
from rl_train.wiring.wiring import Wiring

HELD_OUT_ONE_IN = 10
MAX_LOG_DENSITY = 5.0


class GoalDensity(DensityLearner):
    """F(goal | s, g, a), over the goal's offset from the present achieved goal."""

    cuda_graphs = False

    def __init__(
        self, config: UVDConfig, inputs: Inputs, spec: Spec, unit: float, device: Device
    ) -> None:
        d, obs = config.density, spec.obs
        self.inputs, self.obs, self.unit = inputs, obs, unit
        size = len(range(obs.size)[obs.desired][: config.goal_dimensions])
        self.flow = Flow(size, inputs.size + spec.action.size, d.couplings, d.hidden)
        super().__init__(d, self.flow.to(device.where))

    def log_density(self, goal: Tensor, obs: Tensor, action: Tensor, blur: bool = False) -> Tensor:
        offset = (goal - obs[:, self.obs.achieved])[:, : self.flow.size] / self.unit
        context = torch.cat([self.inputs.forward(obs), action], -1)
        return self.flow.log_density(self.blurred(offset) if blur else offset, context)

    def prepare(self) -> Hashable:
        return ()

    def observe_batch(self, batch: Batch) -> None:
        self.inputs.observe(batch["obs"])

    def update(self, batch: Batch, clock: Clock) -> Update:
        reached = batch["next_obs"][:, self.obs.achieved]
        nll = -self.log_density(reached, batch["obs"], batch["action"], blur=True)
        held = is_held_out(batch["row"], HELD_OUT_ONE_IN)
        loss, held_loss = ((nll * m).sum() / m.sum().clamp(min=1) for m in (~held, held))
        self.optimiser.minimise(loss)
        return Update({"loss": loss, "held_out_loss": held_loss})


class UVDLearner(TD3Learner):
    cuda_graphs = False
    config: UVDConfig

    def __init__(
        self, config: UVDConfig, actor: Actor, critics: Critic, density: GoalDensity
    ) -> None:
        super().__init__(config, actor, critics)
        self.density, self.clipped.low, self.clipped.high = density, 0.0, math.inf
        self.diagnostics: dict[str, Tensor] = {}  # from `td_target` to `update`

    @classmethod
    def build(cls, config: Any, run: Wiring) -> None:
        env = run.task.spare.env
        if config.goal_scale is None and not env.has_wrapper_attr("distance_threshold"):
            raise InputError(
                f"algo=uvd needs algo.goal_scale, about the radius of success: "
                f"env={run.task.settings.name} has no distance_threshold."
            )
        unit = config.goal_scale or float(env.get_wrapper_attr("distance_threshold"))
        actor = make_policy(DeterministicActor, config, config.actor, run)
        critics = make_q_critics(config, run, actor)
        density = GoalDensity(config, inputs_of(critics, actor), run.spec, unit, run.device)
        learner = cls(config, actor, critics, density)
        learner.clock = run.clock
        add_actor_options(learner, config, run)
        train_from_replay(config, run, actor, learner)
        side_loaders(run).mirrored.append(train_density(config, run, density, config.gamma))

    def update(self, batch: Batch, clock: Clock) -> Update:
        batch = self._with_other_goals(batch)
        update = super().update(batch, clock)
        update.metrics.update(self.diagnostics)
        self.diagnostics.clear()
        return update

    def td_target(self, batch: Batch, next_value: Tensor) -> Tensor:
        later = batch["discount"] * next_value
        if self.config.backup == "sum":
            soon = self._density_at_goal(batch["obs"], batch["action"])
            target = (1 - self.config.gamma) * soon + later
        else:
            # From the next state: before the step, it would also reward the unlucky outcomes.
            goes_on, next_x = batch["discount"][:, None] > 0, self.actor.inputs(batch["next_obs"])
            next_action = self.actor.to_action(self.target_actor.forward(next_x))
            obs = batch["next_obs"].where(goes_on, batch["obs"])
            action = next_action.where(goes_on, batch["action"])
            soon = self._density_at_goal(obs, action)
            target = torch.maximum(soon, later)  # both bound the value from below
        self.diagnostics.update(density=soon, density_above_bootstrap=(soon > later).float())
        return target

    @torch.no_grad()
    def _density_at_goal(self, obs: Tensor, action: Tensor) -> Tensor:
        log_density = self.density.log_density(obs[:, self.density.obs.desired], obs, action)
        return self.config.density_weight * log_density.clamp(max=MAX_LOG_DENSITY).exp()

    def _with_other_goals(self, batch: Batch) -> Batch:
        c, density = self.config, self.density
        obs, next_obs = batch["obs"].clone(), batch["next_obs"].clone()
        goal, size = obs[:, density.obs.desired], density.flow.size
        nearby = obs[:, density.obs.achieved].clone()
        nearby[:, :size] += c.nearby_spread * density.unit * torch.randn_like(nearby[:, :size])
        draw = torch.rand_like(goal[:, :1])
        other = nearby.where(draw < c.nearby_goals, goal.roll(1, 0))
        goal = other.where(draw < c.nearby_goals + c.swapped_goals, goal)
        obs[:, density.obs.desired] = next_obs[:, density.obs.desired] = goal
        return {**batch, "obs": obs, "next_obs": next_obs}
