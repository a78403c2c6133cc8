"""The discriminator of GAIL (Ho and Ermon 2016) and GAIfO (Torabi et al. 2018)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rl_train.core.protocols import Array, Batch, Columns, Learner, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.core.spec import Spec
from rl_train.demos.build import open_demos
from rl_train.demos.dataset import Demonstrations
from rl_train.demos.trial import terminates_by_chance
from rl_train.envs.task import Task
from rl_train.nets.device import Device
from rl_train.nets.inputs import Inputs
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.scaling import Normaliser
from rl_train.ops.actions import action_code
from rl_train.replay.build import side_loader
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.rewards.adversarial_config import AdversarialConfig
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring

# From the logit f of D, the probability that a transition is the expert's.
REWARDS: dict[str, Callable[[Tensor], Tensor]] = {
    "airl": lambda f: f,  # log D - log(1 - D)
    "gail": functional.logsigmoid,  # log D
    "gaifo": functional.softplus,  # -log(1 - D)
}
CLIP, MIN_STD = 10.0, 1e-3


def build(config: AdversarialConfig, run: Wiring) -> None:
    demos, ignored = open_demos(config.demos, run, {config.sees}), run.task.ignored_inputs()
    if config.form == "auto":
        config = config.model_copy(update={"form": _suitable_form(config, run.task, demos)})
        run.hooks.notes.append(f"reward.form={config.form}")
    discriminator = Discriminator(config, run.spec, ignored, demos, run.device, run.rng("reward"))
    loader = side_loader(run, "reward", config.batch_size)
    schedule = PerStep(config.updates_per_step)
    run.train_before_main("reward", Trainer(discriminator, loader, schedule))
    run.require(BatchLoader).add(Stage.REPLACE_REWARD, discriminator.replace_reward)
    run.hooks.captions.append(discriminator.caption)


def _suitable_form(config: AdversarialConfig, task: Task, demos: Demonstrations) -> str:
    """A positive reward prolongs episodes, and `airl`, negative at first, ends them early."""
    if (steps := demos.episode_steps) is not None:
        lasts = task.horizon is not None and steps >= task.horizon
        can_fall = terminates_by_chance(task, steps)
        if lasts and can_fall:
            return "gaifo"
        if not (lasts or can_fall):  # the expert ends its episodes on purpose
            return "airl"
    return "gaifo" if config.sees == "next_obs" else "airl"


class Discriminator(Learner):
    saved = ("networks", "optimiser", "rng")

    def __init__(
        self,
        config: AdversarialConfig,
        spec: Spec,
        ignored: Sequence[int],
        demos: Demonstrations,
        device: Device,
        rng: np.random.Generator,
    ) -> None:
        self.config, self.actions, self.demos, self.rng = config, spec.action, demos, rng
        self.inputs, self.where = Inputs(spec.obs, ignored=ignored, goal_offset=True), device.where
        beside = {"action": spec.action.code_size, "next_obs": self.inputs.size, "obs": 0}
        size = self.inputs.size + beside[config.sees]
        self.scale = Normaliser(size, CLIP, MIN_STD)
        self.mlp = Mlp([size, *config.hidden, 1], activation="tanh")
        self.networks = nn.ModuleList([self.inputs, self.scale, self.mlp]).to(device.where)
        self.optimiser = Optimiser(self.mlp.parameters(), config.lr)

    def update(self, batch: Batch, clock: Clock) -> Update:
        c = self.config
        demos = self._tensors(
            self.demos.take(self.rng.integers(len(self.demos), size=c.batch_size))
        )
        both = torch.stack([self._inputs(demos), self._inputs(batch)[0]])
        self.scale.observe(both)
        both = self.scale.forward(both)
        expert, agent = self.mlp.forward(both)
        loss = functional.softplus(-expert).mean() + functional.softplus(agent).mean()
        metrics = {"loss": loss, "accuracy": torch.cat([expert > 0, agent < 0]).float()}
        if c.gradient_penalty:
            between = both[0].lerp(both[1], torch.rand_like(expert)).requires_grad_()
            (slope,) = torch.autograd.grad(
                self.mlp.plain(between).sum(), between, create_graph=True
            )
            metrics["gradient_penalty"] = penalty = slope.square().sum(-1).mean()
            loss = loss + c.gradient_penalty * penalty
        self.optimiser.minimise(loss)
        return Update(metrics)

    @torch.no_grad()
    def reward(self, steps: Columns) -> Array:
        logit = self.mlp.forward(self.scale.forward(self._inputs(self._tensors(steps)))).squeeze(-1)
        return REWARDS[self.config.form](logit).cpu().numpy()

    def replace_reward(self, batch: Columns) -> Columns:
        return {**batch, "reward": self.reward(batch)}

    def caption(self, obs: Array, action: Array, next_obs: Array) -> str:
        step = {"obs": obs[None], "action": action[None], "next_obs": next_obs[None]}
        return f"discriminator's reward {self.reward(step)[0]:z.2f}"

    def _tensors(self, steps: Columns) -> Batch:
        return {k: torch.from_numpy(steps[k]).to(self.where) for k in {"obs", self.config.sees}}

    def _inputs(self, steps: Batch) -> Tensor:
        x = self.inputs.forward(steps["obs"])
        if self.config.sees == "action":
            return torch.cat([x, action_code(steps["action"], self.actions)], -1)
        if self.config.sees == "next_obs":  # as a change, which the normaliser then magnifies
            return torch.cat([x, self.inputs.forward(steps["next_obs"]) - x], -1)
        return x
