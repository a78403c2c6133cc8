"""`rl-eval --record`: keeping evaluation episodes as demonstrations."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from rl_train.core.errors import InputError, RunError
from rl_train.core.protocols import Array, Columns, Episode, Start
from rl_train.core.spec import Spec
from rl_train.demos.episode import MASK, leaves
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
        self.successes_only = successes_only
        self.left_out = {"successes"} if with_actions else {"successes", "actions"}
        self.is_npz = path.suffix.lower() == ".npz"
        self._require_unused()
        if not (with_actions or self.is_npz):
            raise InputError("A Minari dataset always has actions. Record an .npz file instead.")
        make_folder(path.parent)
        self.episodes: list[Columns] = []

    def opened(self, start: Start, obs: Array) -> None:
        self.rows: dict[str, list[Any]] = defaultdict(list)
        self._see(obs)

    def stepped(self, action: Array, outcome: Outcome) -> None:
        self._see(outcome.obs)
        self.rows["actions"].append(self.spec.action.native(action))
        self.rows["rewards"].append(outcome.reward)
        self.rows["terminations"].append(outcome.terminated)
        self.rows["truncations"].append(outcome.truncated and not outcome.terminated)
        self.rows["successes"].append(outcome.is_last and bool(self.env.episode.success))

    def closed(self, episode: Episode) -> None:
        if episode.success is not None:  # some tasks mention it only when there is any
            self.left_out.discard("successes")
        if episode.success or not self.successes_only:
            self.episodes.append({key: np.array(rows) for key, rows in self.rows.items()})

    def write(self) -> None:
        if not self.episodes:
            raise RunError(f"No episode succeeded, so {self.path} was not written.")
        self._require_unused()  # again: the episodes may have taken long
        kept = [{key: e[key] for key in e if key not in self.left_out} for e in self.episodes]
        if self.is_npz:
            write_npz(self.path, kept)
            return
        from rl_train.demos.minari_folder import write_minari

        write_minari(self.path, kept, self.spec, _recipe(self.env))

    def _see(self, obs: Array) -> None:
        space, layout = self.spec.obs.space, self.env.spec.obs
        seen = leaves(space, self.env.observation)
        for key, part in leaves(space).items():
            self.rows[key].append(np.array(seen[key], part.dtype))
        if layout.mask_size and layout.observed_mask is None:
            self.rows[MASK].append(layout.allowed(obs))

    def _require_unused(self) -> None:
        if self.path.exists() or self.path.is_symlink():
            raise InputError(f"{self.path} exists already. Remove it, or choose another --record.")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {path}: {error.strerror}.") from error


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
