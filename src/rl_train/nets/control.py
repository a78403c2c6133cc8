"""What a learner of continuous actions provides for planning and model rollouts."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rl_train.core.noise import Noise
from rl_train.nets.actors import DeterministicActor
from rl_train.nets.critics import QNetwork
from rl_train.nets.state_value import StateValue


class Control(NamedTuple):
    gamma: float
    noise: Noise
    reward_scale: float = 1.0
    actor: DeterministicActor | None = None
    critics: QNetwork | None = None
    state_value: StateValue | None = None  # of a learner with neither

    def explore(self, obs: Tensor, rng: np.random.Generator) -> Tensor:
        """An exploring action for each observation, each with its own epsilon-greedy draw."""
        actor = self.actor
        assert actor is not None
        action = actor.sample(obs, rng)
        if self.noise.sigma:
            action = (action + self.noise.sigma * normal(rng, action.shape, obs)).clamp(-1, 1)
        if self.noise.epsilon:
            is_random = actor.tensor(rng.random((len(obs), 1)) < self.noise.epsilon)
            action = actor.tensor(actor.spec.action.random(rng, len(obs))).where(is_random, action)
        return action

    def value(self, obs: Tensor) -> Tensor:
        """Q(s, pi(s)) by the first critic, in the task's own units."""
        if self.state_value is not None:
            return self.state_value.forward(obs)
        assert self.actor is not None
        assert self.critics is not None
        x = self.actor.inputs.forward(obs)
        return self.critics.q(x, self.actor.best(x), member=0) / self.reward_scale


def normal(rng: np.random.Generator, shape: tuple[int, ...], beside: Tensor) -> Tensor:
    return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(beside.device)
