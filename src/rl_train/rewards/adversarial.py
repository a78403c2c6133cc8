"""The discriminator of GAIL (Ho and Ermon 2016) and GAIfO (Torabi et al. 2018)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_train.core.protocols import Array, Batch, Columns, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.core.spec import Spec
from rl_train.demos.rows import Demonstrations
from rl_train.nets.device import Device
from rl_train.nets.inputs import Inputs
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.scaling import Normaliser
from rl_train.ops.actions import action_code
from rl_train.rewards.adversarial_settings import Adversarial

# From the logit f of D, the chance that a step is the expert's.
REWARDS: dict[str, Callable[[Tensor], Tensor]] = {
    "airl": lambda f: f,  # log D - log(1 - D)
    "gail": functional.logsigmoid,  # log D
    "gaifo": functional.softplus,  # -log(1 - D)
}
CLIP, SMALLEST_SPREAD = 10.0, 1e-3


class Discriminator(Learner):
    saved = ("networks", "optimiser", "rng")

    def __init__(
        self,
        settings: Adversarial,
        spec: Spec,
        ignored: Sequence[int],
        demos: Demonstrations,
        device: Device,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.actions, self.demos, self.rng = settings, spec.action, demos, rng
        self.inputs, self.where = Inputs(spec.obs, ignored=ignored, goal_offset=True), device.where
        beside = {"action": spec.action.code_size, "next_obs": self.inputs.size, "obs": 0}
        size = self.inputs.size + beside[settings.sees]
        self.scale = Normaliser(size, CLIP, SMALLEST_SPREAD)
        self.mlp = Mlp([size, *settings.hidden, 1], activation="tanh")
        self.networks = nn.ModuleList([self.inputs, self.scale, self.mlp]).to(device.where)
        self.optimiser = Optimiser(self.mlp.parameters(), settings.lr)

    def update(self, batch: Batch, clock: Clock) -> Update:
        s = self.settings
        shown = self._tensors(
            self.demos.take(self.rng.integers(len(self.demos), size=s.batch_size))
        )
        both = torch.stack([self._told(shown), self._told(batch)[0]])
        self.scale.observe(both)
        both = self.scale.forward(both)
        expert, agent = self.mlp.forward(both)
        loss = functional.softplus(-expert).mean() + functional.softplus(agent).mean()
        metrics = {"loss": loss, "accuracy": torch.cat([expert > 0, agent < 0]).float()}
        if s.gradient_penalty:
            between = both[0].lerp(both[1], torch.rand_like(expert)).requires_grad_()
            (slope,) = torch.autograd.grad(
                self.mlp.plain(between).sum(), between, create_graph=True
            )
            metrics["gradient_penalty"] = penalty = slope.square().sum(-1).mean()
            loss = loss + s.gradient_penalty * penalty
        self.optimiser.minimise(loss)
        return Update(metrics)

    @torch.no_grad()
    def reward(self, steps: Columns) -> Array:
        logit = self.mlp.forward(self.scale.forward(self._told(self._tensors(steps)))).squeeze(-1)
        return REWARDS[self.settings.form](logit).cpu().numpy()

    def replace_reward(self, batch: Columns) -> Columns:
        return {**batch, "reward": self.reward(batch)}

    def caption(self, obs: Array, action: Array, next_obs: Array) -> str:
        step = {"obs": obs[None], "action": action[None], "next_obs": next_obs[None]}
        return f"discriminator's reward {self.reward(step)[0]:z.2f}"

    def _tensors(self, steps: Columns) -> Batch:
        return {k: torch.from_numpy(steps[k]).to(self.where) for k in {"obs", self.settings.sees}}

    def _told(self, steps: Batch) -> Tensor:
        x = self.inputs.forward(steps["obs"])
        if self.settings.sees == "action":
            return torch.cat([x, action_code(steps["action"], self.actions)], -1)
        if self.settings.sees == "next_obs":  # as a change, which the normaliser then magnifies
            return torch.cat([x, self.inputs.forward(steps["next_obs"]) - x], -1)
        return x
