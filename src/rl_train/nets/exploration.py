"""Exploration that wraps any policy."""

import numpy as np

from rl_train.core.noise import Noise
from rl_train.core.protocols import Columns, Explore, PolicyOutput, TimeStep
from rl_train.core.schedule import ramp
from rl_train.core.spec import Spec
from rl_train.nets.policy import Policy

# In the carry. A collector sets it for episodes that a curriculum leaves to the task's own goal: a
# policy that is always thrown off that goal never learns to stay there.
STAYS_AT_GOAL = "explore_stays_at_goal"


class Exploring(Policy):
    def __init__(self, policy: Policy, spec: Spec, noise: Noise) -> None:
        super().__init__()
        self.policy, self.noise = policy, noise
        self.actions, self.observations = spec.action, spec.obs

    def initial(self, count: int) -> Columns:
        at_goal = {"explore_added": np.zeros(count), STAYS_AT_GOAL: np.zeros(count, bool)}
        return {
            **self.policy.initial(count),
            **(at_goal if self.noise.epsilon_at_goal else {}),
            "explore_age": np.zeros(count, np.int64),
            "explore_coin": np.zeros(count),
            "explore_gaussian": np.zeros((count, self.actions.size), np.float32),
            "explore_uniform": self.actions.random(np.random.default_rng(0), count),
        }

    def act(self, timestep: TimeStep, carry: Columns, explore: Explore | None) -> PolicyOutput:
        action, inner_carry, extras = self.policy.act(timestep, carry, explore)
        noise = self.noise
        if explore is None:
            return PolicyOutput(action, {**carry, **inner_carry}, extras)
        warming_up = explore.clock.steps < noise.random_steps
        if not (warming_up or noise.epsilon or noise.sigma or noise.epsilon_at_goal):
            return PolicyOutput(action, {**carry, **inner_carry}, extras)

        draws = self._draws(timestep, carry, explore.rng)
        scale = ramp(1.0, noise.final_scale, explore.clock.steps / noise.decay_steps)
        if noise.sigma:
            action = np.clip(action + scale * noise.sigma * draws["explore_gaussian"], -1, 1)
        epsilon = np.full(len(action), scale * noise.epsilon)
        if noise.epsilon_at_goal:  # resting at a goal on the frontier would find nothing new
            draws[STAYS_AT_GOAL] = stays = carry[STAYS_AT_GOAL]
            added = noise.epsilon_at_goal * ((timestep.reward > noise.goal_reward) & ~stays)
            draws["explore_added"] = np.where(timestep.first, 0, carry["explore_added"] + added)
            epsilon += draws["explore_added"]
        uniform = draws["explore_coin"] < (1.0 if warming_up else epsilon)
        allowed = self.observations.allowed(timestep.obs)
        random = self.actions.within(allowed, draws["explore_uniform"], explore.rng)
        action = np.where(uniform[:, None], random, action)
        return PolicyOutput(action, {**inner_carry, **draws}, extras)

    def _draws(self, timestep: TimeStep, carry: Columns, rng: np.random.Generator) -> Columns:
        count, correlation = len(timestep.obs), self.noise.correlation
        gaussian = rng.standard_normal((count, self.actions.size), np.float32)
        if correlation:
            # Scaled so that the process keeps unit variance.
            mixed = correlation * carry["explore_gaussian"] + (1 - correlation**2) ** 0.5 * gaussian
            gaussian = np.where(timestep.first[:, None], gaussian, mixed)
        draws: Columns = {
            "explore_coin": rng.random(count),
            "explore_gaussian": gaussian,
            "explore_uniform": self.actions.random(rng, count),
        }
        age = np.where(timestep.first, 0, carry["explore_age"] + 1) % self.noise.hold
        if (held := age > 0).any():
            for name, fresh in draws.items():
                fresh[held] = carry[name][held]
        return {**draws, "explore_age": age}
