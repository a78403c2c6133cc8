"""Steps a few environments with a policy. Samplers run one collector, or one in each worker."""

import copy
import logging
import math
from collections.abc import Callable
from contextlib import ExitStack
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import torch

from rl_train.core.errors import RunError, describe
from rl_train.core.protocols import Array, Columns, Episode, Explore, Start, TimeStep
from rl_train.core.rng import draw_seed, stream
from rl_train.core.schedule import Clock
from rl_train.core.spec import Spec
from rl_train.core.state import State, Stateful
from rl_train.envs.config import EnvConfig
from rl_train.envs.episode import TrainingEnv
from rl_train.envs.goals.stall import StallLimit
from rl_train.envs.stock import make_training_env
from rl_train.nets.exploration import STAYS_AT_GOAL
from rl_train.nets.policy import Policy

log = logging.getLogger(__name__)

NextStart = Callable[[], Start | None]


class CollectorSpec(NamedTuple):
    """All that another process needs to make a collector, besides the policy."""

    env: EnvConfig
    spaces: dict[str, Any]
    seed: int
    keeps_cost: bool
    keeps_info: bool
    has_curriculum: bool = False
    stall_limit: StallLimit | None = None


class Rollout(NamedTuple):
    columns: Columns  # [time, env]
    episodes: list[tuple[int, Episode]]  # with the time at which each ended


