"""A trained policy, acting in one environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from rl_train.core.errors import InputError, describe
from rl_train.core.protocols import Array, Columns, TimeStep
from rl_train.demos.episode import leaves, nested
from rl_train.envs.contract import BrokenContract, ObservationCheck
from rl_train.envs.masks import flat_mask
from rl_train.evaluation.evaluator import sampling
from rl_train.nets.policy import SavedPolicy


class Player:
    """Call `reset` at the start of each episode, then `act` on each raw observation."""

    def __init__(self, policy: SavedPolicy) -> None:
        self._policy = policy
        self._spec = policy.spec
        self._check = ObservationCheck(policy.spec.obs)
        self._carry = policy.initial(1)
        self._first = True
        self._obs: Array | None = None
        self._rng = np.random.default_rng()
        self.observation_space = policy.spec.obs.space
        self.action_space = policy.spec.action.space

    def reset(self, seed: int | None = None) -> None:
        """`seed` makes sampled actions repeat."""
        self._first = True
        if seed is not None:
            self._rng = np.random.default_rng(seed)

    def act(
        self,
        observation: Any,
        deterministic: bool = True,
        action_mask: Any = None,
        *,
        reward: float = 0.0,
    ) -> Any:
        """A member of `action_space`. `reward`, the last step's, is for policies that read it."""
        if np.asarray(deterministic).dtype != bool:
            raise InputError("`deterministic` is True or False. Give a reward as `reward=`.")
        self._obs = obs = self._flat(observation, None if self._first else self._obs, action_mask)
        reward = 0.0 if self._first else reward
        timestep = TimeStep(obs[None], np.array([self._first]), np.array([reward], np.float32))
        actions, self._carry = self._choose(timestep, self._carry, bool(deterministic))
        self._first = False
        return actions[0]

    def act_batch(
        self, observations: Any, deterministic: bool = True, action_masks: Any = None
    ) -> Array:
        """Of a list of observations, or a vector environment's batch. One action in each row."""
        if self._spec.obs.has_history or (self._policy.initial(1) and not self._policy.plans):
            raise InputError(
                "This policy remembers earlier steps, which a batch does not tell. Load it once "
                "for each environment, and call act."
            )
        has_items = isinstance(self.observation_space, spaces.Tuple)
        if isinstance(observations, (Mapping, tuple) if has_items else Mapping):
            observations = self._rows(observations)
        count = len(observations)
        masks = [None] * count if action_masks is None else action_masks
        if not count or len(masks) != count:
            raise InputError("act_batch needs at least one observation, and any masks one each.")
        obs = np.stack([self._flat(one, None, masks[i]) for i, one in enumerate(observations)])
        timestep = TimeStep(obs, np.ones(count, bool), np.zeros(count, np.float32))
        return np.array(self._choose(timestep, self._policy.initial(count), deterministic)[0])

    @torch.no_grad()
    def _choose(
        self, timestep: TimeStep, carry: Columns, deterministic: bool
    ) -> tuple[list[Any], Columns]:
        explore = None if deterministic else sampling(self._policy, self._rng)
        actions, carry, _ = self._policy.act(timestep, carry, explore)
        return [self._spec.action.native(action) for action in actions], carry

    def _rows(self, batch: Any) -> list[Any]:
        """Of the entries that the policy reads."""
        space = self.observation_space
        try:
            columns = leaves(space, batch)
            rows = zip(*columns.values(), strict=True)
            return [nested(space, dict(zip(columns, row, strict=True))) for row in rows]
        except (IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"Expected a batch from {space}. {describe(error)}.") from error

    def _flat(self, observation: Any, previous: Array | None, mask: Any) -> Array:
        try:
            obs = self._check.flatten(observation, previous)
        except (BrokenContract, IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"Expected one observation from {self.observation_space}. {describe(error)}."
            ) from error
        if mask is None:
            return obs
        if not self._spec.obs.mask_size:
            raise InputError("This policy was trained without action masks, so it takes none.")
        try:
            obs[self._spec.obs.mask] = flat_mask(mask, self._spec.action)
        except BrokenContract as error:
            raise InputError(f"{error}.") from error
        return obs
