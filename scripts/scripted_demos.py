"""Recording a scripted demonstrator's successful episodes."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from rl_train.core.protocols import Array
from rl_train.demos.episode import leaves
from rl_train.demos.npz import write_npz
from rl_train.envs.adapters.fetch_stepper import with_fast_steps

OPEN, SHUT = 1.0, -1.0
# Of the unwrapped environment, which it reads as it goes.
Demonstrator = Callable[[Any, np.random.Generator], Iterator[Array]]


def record(demonstrator: Demonstrator, env_id: str, path: Path, count: int) -> None:
    env, episodes, seed = with_fast_steps(gym.make(env_id)), [], 0
    while len(episodes) < count:
        seen, steps = [env.reset(seed=(seed := seed + 1))[0]], []
        for action in demonstrator(env.unwrapped, np.random.default_rng(seed)):
            observation, reward, _, truncated, info = env.step(action)
            seen.append(observation)
            steps.append({"actions": action, "rewards": reward, "truncations": truncated})
            if truncated:
                break
        if info["is_success"]:
            rows = [leaves(env.observation_space, one) for one in seen]
            episodes.append(_columns(rows) | _columns(steps))
    write_npz(path, episodes)
    print(f"{count} of {seed} episodes succeeded, and are in {path}")


def _columns(rows: list[dict[str, Any]]) -> dict[str, Array]:
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def main(demonstrator: Demonstrator, env_ids: list[str], episodes: int) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env_id", choices=env_ids)
    parser.add_argument("path", type=Path)
    parser.add_argument("--episodes", type=int, default=episodes)
    args = parser.parse_args()
    record(demonstrator, args.env_id, args.path, args.episodes)
