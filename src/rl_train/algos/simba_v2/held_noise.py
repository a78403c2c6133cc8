"""Exploration that keeps a direction for a few steps, as in FlashSAC."""

import numpy as np

from rl_train.core.protocols import Array, Columns, Explore, PolicyOutput, TimeStep
from rl_train.nets.actors import LOG_STD_RANGE, SquashedGaussianActor
from rl_train.nets.policy import Policy


class HeldNoise(Policy):
    """Acts by tanh(mean + std noise), and holds each noise for k steps, with P(k) ~ 1 / k^2."""

    def __init__(self, actor: SquashedGaussianActor, max_hold: int) -> None:
        super().__init__()
        self.actor = actor
        weights = np.arange(1, max_hold + 1) ** -2.0
        self.cumulative = weights.cumsum()[:-1] / weights.sum()

    def initial(self, count: int) -> Columns:
        noise = np.zeros((count, self.actor.spec.action.size), np.float32)
        return {"held_noise": noise, "held_steps": np.zeros(count, np.int64)}

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        if explore is None:
            return self.actor.act(timestep, carry, None)
        rng, noise = explore.rng, carry["held_noise"]
        holds = (carry["held_steps"] > 0) & ~timestep.first
        noise = np.where(holds[:, None], noise, rng.standard_normal(noise.shape, np.float32))
        steps = np.where(
            holds, carry["held_steps"] - 1, self.cumulative.searchsorted(rng.random(len(noise)))
        )
        action = self._action(timestep.obs, noise)
        return PolicyOutput(action, {"held_noise": noise, "held_steps": steps}, {})

    def _action(self, obs: Array, noise: Array) -> Array:
        actor, size = self.actor, noise.shape[1]
        if actor.anchor.is_cpu and actor.inputs.encoder is None and actor.network.runs_on_arrays:
            outputs = actor.network.on_array(actor.inputs.on_array(obs))
        else:
            outputs = actor.network.forward(actor.inputs(actor.tensor(obs))).cpu().numpy()
        return np.tanh(outputs[:, :size] + np.exp(outputs[:, size:].clip(*LOG_STD_RANGE)) * noise)
