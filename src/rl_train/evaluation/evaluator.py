"""Scoring a policy on the task's own goals and rewards."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

import numpy as np
import torch

from rl_train.core.protocols import Array, Episode, Explore, Start, TimeStep
from rl_train.core.rng import draw_seed, stream
from rl_train.core.schedule import Clock
from rl_train.core.spec import Observations
from rl_train.envs.carried import without
from rl_train.envs.config import EnvConfig
from rl_train.envs.episode import FlatEnv, Outcome
from rl_train.envs.stock import make_stock_env, make_training_env
from rl_train.nets.policy import SavedPolicy, for_acting

MAX_AT_ONCE = 20
MAX_EPISODE_STEPS = 10_000  # the default cap, only for tasks that might never end

log = logging.getLogger(__name__)


class Watcher(Protocol):
    """Follows evaluation episodes, to record them as videos or demonstrations."""

    def opened(self, start: Start, obs: Array) -> None: ...

    def stepped(self, action: Array, outcome: Outcome) -> None: ...

    def closed(self, episode: Episode) -> None: ...


class Evaluator:
    """Plays as many episodes at once as it has environments. Watchers need it to have one."""

    def __init__(
        self,
        envs: Sequence[FlatEnv],
        max_steps: int | None,
        cap_option: str | None = "eval.max_steps",  # None: cut episodes without a warning
        deterministic: bool = True,
        own_keys: Collection[str] = (),  # of an environment's state, which training's leaves alone
    ) -> None:
        self.own_keys = own_keys
        self.envs, self.cap_option, self.deterministic = envs, cap_option, deterministic
        spec = envs[0].env.spec
        self.limit = spec.max_episode_steps if spec is not None else None
        self.max_steps = max_steps or (None if self.limit else MAX_EPISODE_STEPS)

    def play(
        self, policy: SavedPolicy, seeds: Sequence[int], watchers: Sequence[Watcher] = ()
    ) -> list[Episode]:
        return [episode for ended in self.stepwise(policy, seeds, watchers) for episode in ended]

    def stepwise(
        self, policy: SavedPolicy, seeds: Sequence[int], watchers: Sequence[Watcher] = ()
    ) -> Iterator[list[Episode]]:
        """Pauses after each step, with the episodes that are then complete."""
        policy, count = for_acting(policy), len(self.envs)
        for first in range(0, len(seeds), count):
            yield from self._together(policy, seeds[first : first + count], watchers)

    @torch.no_grad()
    def _together(
        self, policy: SavedPolicy, seeds: Sequence[int], watchers: Sequence[Watcher]
    ) -> Iterator[list[Episode]]:
        envs = running = list(self.envs[: len(seeds)])
        for env, seed in zip(envs, seeds, strict=True):
            env.take_on(without(policy.env_state, self.own_keys))
            env.reset(Start(seed))
        for watcher in watchers:
            watcher.opened(Start(seeds[0]), envs[0].obs)
        first, reward = np.ones(len(envs), bool), np.zeros(len(envs), np.float32)
        carry, widened = policy.initial(len(envs)), _widening(envs[0].spec.obs, policy.spec.obs)
        explore = None if self.deterministic else sampling(policy, stream(seeds[0], "sampling"))
        changes = _ActionChanges()
        while True:
            timestep = TimeStep(widened([env.obs for env in running]), first, reward * ~first)
            actions, carry, _ = policy.act(timestep, carry, explore)
            if policy.spec.action.continuous:
                changes.add(running, actions.clip(-1, 1) if policy.spec.action.bounded else actions)
            outcomes = [self._step(*pair, watchers) for pair in zip(running, actions, strict=True)]
            if not (going := [i for i, outcome in enumerate(outcomes) if not outcome.is_last]):
                break
            if len(going) < len(running):
                running = [running[i] for i in going]
                carry = {name: column[going] for name, column in carry.items()}
            first = np.array([env.lost_life for env in running], bool)
            reward = np.array([outcomes[i].reward for i in going], np.float32)
            yield []
        for watcher in watchers:
            watcher.closed(envs[0].episode)
        yield [env.episode._replace(action_change=changes.mean(env)) for env in envs]

    def _step(self, env: FlatEnv, action: Array, watchers: Sequence[Watcher]) -> Outcome:
        outcome = env.step(action)
        if env.episode.length == self.max_steps and not outcome.is_last:
            outcome = outcome._replace(truncated=True)
            self._warn_of_cap()
        for watcher in watchers:
            watcher.stepped(action, outcome)
        return outcome

    def _warn_of_cap(self) -> None:
        if self.cap_option is not None:
            log.warning(
                "The task has %s, and evaluation cuts episodes at %d steps. Set %s to change that "
                "cap.",
                f"a time limit of {self.limit:,}" if self.limit else "no time limit",
                self.max_steps,
                self.cap_option,
            )
            self.cap_option = None


class _ActionChanges:
    def __init__(self) -> None:
        self.last: dict[FlatEnv, Array] = {}
        self.totals: dict[FlatEnv, float] = {}

    def add(self, envs: Sequence[FlatEnv], actions: Array) -> None:
        for env, action in zip(envs, actions, strict=True):
            if env in self.last:
                change = float(abs(action - self.last[env]).mean())
                self.totals[env] = self.totals.get(env, 0.0) + change
            self.last[env] = action

    def mean(self, env: FlatEnv) -> float | None:
        return self.totals[env] / (env.episode.length - 1) if env in self.totals else None


def _widening(seen: Observations, whole: Observations) -> Callable[[list[Array]], Array]:
    """A policy in training takes the critic's entries too, and ignores them. They become zeros."""
    columns = np.array(whole.columns_of(seen)) if seen.size < whole.size else slice(None)

    def widened(rows: list[Array]) -> Array:
        obs = np.zeros((len(rows), whole.size), np.float32)
        obs[:, columns] = rows
        return obs

    return widened


