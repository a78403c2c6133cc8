"""Steps one natively batched environment with a policy."""

import copy
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import iterate

from rl_train.core.errors import RunError, describe
from rl_train.core.protocols import Array, Columns, Episode, Explore, TimeStep
from rl_train.core.rng import draw_seed, stream
from rl_train.core.schedule import Clock
from rl_train.core.spec import MASK_KEY, WHOLE, Spec
from rl_train.core.state import State
from rl_train.envs.adapters.normalised import RewardNormalisers
from rl_train.envs.adapters.packages import is_known
from rl_train.envs.batch_totals import BatchTotals
from rl_train.envs.carried import Carried, of_first
from rl_train.envs.contract import BrokenContract, Described, ObservationCheck
from rl_train.envs.generators import OwnGenerators
from rl_train.envs.masks import fill_mask
from rl_train.envs.stock import make_vector_env
from rl_train.envs.totals import with_distance
from rl_train.envs.vector import (
    MAX_SEED,
    autoreset_mode,
    final_infos,
    final_observations,
    info_of,
    is_listed,
)
from rl_train.nets.policy import Policy, for_acting
from rl_train.sampling.backlog import Backlog
from rl_train.sampling.collector import CollectorSpec, Rollout, plain_info
from rl_train.sampling.sampler import Sampler

log = logging.getLogger(__name__)


