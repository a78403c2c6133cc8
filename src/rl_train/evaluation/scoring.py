"""Playing a stored policy: to score it, and to record demonstrations or videos of it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import torch

from rl_train.evaluation.evaluator import (
    Evaluator,
    evaluation_envs,
    summarise,
    warn_if_deterministic,
)
from rl_train.evaluation.loading import policy_and_env, require_same_spaces
from rl_train.evaluation.recording import Recording, make_folder
from rl_train.evaluation.window import require_window, with_window


class Record(NamedTuple):
    path: Path
    successes_only: bool = False
    with_actions: bool = True


def score_policy(
    path: Path,
    env_name: str | None,
    episodes: int,
    seed: int,
    max_steps: int | None = None,
    record: Record | None = None,
    changes: Sequence[str] = (),
    deterministic: bool = True,
    in_window: bool = False,
) -> dict[str, Any]:
    torch.set_num_threads(1)  # one row at a time gains nothing from more
    policy, settings = policy_and_env(path, env_name, changes)
    if not deterministic:
        warn_if_deterministic(policy, "--stochastic")
    at_once = 1 if record or in_window else episodes
    shown = with_window(settings) if in_window else settings
    with evaluation_envs(shown, policy, at_once) as envs:
        if in_window:
            require_window(envs[0].env, settings)
        require_same_spaces(policy, envs[0].env)
        evaluator = Evaluator(envs, max_steps, "--max-steps", deterministic)
        seeds = range(seed, seed + episodes)
        if record is None:
            return summarise(evaluator.play(policy, seeds))
        recording = Recording(record.path, envs[0], record.successes_only, record.with_actions)
        played = evaluator.play(policy, seeds, [recording])
        recording.write()
        print(f"Recorded {len(recording.episodes)} of {episodes} episodes in {record.path}")
        return summarise(played)


def record_videos(
    path: Path,
    env_name: str | None,
    episodes: int,
    seed: int,
    max_steps: int | None,
    folder: Path,
    changes: Sequence[str] = (),
    deterministic: bool = True,
) -> None:
    from rl_train.evaluation.camera import Camera
    from rl_train.evaluation.video import Mp4Files

    policy, settings = policy_and_env(path, env_name, changes)
    with closing(Camera(settings, policy.spec, max_steps, deterministic)) as camera:
        require_same_spaces(policy, camera.env)
        make_folder(folder)
        seeds = range(seed, seed + episodes)
        with closing(Mp4Files(folder, seeds)) as files:
            camera.record(policy, seeds, files)
    print(f"The videos are in {folder}")
