"""A policy that carries noise to a chunk of actions along a learned velocity field."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rl_train.algos.flow_bc.config import MAX_FLOW_STEPS
from rl_train.core.errors import InputError
from rl_train.core.protocols import Batch, Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.spec import Spec
from rl_train.nets.factory import make_network
from rl_train.nets.inputs import Inputs
from rl_train.nets.policy import SavedPolicy

NOISES = 256


class FlowPolicy(SavedPolicy):
    """Its carry is the `queue` of the newest chunk, and the episode's `step`.

    Without noise it would take the likeliest chunk for ever wherever the demonstrator paused. So
    its greedy form takes noises in turn from a stored list, which an exported graph can repeat.
    The flow runs in standard units: an action is `mean + spread * x`.
    """

    kind = "flow"
    mean: Tensor
    spread: Tensor
    noises: Tensor

    def __init__(
        self,
        spec: Spec,
        inputs: dict[str, Any],
        hidden: Sequence[int],
        chunk: int,
        flow_steps: int,
        **mlp: Any,
    ) -> None:
        sizes = {"hidden": list(hidden), "chunk": chunk, "flow_steps": flow_steps}
        super().__init__(spec, inputs=inputs, **sizes, **mlp)
        if not 0 < flow_steps <= MAX_FLOW_STEPS:  # no weights back a file's claim
            raise InputError(f"flow_steps={flow_steps} is not from 1 to {MAX_FLOW_STEPS}")
        self.chunk, self.flow_steps, self.size = chunk, flow_steps, chunk * spec.action.size
        self.inputs = Inputs(spec.obs, **inputs)
        self.mlp = make_network([self.inputs.size + self.size + 1, *hidden, self.size], **mlp)
        self.register_buffer("mean", torch.zeros(spec.action.size))
        self.register_buffer("spread", torch.ones(spec.action.size))
        self.register_buffer("noises", torch.randn(NOISES, self.size))

    def velocity(self, features: Tensor, x: Tensor, time: Tensor) -> Tensor:
        return self.mlp.forward(torch.cat([features, x, 4 * time - 2], -1))

    def sample(self, features: Tensor, x: Tensor) -> Tensor:
        """`[rows, chunk, action]`, from noise."""
        for step in range(self.flow_steps):
            time = torch.full_like(x[:, :1], step / self.flow_steps)
            x = x + self.velocity(features, x, time) / self.flow_steps
        actions = self.mean + self.spread * x.unflatten(1, (self.chunk, -1))
        return actions.clamp(-1, 1) if self.spec.action.bounded else actions

    def best(self, features: Tensor) -> Tensor:
        """One action from no noise, for an actor to be fitted to."""
        return self.sample(features, features.new_zeros(len(features), self.size))[:, 0]

    def greedy(self, obs: Tensor) -> Tensor:
        return self.best(self.inputs.forward(obs))

    def initial(self, count: int) -> Columns:
        queue = np.zeros((count, self.chunk, self.spec.action.size), np.float32)
        return {"queue": queue, "step": np.zeros(count, np.int64)}

    def greedy_step(self, obs: Tensor, reward: Tensor, carry: Batch) -> tuple[Tensor, Batch]:
        step = carry["step"]
        noise = self.noises.index_select(0, step // self.chunk % NOISES)
        drawn = self.sample(self.inputs.forward(obs), noise)
        queue = torch.where((step % self.chunk == 0)[:, None, None], drawn, carry["queue"])
        return queue[:, 0], {"queue": torch.cat([queue[:, 1:], queue[:, :1]], 1), "step": step + 1}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        step, queue = carry["step"] * ~timestep.first, carry["queue"].copy()
        if (due := step % self.chunk == 0).any():
            noise = self.noises[self.tensor(step[due] // self.chunk % NOISES)]
            if explore is not None:
                noise = self.tensor(explore.rng.standard_normal(noise.shape, np.float32))
            features = self.inputs.forward(self.tensor(timestep.obs[due]))
            queue[due] = self.sample(features, noise).cpu().numpy()
        return PolicyOutput(queue[:, 0], {"queue": np.roll(queue, -1, 1), "step": step + 1}, {})