def sampling(policy: SavedPolicy, rng: np.random.Generator) -> Explore | None:
    """What makes a trained policy sample its own distribution, with no exploration noise."""
    clock = Clock(budget=1)
    clock.steps = clock.budget
    return None if policy.is_deterministic else Explore(rng, clock)


def warn_if_deterministic(policy: SavedPolicy, option: str) -> None:
    if policy.is_deterministic:
        log.warning("%s changes nothing: a %s policy has one action.", option, policy.kind)


@contextmanager
def evaluation_envs(
    settings: EnvConfig, policy: SavedPolicy, episodes: int, seed: int = 0, fast: bool = False
) -> Iterator[list[FlatEnv]]:
    """One, or several for a planner, which searches for all at once. Stock, unless `fast`."""
    make = make_training_env if fast else make_stock_env
    count = min(episodes, MAX_AT_ONCE) if policy.plans and not settings.single_instance else 1
    with ExitStack() as stack:
        rng = stream(seed, "making", "evaluation")
        made = [stack.enter_context(make(settings, draw_seed(rng))) for _ in range(count)]
        yield [FlatEnv(env, policy.own_spec, settings) for env in made]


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
    if distances := [episode.distance for episode in episodes if episode.distance is not None]:
        means["goal_distance"] = float(np.mean(distances))
    if changes := [one.action_change for one in episodes if one.action_change is not None]:
        means["action_change"] = float(np.mean(changes))
    for key in dict.fromkeys(key for episode in episodes for key in episode.info or ()):
        total, steps = np.sum([(episode.info or {}).get(key, (0, 0)) for episode in episodes], 0)
        means[f"info/{key}"] = float(total / steps)
        means[f"info_sum/{key}"] = float(total / len(episodes))
    return means


def summarise(episodes: Sequence[Episode]) -> dict[str, Any]:
    """The object that `rl-eval --json` prints and `summary.json` holds."""
    means = statistics(episodes)
    nested: dict[str, dict[str, float]] = {}
    for tag, mean in means.items():
        if "/" in tag:
            kind, _, key = tag.partition("/")
            nested.setdefault(kind, {})[key] = mean
    return {
        "return_mean": means["return"],
        "return_std": float(np.std([episode.reward for episode in episodes])),
        "success_rate": means.get("success_rate"),
        "episodes": len(episodes),
        **({"cost_mean": means["episode_cost"]} if "episode_cost" in means else {}),
        **({"goal_distance": means["goal_distance"]} if "goal_distance" in means else {}),
        **nested,
    }
