"""Short model rollouts as training data: MBPO (Janner et al. 2019) and UMPO (Zhu et al. 2021)."""

import numpy as np
import torch

from rl_train.core.protocols import Batch, Columns, Learner, Update
from rl_train.core.schedule import Clock
from rl_train.data.feed import NOT_STORED
from rl_train.models.settings import ModelRollouts
from rl_train.models.simulator import Simulator


class Imagination(Learner):
    """As a job, it rolls from real states into a ring. As a transform, it fills up batches."""

    saved = ("rng", "ring", "written")

    def __init__(
        self,
        settings: ModelRollouts,
        simulator: Simulator,
        real_rows: int,
        imagined_rows: int,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.simulator, self.rng = settings, simulator, rng
        self.real_rows, self.imagined_rows = real_rows, imagined_rows  # of a batch
        self.ring: Columns = {}
        self.written = 0

    @torch.no_grad()
    def update(self, batch: Batch, clock: Clock) -> Update:
        control, obs = self.simulator.control, batch["obs"][0]
        rewards = []
        for _ in range(self.settings.length if self.simulator.ensemble.is_fitted else 0):
            action = control.explore(obs, self.rng)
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
        return Update({"reward": torch.cat(rewards) if rewards else None})

    def __call__(self, real: Columns) -> Columns:
        batches = len(real["row"]) // self.real_rows
        shape = (batches, self.imagined_rows)
        if self.written:
            rows = self.rng.integers(min(self.written, self.settings.capacity), size=shape)
            added = {name: column[rows] for name, column in self.ring.items()}
            added.update(row=np.full(shape, NOT_STORED), weight=np.ones(shape, np.float32))
        else:
            rows = self.rng.integers(len(real["row"]), size=shape)
            added = {name: column[rows] for name, column in real.items()}
        mixed = {}
        for name in (name for name in real if name in added):
            grouped = real[name].reshape(batches, self.real_rows, *real[name].shape[1:])
            mixed[name] = np.concatenate([grouped, added[name]], 1).reshape(-1, *grouped.shape[2:])
        return mixed

    def _keep(self, **step: torch.Tensor) -> None:
        capacity = self.settings.capacity
        places = (self.written + np.arange(len(step["obs"]))) % capacity
        for name, values in step.items():
            if name not in self.ring:
                self.ring[name] = np.zeros((capacity, *values.shape[1:]), np.float32)
            self.ring[name][places] = values.cpu().numpy()
        self.written += len(places)
