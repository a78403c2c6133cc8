"""What the learned intrinsic rewards share: scaling, features, and their place in a batch."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.core.protocols import Array, Batch, Columns, InsertResult, Learner, Update
from rl_train.core.schedule import Clock, PerStep, decayed
from rl_train.nets.device import Device
from rl_train.nets.inputs import Inputs
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.scaling import RewardScaler
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.build import side_loader
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.rewards.bonus_config import CuriosityConfig
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring

BONUS_DISCOUNT, MAX_BONUS = 0.99, 10.0
INPUT_CLIP, MIN_STD = 5.0, 1e-3
CHANNELS = 16
STEP = ("obs", "action", "next_obs")


class Curiosity(Learner):
    """Subclasses write `networks`, `bonus` and `losses`."""

    saved: ClassVar[Sequence[str]] = ("modules", "optimiser", "scaler", "fresh_bonus")

    def __init__(
        self, config: CuriosityConfig, buffer: ReplayBuffer, clock: Clock, device: Device
    ) -> None:
        self.config, self.buffer, self.clock, self.where = config, buffer, clock, device.where
        self.actions = buffer.spec.action
        self.modules = nn.ModuleList(self.networks()).to(device.where)
        self.optimiser = Optimiser(self.modules.parameters(), config.lr)
        self.scaler = RewardScaler(BONUS_DISCOUNT)
        self.fresh_bonus = 0.0  # the mean over the newest round, before scaling

    @classmethod
    def build(cls, config: CuriosityConfig, run: Wiring) -> None:
        curiosity = cls(config, run.require(ReplayBuffer), run.clock, run.device)
        loader = side_loader(run, "bonus", config.batch_size)
        # After the main learner, so that a rollout is rewarded before it has become familiar.
        run.trainers["bonus"] = Trainer(curiosity, loader, PerStep(config.updates_per_step))
        run.hooks.on_insert.append(curiosity.observe)
        run.require(BatchLoader).add(Stage.BONUS, curiosity.add_bonus)

    def networks(self) -> list[nn.Module]:
        raise NotImplementedError

    def bonus(self, step: Batch) -> Tensor:
        raise NotImplementedError

    def losses(self, step: Batch) -> dict[str, Tensor]:
        """By name, already weighted."""
        raise NotImplementedError

    def new_features(self) -> Inputs:
        """A goal is no part of what is novel, and relabelling would change it."""
        c, obs = self.config, self.buffer.spec.obs
        encoder = {"latent": c.features, "channels": CHANNELS, "peak": c.peak}
        ignored = range(obs.size)[obs.desired]
        inputs = Inputs(obs, True, INPUT_CLIP, MIN_STD, ignored, encoder=encoder)
        if inputs.normaliser is not None:  # an entry's first change is as novel as anything
            inputs.normaliser.ignores_constants = False
        return inputs

    def observe(self, inserted: InsertResult) -> None:
        new = self.buffer.gather(inserted.rows)
        for module in self.modules:
            if isinstance(module, Inputs):
                module.observe(torch.from_numpy(new["next_obs"]).to(self.where))
        bonus = self.of(new)
        self.scaler(bonus, np.ones(bonus.shape, bool))  # novelty does not end with an episode
        self.fresh_bonus = float(bonus.mean())

    def add_bonus(self, batch: Columns) -> Columns:
        c = self.config
        scaled = (self.of(batch) * float(self.scaler.statistics.scale)).clip(max=MAX_BONUS)
        weight = c.weight * decayed(c.schedule, self.clock.progress)
        return {**batch, "reward": batch["reward"] + weight * scaled}

    @torch.no_grad()
    def of(self, batch: Columns) -> Array:
        step = {name: torch.from_numpy(batch[name]).to(self.where) for name in STEP}
        return self.bonus(step).cpu().numpy()

    def update(self, batch: Batch, clock: Clock) -> Update:
        losses = self.losses({name: batch[name][0] for name in STEP})
        self.optimiser.minimise(torch.stack(list(losses.values())).sum())
        return Update({**losses, "fresh_bonus": self.fresh_bonus})
