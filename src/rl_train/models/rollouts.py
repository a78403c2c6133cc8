"""Short model rollouts as training data: MBPO (Janner et al. 2019) and UMPO (Zhu et al. 2021)."""

import numpy as np
import torch

from rl_train.core.protocols import Batch, Columns, Learner, Transform, Update
from rl_train.core.schedule import Clock, PerStep
from rl_train.models.config import RolloutsConfig
from rl_train.models.simulator import Simulator, require_rewards_without_info
from rl_train.replay.build import main_replay_loader, side_loader, side_loaders
from rl_train.replay.loader import NOT_STORED, BatchLoader, Stage
from rl_train.wiring.trainer import Trainer
from rl_train.wiring.wiring import Wiring


def build(config: RolloutsConfig, run: Wiring) -> None:
    require_rewards_without_info(run.task, f"rollouts={config.name}")
    loader, simulator = main_replay_loader(run), run.require(Simulator)
    real = max(round(config.real_share * loader.batch_size), 1)
    imagined = BatchLoader(loader.buffer, loader.device)  # for its transforms alone
    side_loaders(run).mirrored.append(imagined)
    sizes = real, loader.batch_size - real
    rollouts = ModelRollouts(config, simulator, *sizes, run.rng("rollouts"), imagined.transformed)
    loader.batch_size = real
    loader.add(Stage.MIX, rollouts)

    starts = side_loader(run, "rollouts", config.starts_at_once)
    side_loaders(run).relabelled.append(starts)
    ratio = config.starts_per_step / config.starts_at_once
    schedule = PerStep(ratio, simulator.control.noise.random_steps)
    run.train_before_main("rollouts", Trainer(rollouts, starts, schedule))


class ModelRollouts(Learner):
    """As a learner, it rolls out from real states. As a transform, it adds those to batches."""

    saved = ("rng", "ring", "written")

    def __init__(
        self,
        config: RolloutsConfig,
        simulator: Simulator,
        real_size: int,
        model_size: int,
        rng: np.random.Generator,
        augment: Transform,
    ) -> None:
        self.augment = augment
        self.config, self.simulator, self.rng = config, simulator, rng
        self.real_size, self.model_size = real_size, model_size  # of a batch
        self.ring: Columns = {}
        self.written = 0

    @torch.no_grad()
    def update(self, batch: Batch, clock: Clock) -> Update:
        control, obs = self.simulator.control, batch["obs"][0]
        rewards, explorer = [], self.simulator.explorer(len(obs), self.rng)
        for _ in range(self.config.length if self.simulator.ensemble.is_fitted else 0):
            action = explorer.act(obs)
            after, reward, end_chance = self.simulator.step(obs, action, self.rng)
            goes_on = end_chance < 0.5
            self._keep(
                obs=obs,
                action=action,
                reward=control.reward_scale * reward,
                discount=control.gamma * goes_on,
                next_obs=after,
            )
            rewards.append(reward)
            if not len(obs := after[goes_on]):
                break
            explorer.keep(goes_on.cpu().numpy())
        return Update({"reward": torch.cat(rewards) if rewards else None})

    def __call__(self, real: Columns) -> Columns:
        batches = len(real["row"]) // self.real_size
        shape = (batches, self.model_size)
        if self.written:
            rows = self.rng.integers(min(self.written, self.config.capacity), size=shape)
            added = {name: column[rows] for name, column in self.ring.items()}
            added.update(row=np.full(shape, NOT_STORED), weight=np.ones(shape, np.float32))
            added = self.augment(added)
        else:
            rows = self.rng.integers(len(real["row"]), size=shape)
            added = {name: column[rows] for name, column in real.items()}
        mixed = {}
        for name, column in real.items():
            entry = column.shape[1:]
            modelled = added[name] if name in added else np.zeros((*shape, *entry), column.dtype)
            grouped = column.reshape(batches, self.real_size, *entry)
            mixed[name] = np.concatenate([grouped, modelled], 1).reshape(-1, *entry)
        return mixed

    def _keep(self, **step: torch.Tensor) -> None:
        capacity = self.config.capacity
        places = (self.written + np.arange(len(step["obs"]))) % capacity
        for name, values in step.items():
            if name not in self.ring:
                self.ring[name] = np.zeros((capacity, *values.shape[1:]), np.float32)
            self.ring[name][places] = values.cpu().numpy()
        self.written += len(places)
