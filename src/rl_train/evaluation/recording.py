"""`rl-eval --record`: keeping evaluation episodes as demonstrations."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from rl_train.core.errors import InputError, RunError
from rl_train.core.protocols import Array, Episode, Start
from rl_train.core.spec import Spec
from rl_train.demos.episode import DemoEpisode, at_path, leaves
from rl_train.demos.npz import write_npz
from rl_train.envs.config import EnvConfig
from rl_train.envs.episode import FlatEnv, Outcome
from rl_train.envs.layers import AnyEnv
from rl_train.envs.stock import make_stock_env


class Recording:
    """A watcher. A path that ends in .npz becomes that file; any other, a Minari dataset."""

    def __init__(self, path: Path, env: FlatEnv, successes_only: bool, with_actions: bool) -> None:
        self.path, self.env = path, env
        # With the entries that the policy does not read: a critic may.
        self.spec = Spec(env.env.observation_space, env.env.action_space, env.spec.pixels)
        self.successes_only, self.with_actions = successes_only, with_actions
        self.is_npz = path.suffix.lower() == ".npz"
        self._require_unused()
        if not (with_actions or self.is_npz):
            raise InputError("A Minari dataset always has actions. Record an .npz file instead.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make {path.parent}: {error.strerror}.") from error
        self.episodes: list[DemoEpisode] = []

    def opened(self, start: Start, obs: Array) -> None:
        self.seen = [copy.deepcopy(self.env.observation)]
        self.steps: list[tuple[Array, Outcome]] = []
        self.first_mask = self.env.spec.obs.allowed(obs)

    def stepped(self, action: Array, outcome: Outcome) -> None:
        self.seen.append(copy.deepcopy(self.env.observation))
        self.steps.append((action, outcome))

    def closed(self, episode: Episode) -> None:
        if self.successes_only and not episode.success:
            return
        spec = self.env.spec
        observations = {
            at: np.array([at_path(seen, at) for seen in self.seen], space.dtype)
            for at, space in leaves(self.spec.obs.space)
        }
        actions = np.array([spec.action.native(action) for action, _ in self.steps])
        rewards = np.array([outcome.reward for _, outcome in self.steps])
        masks = None
        if self.first_mask is not None and spec.obs.observed_mask is None:
            later = (spec.obs.allowed(outcome.obs) for _, outcome in self.steps)
            masks = np.array([self.first_mask, *later])
        ending = self.steps[-1][1].terminated, episode.success
        self.episodes.append(DemoEpisode(observations, actions, rewards, *ending, masks))

    def write(self) -> None:
        if not self.episodes:
            raise RunError(f"No episode succeeded, so {self.path} was not written.")
        self._require_unused()  # again: the episodes may have taken long
        if self.is_npz:
            write_npz(self.path, self.episodes, self.with_actions)
            return
        from rl_train.demos.minari_folder import write_minari

        write_minari(self.path, self.episodes, self.spec, _recipe(self.env))

    def _require_unused(self) -> None:
        if self.path.exists() or self.path.is_symlink():
            raise InputError(f"{self.path} exists already. Remove it, or choose another --record.")


def recorded_env(settings: dict[str, Any], **kwargs: Any) -> AnyEnv:
    """Minari datasets name this function as their entry point, so it keeps its name and place."""
    return make_stock_env(EnvConfig(**settings), **kwargs)


def _recipe(env: FlatEnv) -> EnvSpec | None:
    """For `recover_environment`. Gymnasium remakes neither a batched task nor every wrapper."""
    spec = env.env.spec
    if spec is None:
        return None
    if not env.settings.vector and all(w.kwargs is not None for w in spec.additional_wrappers):
        return spec
    settings = env.settings.model_dump(mode="json", exclude_defaults=True)
    entry_point = f"{__name__}:{recorded_env.__name__}"
    return EnvSpec(spec.id, entry_point, kwargs={"settings": settings}, disable_env_checker=True)
