"""Evidence from the task itself: what its goal rules say, and what fixed policies do in it."""

import itertools
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rl_train.core.protocols import Array, Start
from rl_train.core.rng import draw_seed
from rl_train.core.spec import Actions
from rl_train.envs.episode import FlatEnv
from rl_train.envs.generators import OwnGenerators
from rl_train.envs.task import Task
from rl_train.findings.evidence import Baseline, Goals
from rl_train.findings.tallies import Experience, Reach, Sample, Table

IDLE_EPISODES = 10
HOLDS = (1, 8, 32)  # steps

Stepping = Callable[[], bool]  # called before each step: whether to take it


def goal_facts(task: Task) -> tuple[Goals | None, Reach | None]:
    """Takes no step."""
    if (rules := task.goals) is None:
        return None, None
    achieved, desired = rules.trial_goals
    there = away = math.nan
    with OwnGenerators():
        radius = task.success_radius if rules.are_points else math.nan
        if not (rules.has_state or rules.reward_rule.reads_info):
            there, away = (
                float(np.median(rules.reward_rule(achieved, goals, None)))
                for goals in (achieved, desired)
            )
    return Goals(radius, there, away), Reach(task.spec.obs, desired) if radius > 0 else None


def idle_actions(actions: Actions) -> Iterator[Array]:
    """Zero where the bounds allow it, else their middle; of several choices, the first."""
    if not actions.continuous:
        return itertools.repeat(np.zeros(actions.size, np.int64))
    zero = -actions.centre / np.where(actions.radius > 0, actions.radius, 1)
    return itertools.repeat(np.where(np.abs(zero) <= 1, zero, 0).astype(np.float32))


def random_actions(actions: Actions, rng: np.random.Generator, hold: int = 1) -> Iterator[Array]:
    """Each is held for up to `hold` steps, which gets further than jitter does."""
    while True:
        yield from itertools.repeat(actions.random(rng, 1)[0], int(rng.integers(hold)) + 1)


def at_most(steps: int) -> Stepping:
    taken = itertools.count()
    return lambda: next(taken) < steps


def play(
    env: FlatEnv, seed: int, actions: Iterable[Array], goes_on: Stepping, seen: Experience
) -> Iterator[int]:
    """One episode, or as much as `goes_on` allows. Yields a checksum of each step."""
    obs = env.reset(Start(seed))
    for action in itertools.takewhile(lambda _: goes_on(), actions):
        outcome = env.step(env.nearest_allowed(action))
        step = {"obs": obs, "next_obs": outcome.obs, "reward": outcome.reward}
        step["terminated"], obs = outcome.terminated, outcome.obs
        seen.add({k: np.asarray(v)[None] for k, v in step.items()}, [env.episode] * outcome.is_last)
        yield zlib.crc32(np.append(obs, [outcome.reward, outcome.is_last]).tobytes())
        if outcome.is_last:
            return


def baseline(
    env: FlatEnv, rng: np.random.Generator, episodes: int, limit: Callable[[], Stepping]
) -> Baseline:
    """Idle episodes within one `limit`. Then the same seeds with other actions, until one tells."""
    idle, actions, goes_on = Experience(), env.spec.action, limit()
    traces: dict[int, list[int]] = {}
    while len(traces) == idle.episodes.added < episodes:
        seed = draw_seed(rng)
        traces[seed] = list(play(env, seed, idle_actions(actions), goes_on, idle))
    found, same, goes_on = Baseline(idle.episodes if len(idle.episodes) else None), 0, limit()
    for (seed, trace), hold in zip(traces.items(), itertools.cycle(HOLDS)):
        other = play(env, seed, random_actions(actions, rng, hold), goes_on, Experience())
        for expected, checksum in zip(trace, other, strict=False):
            if checksum != expected:
                return found
            same += 1
    return found._replace(unaffected_steps=same)


def scores(episodes: Table) -> dict[str, Any]:
    """In the form of an evaluation."""
    returns, success = Sample.of(episodes["return"]), episodes["success"]
    rate = None if np.isnan(success).all() else float(np.nan_to_num(success).mean())
    spread = {"return_mean": returns.mean, "return_std": returns.std}
    return {**spread, "success_rate": rate, "episodes": episodes.added}
