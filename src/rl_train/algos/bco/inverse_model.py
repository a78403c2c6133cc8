"""BCO's inverse model (Torabi et al. 2018): the action that leads from one state to the next."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from rl_train.algos.bco.config import BCOConfig
from rl_train.algos.common.networks import make_optimiser
from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Batch, Columns, Learner, Report, Update
from rl_train.core.schedule import Clock
from rl_train.demos.dataset import Demonstrations
from rl_train.nets.device import Device
from rl_train.nets.mlp import Mlp
from rl_train.nets.scaling import Normaliser
from rl_train.nets.stochastic import FORBIDDEN_LOGIT
from rl_train.ops.actions import action_loss
from rl_train.ops.distributions import Categorical
from rl_train.replay.buffer import ReplayBuffer
from rl_train.replay.held_out import is_held_out
from rl_train.storage.checkpoint_file import load_checkpoint
from rl_train.storage.folder import CHECKPOINTS

HELD_OUT_ONE_IN, MAX_VALIDATED = 10, 2000
STEP = ("obs", "action", "next_obs")


class InverseModel(Learner):
    """Learns from all that the run has collected, and from any `earlier` transitions."""

    saved = ("networks", "optimiser")

    def __init__(
        self,
        config: BCOConfig,
        buffer: ReplayBuffer,
        earlier: Demonstrations | None,
        device: Device,
    ) -> None:
        self.config, self.buffer, self.earlier = config, buffer, earlier
        self.actions, self.where, size = buffer.spec.action, device.where, 2 * buffer.spec.obs.size
        self.scale = Normaliser(size, clip=10.0, min_std=1e-4)
        self.mlp = Mlp([size, *config.inverse_hidden, self.actions.code_size])
        self.networks = device.place(nn.ModuleList([self.scale, self.mlp]))
        self.optimiser = make_optimiser(config, self.mlp.parameters())

    def load(self, run_dir: Path) -> None:
        state = load_checkpoint(run_dir / CHECKPOINTS) if run_dir.is_dir() else None
        if state is None or "jobs/inverse" not in state["parts"]:
            raise InputError(f"algo.inverse_model={run_dir} is not the folder of a BCO run.")
        hidden = state["about"]["settings"]["algo.inverse_hidden"]
        if state["about"]["spaces"] != self.buffer.spec.to_json():
            raise InputError(f"algo.inverse_model={run_dir} is of a task with other spaces.")
        if list(hidden) != self.config.inverse_hidden:
            raise InputError(f"algo.inverse_model={run_dir} has algo.inverse_hidden={hidden}.")
        self.networks.load_state_dict(state["parts"]["jobs/inverse"]["learner"]["networks"])

    def draw(self, rng: np.random.Generator) -> Columns:
        places = rng.integers(self._count(), size=self.config.batch_size)
        training = places[~is_held_out(places, HELD_OUT_ONE_IN)]
        return self._steps(training if len(training) else places)

    def update(self, batch: Batch, clock: Clock) -> Update:
        inputs = self._inputs(batch["obs"], batch["next_obs"])
        self.scale.observe(inputs)
        prediction = self.mlp.forward(self.scale.forward(inputs))
        loss = action_loss(prediction, batch["action"], self.actions).mean()
        self.optimiser.minimise(loss, clock.progress)
        return Update({"loss": loss})

    @torch.no_grad()
    def label(self, batch: Columns) -> Columns:
        obs, next_obs = (torch.from_numpy(batch[k]).to(self.where) for k in ("obs", "next_obs"))
        prediction = self.mlp.forward(self.scale.forward(self._inputs(obs, next_obs)))
        if (allowed := self.buffer.spec.obs.allowed(obs)) is not None:
            prediction = prediction.masked_fill(~allowed, FORBIDDEN_LOGIT)
        action = (
            prediction
            if self.actions.continuous
            else Categorical(self.actions.choices).mode(prediction)
        )
        return {**batch, "action": action.cpu().numpy()}

    def validate(self) -> Report:
        places = np.arange(self._count())
        held = self._steps(places[is_held_out(places, HELD_OUT_ONE_IN)][-MAX_VALIDATED:])
        prediction, real = self.label(held)["action"], held["action"]
        if not self.actions.continuous:
            return {"train/inverse/held_out_accuracy": float((prediction == real).mean())}
        real = real.clip(-1, 1) if self.actions.bounded else real
        return {"train/inverse/held_out_error": float(np.square(prediction - real).mean())}

    def _count(self) -> int:
        return len(self.earlier or ()) + len(self.buffer)

    def _steps(self, places: Array) -> Columns:
        given = len(self.earlier or ())
        pieces = [self.buffer.gather(self.buffer.rows(places[places >= given] - given))]
        if self.earlier is not None:
            pieces.append(self.earlier.take(places[places < given]))
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in STEP}

    def _inputs(self, obs: Tensor, next_obs: Tensor) -> Tensor:
        """With masks blanked, since a file may have none."""
        both = torch.stack([obs, next_obs - obs], -2)
        if size := self.buffer.spec.obs.mask_size:
            both = nn.functional.pad(both[..., :-size], (0, size))
        return both.flatten(-2)