class VectorSampler(Sampler):
    """Its environment resets itself, so a checkpoint cannot bring back the open episodes."""

    saved = ("acting_rng", "reset_rng")

    def __init__(self, collector_spec: CollectorSpec, policy: Policy) -> None:
        self.collector_spec, self.settings = collector_spec, collector_spec.env
        self.latest, self.policy = policy, for_acting(policy)
        self.spec, self.count = Spec.from_json(collector_spec.spaces), self.settings.num_envs
        self.acting_rng = stream(collector_spec.seed, "acting", 0)
        self.reset_rng = stream(collector_spec.seed, "resets", 0)
        self.check = ObservationCheck(self.spec.obs)
        obs = self.spec.obs
        self.is_plain = not (obs.images or obs.mask_size) and all(
            isinstance(part, spaces.Box) for part in obs.parts.values()
        )
        seed = draw_seed(stream(collector_spec.seed, "making", 0))
        with OwnGenerators(seed if self.settings.vary_instances else 0):
            # The learner waits for each step, so its threads are the task's to use.
            self.env = make_vector_env(self.settings, self.count, torch.get_num_threads())
        self.generators = nullcontext() if is_known(self.env) else OwnGenerators()
        self.normalisers = RewardNormalisers(self.env)
        self.carried = Carried(self.env, self.settings)
        self.kept = self.carried.state()
        self.mode = autoreset_mode(self.env)
        self.backlog: Backlog | None = None  # None until the first reset

    @torch.no_grad()
    def collect(self, length: int, clock: Clock) -> Rollout:
        if self.policy is not self.latest:
            self.policy.load_state_dict(self.latest.state_dict())
        explore = Explore(self.acting_rng, copy.copy(clock))
        episodes: list[Episode] = []
        try:
            self.carried.move_to(clock.steps / clock.budget)
            backlog = self.backlog = self.backlog or self._start()
            while backlog.shortest < length:
                is_real = ~self.resetting
                backlog.add(self._step(explore, episodes), is_real)
                explore.clock.steps += self.count
            self.kept = self.carried.state()
        except Exception as error:
            raise RunError(f"{describe(error)}, at step {explore.clock.steps + 1}.") from error
        self.env_state = of_first(self.kept, self.count)
        return Rollout(backlog.take(length), [(0, episode) for episode in episodes])

    def start_anew(self, *names: int) -> None:
        self.reset_rng = stream(self.collector_spec.seed, "resets", 0, *names)

    def close(self) -> None:
        self.env.close()

    def state_dict(self) -> State:
        of_env = {"reward_statistics": self.normalisers.state(), "env_state": self.kept}
        return {"collector": {**super().state_dict(), **of_env}}

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state := state["collector"])
        if "reward_statistics" in state:
            self.normalisers.restore(state["reward_statistics"])
        self.kept = state.get("env_state", self.kept)
        self.carried.load(self.kept)
        log.warning("A vector environment starts new episodes, so this resume is not exact.")

    def _start(self) -> Backlog:
        count, seed = self.count, int(self.reset_rng.integers(MAX_SEED))
        if isinstance(self.generators, OwnGenerators):
            self.generators.seed(seed)
        with self.generators:
            batch, infos = self.env.reset(seed=seed)
        self.first, self.resetting = np.ones(count, bool), np.zeros(count, bool)
        self.obs = self._flatten(batch, infos, self.first, self.resetting)
        self.carry, self.reward = self.policy.initial(count), np.zeros(count, np.float32)
        self.totals, self.lives = BatchTotals(self.settings), np.copy(infos.get("lives", 0))
        return Backlog(count)

    def _step(self, explore: Explore, episodes: list[Episode]) -> Columns:
        """Where `resetting`, the environment ignores the action, and the row is no transition."""
        timestep = TimeStep(self.obs, self.first, self.reward)
        action, self.carry, extras = self.policy.act(timestep, self.carry, explore)
        if not np.isfinite(action).all():
            raise RunError("The policy's action was not finite")
        if self.spec.obs.mask_size:
            self._require_allowed(action)
        self.normalisers.forget_rewards()
        with self.generators:
            batch, reward, terminated, truncated, infos = self.env.step(
                self.spec.action.native(action)
            )
        own_reward = reward = self._checked_rewards(reward)
        if self.normalisers.wrappers:
            own_reward = self._checked_rewards(self.normalisers.own_reward(reward))
        terminated, truncated = np.array(terminated, bool), np.array(truncated, bool)
        ended = terminated | truncated

        same_step = self.mode == AutoresetMode.SAME_STEP
        is_new = ended if same_step else self.resetting
        following = next_obs = self._flatten(batch, infos, is_new, ended & ~is_new)
        last_infos: Mapping[str, Any] = infos
        if same_step and ended.any():
            last_infos = final_infos(infos)
            next_obs = self._with_finals(following, final_observations(infos), last_infos, ended)
        row = {"obs": self.obs, "first": self.first, "action": action, "next_obs": next_obs}
        row |= self._add_to_totals(own_reward, ended, infos, last_infos)
        for index in np.flatnonzero(ended).tolist():
            episode = self.totals.close(index, last_infos)
            episodes.append(with_distance(episode, self.spec.obs, next_obs[index]))

        lives = infos.get("lives", 0)
        if self.mode == AutoresetMode.DISABLED and ended.any():
            with self.generators:
                batch, infos = self.env.reset(options={"reset_mask": ended})
            is_new, following = ended, following.copy()
            following[ended] = self._flatten(batch, infos, ended, ~ended)[ended]
            lives = np.where(ended, infos.get("lives", 0), lives)
        if self.settings.terminal_on_life_loss:
            lost = (lives < self.lives) & ~(ended | is_new)
            terminated, is_new, self.lives = terminated | lost, is_new | lost, np.copy(lives)
        reward = reward.clip(-1, 1) if self.settings.clip_rewards else reward
        self.obs, self.first, self.reward = following, is_new, own_reward * ~is_new
        if self.mode == AutoresetMode.NEXT_STEP:
            self.resetting = ended
        return {**row, **extras, "reward": reward, "terminated": terminated, "truncated": truncated}

    def _add_to_totals(
        self, reward: Array, ended: Array, infos: Mapping[str, Any], last_infos: Mapping[str, Any]
    ) -> Columns:
        """Returns the columns that come from `info`."""
        cost = self.totals.add(reward, infos, ~(self.resetting | ended))
        if ended.any():
            cost += self.totals.add(reward, last_infos, ended)
        columns: Columns = {}
        if self.collector_spec.keeps_cost:
            columns["cost"], columns["episode_cost"] = np.array(
                [cost, self.totals.costs[0]], np.float32
            )
        if self.collector_spec.keeps_info:
            each = (info_of(last_infos if last else infos, i) for i, last in enumerate(ended))
            columns["info"] = np.fromiter(map(plain_info, each), object)
        return columns

    def _require_allowed(self, action: Array) -> None:
        chosen = action + self.spec.action.offsets
        is_allowed = np.take_along_axis(self.spec.obs.allowed(self.obs), chosen, -1).all(-1)
        if not (is_allowed | self.resetting).all():
            raise RunError("The policy chose an action that the task's mask forbids")

    def _checked_rewards(self, given: Any) -> Array:
        reward = np.array(given, np.float32).ravel()
        if len(reward) != self.count or not np.isfinite(reward).all():
            raise BrokenContract("reward", given, f"{self.count} finite numbers")
        return reward

    def _flatten(self, batch: Any, infos: Mapping[str, Any], is_new: Array, ended: Array) -> Array:
        if isinstance(batch, np.ndarray) and batch.shape[:1] != (self.count,):
            found = Described(f"of shape {batch.shape}")
            raise BrokenContract("observation", found, f"a batch of {self.count}, one in each row")
        if (flat := self._flatten_at_once(batch, is_new, slice(None))) is not None:
            return flat
        flat = np.empty((self.count, self.spec.obs.size), np.float32)
        for index, observation in enumerate(iterate(self.env.observation_space, batch)):
            info = info_of(infos, index) if self.spec.obs.mask_size else {}
            before = None if is_new[index] else index
            flat[index] = self._flatten_one(observation, info, before, ended[index])
        return flat

    def _with_finals(
        self, following: Array, final: Any, infos: Mapping[str, Any], ended: Array
    ) -> Array:
        flat = following.copy()
        if (rows := self._flatten_at_once(final, np.zeros_like(ended), ended)) is not None:
            flat[ended] = rows
            return flat
        final = final if is_listed(final) else list(iterate(self.env.observation_space, final))
        for index in np.flatnonzero(ended).tolist():
            flat[index] = self._flatten_one(final[index], info_of(infos, index), index, True)
        return flat

    def _flatten_at_once(self, batch: Any, is_new: Array, rows: Array | slice) -> Array | None:
        """None unless all is plain and sound. Checking each then says what is wrong."""
        if not self.is_plain:
            return None
        obs = self.spec.obs
        flat = np.zeros((self.count, obs.size), np.float32)
        for key, where in obs.keys.items():
            part: Any = batch.get(key) if isinstance(batch, Mapping) else batch
            shape = (self.count, *(obs.parts[key].shape or ()))
            is_sound = isinstance(part, np.ndarray) and part.dtype.kind in "biuf"
            if (
                not is_sound
                or np.shape(part) != shape
                or isinstance(batch, Mapping) == (key == WHOLE)
            ):
                return None
            flat[:, where] = np.reshape(part, (self.count, -1))
        if not np.isfinite(flat[rows]).all():
            return None
        if obs.has_history:
            obs.remember(flat, flat if is_new.all() else self.obs, is_new)
        return flat[rows]

    def _flatten_one(
        self, observation: Any, info: Mapping[str, Any], before: int | None, is_last: bool
    ) -> Array:
        flat = self.check.flatten(observation, None if before is None else self.obs[before])
        if self.spec.obs.mask_size:
            fill_mask(flat, info.get(MASK_KEY), self.spec, before is None, is_last)
        return flat
