"""One environment, stepped in flat arrays."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from rl_train.core.errors import RunError
from rl_train.core.protocols import Array, Start
from rl_train.core.spec import Spec
from rl_train.core.state import State
from rl_train.envs.adapters.normalised import RewardNormalisers
from rl_train.envs.adapters.packages import is_known
from rl_train.envs.carried import Carried, updated
from rl_train.envs.config import EnvConfig
from rl_train.envs.contract import ObservationCheck, checked_reset, checked_step, number
from rl_train.envs.generators import OwnGenerators
from rl_train.envs.goals.setting import GoalSetter
from rl_train.envs.goals.stall import Stall, StallLimit
from rl_train.envs.layers import AnyEnv
from rl_train.envs.masks import fill_mask, offered_mask
from rl_train.envs.single_instance import Turn
from rl_train.envs.totals import NEW_EPISODE, with_distance, with_step


class Outcome(NamedTuple):
    obs: Array
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]

    @property
    def is_last(self) -> bool:
        return self.terminated or self.truncated


class FlatEnv:
    """Resets only when told to, always with a seed, checks each step, and totals the episode.

    Its rewards are the task's own. After a step with `lost_life`, a policy starts afresh on `obs`.
    Each episode starts from the state in `kept`, and with `env.schedule` at `progress`.
    """

    lost_life = False
    progress = 1.0

    def __init__(self, env: AnyEnv, spec: Spec, settings: EnvConfig | None = None) -> None:
        self.env, self.spec, self.settings = env, spec, settings or EnvConfig()
        self.episode = NEW_EPISODE
        self.set_goal = GoalSetter(env, self.settings.goal_path)
        self.normalisers = RewardNormalisers(env)
        self._check = ObservationCheck(spec.obs)
        self._generators = nullcontext() if is_known(env) else OwnGenerators()
        self.carried = Carried(env, self.settings)
        self.kept, self._has_moved_on = self.carried.state(), False

    def take_on(self, state: State) -> None:
        self.kept, self._has_moved_on = updated(self.kept, state), True

    @property
    def was_interrupted(self) -> bool:
        """Whether another user of a single instance has reset it since this one did."""
        return isinstance(self.env, Turn) and not self.env.has_turn

    def reset(self, start: Start) -> Array:
        if isinstance(self._generators, OwnGenerators):
            self._generators.seed(start.seed)
        with self._generators:
            if self._has_moved_on or self.was_interrupted:
                self.carried.load(self.kept)
            self._has_moved_on = True
            self.carried.move_to(self.progress)
            observation = checked_reset(result := self.env.reset(seed=start.seed))
            if start.goal is not None:
                goal = self.spec.obs.native_goals(start.goal[None])[0]
                observation = self.set_goal(observation, goal)
        self.episode, self.info = NEW_EPISODE, result[1]
        return self._see(observation, None, is_last=False)

    def step(self, action: Array) -> Outcome:
        native = self.spec.action.native(action)
        if self.spec.obs.mask_size and (self.nearest_allowed(action) != action).any():
            raise RunError(f"The policy chose the action {native}, which the task's mask forbids")
        lives = self.info.get("lives", 0) if self.settings.terminal_on_life_loss else None
        self.normalisers.forget_rewards()
        with self._generators:
            result = self.env.step(native)
        observation, reward, terminated, truncated, self.info = checked_step(result)
        self._given_reward = reward
        if self.normalisers.wrappers:
            reward = number("reward", self.normalisers.own_reward(reward))
        self.own_reward = reward
        truncated = truncated or self._is_cut_short(observation)
        is_last = terminated or truncated
        self.episode = with_step(self.episode, reward, self.info, is_last, self.settings)
        obs = self._see(observation, self.obs, is_last)
        if is_last:
            self.episode = with_distance(self.episode, self.spec.obs, obs)
        self.lost_life = lives is not None and not is_last and self.info.get("lives", 0) < lives
        if self.lost_life:  # the replay buffer stacks no frames from before a termination
            self._see(observation, None, is_last=False)
        return Outcome(obs, reward, terminated, truncated, self.info)

    def play(self, actions: Array) -> Iterator[Outcome]:
        """For probes, which have no policy: until the episode ends, and within any mask."""
        for action in actions:
            yield (outcome := self.step(self.nearest_allowed(action)))
            if outcome.is_last:
                return

    def nearest_allowed(self, action: Array) -> Array:
        """`action` itself unless the mask forbids it."""
        allowed, actions = self.spec.obs.allowed(self.obs), self.spec.action
        if allowed is None or allowed[action + actions.offsets].all():
            return action
        options = map(np.flatnonzero, np.split(allowed, actions.offsets[1:]))
        return np.array([o[np.abs(o - a).argmin()] for o, a in zip(options, action, strict=True)])

    def _is_cut_short(self, observation: Any) -> bool:
        return False

    def _see(self, observation: Any, previous: Array | None, is_last: bool) -> Array:
        self.observation = observation  # as the task gave it, and valid until the next step
        self.obs: Array = self._check.flatten(observation, previous)
        if self.spec.obs.mask_size:
            mask = offered_mask(self.env, self.info)
            fill_mask(self.obs, mask, self.spec, not self.episode.length, is_last)
        return self.obs


class TrainingEnv(FlatEnv):
    """Its rewards are the learner's: as any wrappers normalise them, and clipped if so set.

    It keeps the state in which each episode ends.
    """

    _stall: Stall | None = None

    def reset(self, start: Start, stall_limit: StallLimit | None = None) -> Array:
        """`stall_limit` applies only if `start` sets the goal."""
        obs, self._stall = super().reset(start), None
        if stall_limit is not None and start.goal is not None:
            self._stall = Stall(stall_limit, self.spec.obs.achieved, obs)
        return obs

    def _is_cut_short(self, observation: Any) -> bool:
        return self._stall is not None and self._stall.after(self._check.flatten(observation, None))

    def step(self, action: Array) -> Outcome:
        outcome, reward = super().step(action), self._given_reward
        if outcome.is_last:
            self.kept, self._has_moved_on = self.carried.state(), False
        if self.settings.clip_rewards:
            reward = min(max(reward, -1.0), 1.0)
        return outcome if reward == outcome.reward else outcome._replace(reward=reward)