class Collector(Stateful):
    """Its state is saved by a `Trail`, which follows its positions."""

    saved = ("acting_rng", "reset_rngs", "carry", "obs", "first", "reward")

    def __init__(self, collector_spec: CollectorSpec, policy: Policy, env_numbers: range) -> None:
        self.collector_spec, self.policy, self.numbers = collector_spec, policy, env_numbers
        self.clock = Clock(1)  # at the step that is being taken
        spec = Spec.from_json(collector_spec.spaces)
        count = len(env_numbers)
        self.acting_rng = stream(collector_spec.seed, "acting", env_numbers.start)
        self.reset_rngs = [stream(collector_spec.seed, "resets", number) for number in env_numbers]
        self.carry = policy.initial(count)
        self.obs = np.zeros((count, spec.obs.size), np.float32)
        self.first = np.ones(count, bool)
        self.reward = np.zeros(count, np.float32)
        self.starts: list[Start | None] = [None] * count  # None between episodes
        self.lengths = [0] * count  # of the open episodes
        with ExitStack() as stack:
            seeds = [
                draw_seed(stream(collector_spec.seed, "making", number)) for number in env_numbers
            ]
            made = [
                stack.enter_context(make_training_env(collector_spec.env, seed)) for seed in seeds
            ]
            self.envs = [TrainingEnv(env, spec, collector_spec.env) for env in made]
            self._opened = stack.pop_all()

    @torch.no_grad()
    def collect(
        self, length: int, clock: Clock, next_start: NextStart, until: float = math.inf
    ) -> Rollout:
        """`length` steps of each environment, or fewer once `perf_counter` has passed `until`."""
        columns = self._empty_columns(length)
        episodes: list[tuple[int, Episode]] = []
        self.clock = copy.copy(clock)
        explore = Explore(self.acting_rng, self.clock)
        decisions = []
        if self.envs[0].was_interrupted:  # the replay buffer ends that episode as truncated
            self.starts[0] = None
        try:
            for time in range(length):
                for index, start in enumerate(self.starts):
                    if start is None:
                        self._open(index, next_start() or Start(draw_seed(self.reset_rngs[index])))
                columns["obs"][time], columns["first"][time] = self.obs, self.first
                timestep = TimeStep(
                    columns["obs"][time], columns["first"][time], self.reward.copy()
                )
                action, self.carry, extras = self.policy.act(timestep, self.carry, explore)
                if not np.isfinite(action).all():
                    raise RunError("The policy's action was not finite")
                decisions.append({"action": action, **extras})
                for index in range(len(self.envs)):
                    if episode := self._step(index, action[index], columns, time):
                        episodes.append((time, episode))
                explore.clock.steps += self.collector_spec.env.num_envs
                if perf_counter() >= until:
                    columns = {name: column[: time + 1].copy() for name, column in columns.items()}
                    break
        except Exception as error:
            raise RunError(f"{describe(error)}, at step {explore.clock.steps + 1}.") from error
        for name in decisions[0]:
            columns[name] = np.array([decision[name] for decision in decisions])
        return Rollout(columns, episodes)

    def close(self) -> None:
        self._opened.close()

    def _empty_columns(self, length: int) -> Columns:
        shape = (length, len(self.envs))
        types: dict[str, Any] = dict.fromkeys(("first", "terminated", "truncated"), bool)
        types["reward"] = np.float32
        if self.collector_spec.keeps_cost:
            types.update(cost=np.float32, episode_cost=np.float32)
        if self.collector_spec.keeps_info:
            types["info"] = object
        if self.collector_spec.has_curriculum:
            types["curriculum_goal"] = bool
        columns = {name: np.zeros(shape, dtype) for name, dtype in types.items()}
        obs, next_obs = np.empty((2, length, *self.obs.shape), np.float32)
        return {**columns, "obs": obs, "next_obs": next_obs}

    def _open(self, index: int, start: Start) -> None:
        self.envs[index].progress = self.clock.steps / self.clock.budget
        self.obs[index] = self.envs[index].reset(start, self.collector_spec.stall_limit)
        self.first[index], self.reward[index] = True, 0.0
        self.starts[index], self.lengths[index] = start, 0
        if self.collector_spec.has_curriculum and STAYS_AT_GOAL in self.carry:
            self.carry[STAYS_AT_GOAL][index] = start.goal is None

    def _step(self, index: int, action: Array, columns: Columns, time: int) -> Episode | None:
        env, at = self.envs[index], (time, index)
        obs, reward, terminated, truncated, info = env.step(action)
        self.lengths[index] += 1
        self.obs[index], columns["next_obs"][at] = env.obs, obs
        self.reward[index], columns["reward"][at] = env.own_reward, reward
        self.first[index] = False
        if self.collector_spec.keeps_cost:
            columns["cost"][at] = info.get("cost", 0.0)
            columns["episode_cost"][at] = env.episode.cost or 0.0
        if self.collector_spec.keeps_info:
            columns["info"][at] = plain_info(info)
        if self.collector_spec.has_curriculum and (start := self.starts[index]):
            columns["curriculum_goal"][at] = start.goal is not None
        if env.lost_life:
            columns["terminated"][at], self.first[index], self.reward[index] = True, True, 0.0
        if not (terminated or truncated):
            return None
        columns["terminated"][at], columns["truncated"][at] = terminated, truncated
        self.starts[index] = None
        return env.episode

    def position(self) -> State:
        """A copy of the state, with each open episode's length in place of its actions."""
        return {
            "acting_rng": self.acting_rng.bit_generator.state,
            "reset_rngs": [rng.bit_generator.state for rng in self.reset_rngs],
            "carry": {name: copy.copy(value) for name, value in self.carry.items()},
            "obs": self.obs.copy(),
            "first": self.first.copy(),
            "reward": self.reward.copy(),
            "reward_statistics": [env.normalisers.state() for env in self.envs],
            "env_states": [env.kept for env in self.envs],
            "progress": [env.progress for env in self.envs],
            "episodes": [
                start and {"start": list(start), "length": length}
                for start, length in zip(self.starts, self.lengths, strict=True)
            ],
        }

    def start_anew(self, *names: int) -> State:
        """Drops the open episodes, and draws other seeds from here on. Returns the position."""
        seed = self.collector_spec.seed
        self.reset_rngs = [stream(seed, "resets", number, *names) for number in self.numbers]
        self.starts = [None] * len(self.envs)
        return self.position()

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        for index, kept in enumerate(state.get("env_states", ())):
            self.envs[index].take_on(kept)
            self.envs[index].progress = state["progress"][index]
        for index, episode in enumerate(state["episodes"]):
            self.starts[index] = None
            # A robot is not driven blindly through its last actions.
            if episode is not None and not self.collector_spec.env.single_instance:
                self._replay(index, Start(*episode["start"]), episode["actions"])
        for env, statistics in zip(self.envs, state.get("reward_statistics", ()), strict=False):
            env.normalisers.restore(statistics)

    def _replay(self, index: int, start: Start, actions: Array) -> None:
        env = self.envs[index]
        try:
            env.reset(start, self.collector_spec.stall_limit)
            ended = any(outcome.is_last for outcome in env.play(actions))
        except Exception:  # it would fail every resume
            log.debug("The open episode failed.", exc_info=True)
            ended = True
        if not ended and np.array_equal(env.obs, self.obs[index]):
            self.starts[index], self.lengths[index] = start, len(actions)
        else:
            log.warning(
                "The environment did not repeat its open episode from the same seed and actions, "
                "so a new episode starts and this resume is not exact. Draw from self.np_random."
            )


def plain_info(value: Any) -> Any:
    """A copy that a checkpoint can hold. Objects of other kinds become None."""
    if isinstance(value, dict):
        return {str(key): plain_info(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_info(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.copy() if value.dtype.kind in "biuf" else plain_info(value.tolist())
    return value if isinstance(value, bool | int | float | str) else None
