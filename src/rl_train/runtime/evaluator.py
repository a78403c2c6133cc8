"""Scoring a policy on the task's own goals and rewards."""

import logging
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from rl_train.core.protocols import Array, Episode, Start
from rl_train.envs.episode import FlatEnv, Outcome
from rl_train.nets.policy import SavedPolicy, for_acting
from rl_train.runtime.player import Player

log = logging.getLogger(__name__)


class Watcher(Protocol):
    """Follows evaluation episodes, to film or record them."""

    def opened(self, start: Start, obs: Array) -> None: ...

    def stepped(self, action: Array, outcome: Outcome) -> None: ...

    def closed(self, episode: Episode) -> None: ...


class Evaluator:
    def __init__(self, env: FlatEnv, max_steps: int, cap_option: str = "eval.max_steps") -> None:
        self.env, self.cap_option = env, cap_option
        has_limit = env.env.spec is not None and env.env.spec.max_episode_steps is not None
        self.max_steps = None if has_limit else max_steps
        self._warned = False

    def play(
        self, policy: SavedPolicy, seeds: Sequence[int], watchers: Sequence[Watcher] = ()
    ) -> list[Episode]:
        player = Player(for_acting(policy))
        return [self._episode(player, Start(seed), watchers) for seed in seeds]

    def _episode(self, player: Player, start: Start, watchers: Sequence[Watcher]) -> Episode:
        obs, reward, ended = self.env.reset(start), 0.0, False
        player.reset()
        for watcher in watchers:
            watcher.opened(start, obs)
        while not ended:
            action = player._act_flat(obs, reward)
            outcome = self.env.step(action)
            obs, reward = outcome.obs, outcome.reward
            ended = outcome.terminated or outcome.truncated
            if not ended and self.env.episode.length == self.max_steps:
                ended, outcome = True, outcome._replace(truncated=True)
                self._warn_of_cap()
            for watcher in watchers:
                watcher.stepped(action, outcome)
        for watcher in watchers:
            watcher.closed(self.env.episode)
        return self.env.episode

    def _warn_of_cap(self) -> None:
        if not self._warned:
            self._warned = True
            log.warning(
                "The task has no time limit, so evaluation cuts episodes at %d steps. Set %s to "
                "change that cap.",
                self.max_steps,
                self.cap_option,
            )


def statistics(episodes: Sequence[Episode]) -> dict[str, float]:
    """Means by the names under which they are logged."""
    means = {
        "return": float(np.mean([episode.reward for episode in episodes])),
        "episode_length": float(np.mean([episode.length for episode in episodes])),
    }
    # Some tasks mention success or cost only when there is any.
    if any(episode.success is not None for episode in episodes):
        means["success_rate"] = float(np.mean([bool(episode.success) for episode in episodes]))
    if any(episode.cost is not None for episode in episodes):
        means["episode_cost"] = float(np.mean([episode.cost or 0.0 for episode in episodes]))
    return means


def summarise(episodes: Sequence[Episode]) -> dict[str, Any]:
    """The object that `rl-eval --json` prints and `summary.json` holds."""
    means = statistics(episodes)
    return {
        "return_mean": means["return"],
        "return_std": float(np.std([episode.reward for episode in episodes])),
        "success_rate": means.get("success_rate"),
        "episodes": len(episodes),
        **({"cost_mean": means["episode_cost"]} if "episode_cost" in means else {}),
    }
