"""Stepping whole observations through the model. On a goal task, the task gives the reward."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rl_train.core.errors import InputError
from rl_train.core.protocols import Array, Explore, Report, TimeStep
from rl_train.core.schedule import Clock
from rl_train.core.spec import Observations
from rl_train.envs.goals.rules import GoalRules
from rl_train.envs.task import Task
from rl_train.models.endings import TaskEnding
from rl_train.models.ensemble import Draws, Ensemble
from rl_train.nets.control import Control
from rl_train.nets.exploration import Exploring
from rl_train.replay.buffer import ReplayBuffer

ERROR_STEPS, ERROR_STARTS = 5, 256


class ModelStep(NamedTuple):
    obs: Tensor
    reward: Tensor
    end_chance: Tensor


def model_step(
    ensemble: Ensemble, obs: Tensor, action: Tensor, rng: np.random.Generator, sample: bool
) -> ModelStep:
    return step_given(ensemble, obs, action, ensemble.draw(len(obs), rng, sample))


def step_given(ensemble: Ensemble, obs: Tensor, action: Tensor, draws: Draws) -> ModelStep:
    """With the learned reward and ending. A desired goal, which comes last, stays as it is."""
    state, goal = obs[:, : ensemble.outcomes - 1], obs[:, ensemble.outcomes - 1 :]
    state, reward, end_chance = ensemble.predict_given(state, action, draws)
    return ModelStep(torch.cat([state, goal], -1), reward, end_chance)


def with_task_ending(step: ModelStep, ending: TaskEnding | None) -> ModelStep:
    return step if ending is None else step._replace(end_chance=ending(step.obs).float())


def with_task_reward(step: ModelStep, rules: GoalRules) -> ModelStep:
    seen = step.obs.cpu().numpy()
    goals = seen[:, rules.obs.achieved], seen[:, rules.obs.desired]
    reward, ended = map(torch.from_numpy, (rules.reward(*goals), rules.terminated(*goals)))
    fell = step.end_chance > 0.5
    return ModelStep(step.obs, reward.to(step.obs), ended.to(step.obs).maximum(fell.to(step.obs)))


def require_rewards_without_info(task: Task, option: str) -> None:
    if task.goals is not None and task.goals.reads_info:
        raise InputError(
            f"{option} needs the reward of model rollouts, which have no `info`, and "
            f"compute_reward of env={task.settings.name} reads it."
        )


class Explorer:
    """Acts in a batch of model rollouts as in real episodes: draws are held, and noise decays."""

    def __init__(self, control: Control, count: int, explore: Explore) -> None:
        assert control.actor is not None
        self.actor, self.explore = control.actor, explore
        noise = replace(control.noise, random_steps=0)
        self.policy = Exploring(self.actor, self.actor.spec, noise)
        self.carry, self.first = self.policy.initial(count), True

    def act(self, obs: Tensor) -> Tensor:
        first, reward = np.full(len(obs), self.first), np.zeros(len(obs), np.float32)
        timestep, self.first = TimeStep(obs.cpu().numpy(), first, reward), False
        action, self.carry, _ = self.policy.act(timestep, self.carry, self.explore)
        return self.actor.tensor(action)

    def keep(self, going_on: Array) -> None:
        self.carry = {name: values[going_on] for name, values in self.carry.items()}


class Simulator:
    def __init__(
        self,
        ensemble: Ensemble,
        obs: Observations,
        rules: GoalRules | None,
        control: Control,
        clock: Clock | None = None,
        ending: TaskEnding | None = None,
    ) -> None:
        self.ensemble, self.obs, self.rules, self.control = ensemble, obs, rules, control
        self.clock, self.ending = clock or Clock(budget=1), ending

    def explorer(self, count: int, rng: np.random.Generator) -> Explorer:
        return Explorer(self.control, count, Explore(rng, self.clock))

    def step(self, obs: Tensor, action: Tensor, rng: np.random.Generator) -> ModelStep:
        step = model_step(self.ensemble, obs, action, rng, sample=True)
        step = with_task_ending(step, self.ending)
        return step if self.rules is None else with_task_reward(step, self.rules)

    @torch.no_grad()
    def predict_states(self, starts: Array, steps: Array, rng: np.random.Generator) -> Array | None:
        if not self.ensemble.is_fitted:
            return None
        obs = torch.tensor(starts, device=self.ensemble.low.device)
        going, explorer = np.arange(len(obs)), self.explorer(len(obs), rng)
        for taken in range(steps.max(initial=0)):
            explorer.keep(goes_on := steps[going] > taken)
            rows = torch.from_numpy(going := going[goes_on]).to(obs.device)
            action = explorer.act(obs[rows])
            obs[rows] = model_step(self.ensemble, obs[rows], action, rng, sample=True).obs
        return obs.cpu().numpy()

    @torch.no_grad()
    def drift(self, buffer: ReplayBuffer, rng: np.random.Generator) -> Report:
        """The error after a few recorded actions, in standard deviations of the state."""
        rows = buffer.rows(rng.integers(len(buffer), size=ERROR_STARTS))
        rows = rows[buffer.steps_after(rows) >= ERROR_STEPS - 1]
        if not (len(rows) and self.ensemble.is_fitted):
            return {}
        window = buffer.gather(buffer.later(rows, np.arange(ERROR_STEPS)[:, None]))
        obs, actions, real = (
            torch.from_numpy(values).to(self.ensemble.low.device)
            for values in (window["obs"][0], window["action"], window["next_obs"][-1])
        )
        for action in actions:
            obs = model_step(self.ensemble, obs, action, rng, sample=False).obs
        size = self.ensemble.outcomes - 1
        error = (obs - real)[:, :size] * self.ensemble.inputs.scale[:size]
        return {f"train/model/error_after_{ERROR_STEPS}_steps": float(error.square().mean().sqrt())}
