"""Playing a stored policy: to score it, and to record demonstrations or videos of it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import torch

from rl_train.core.errors import InputError
from rl_train.evaluation.evaluator import (
    Evaluator,
    evaluation_envs,
    summarise,
    warn_if_deterministic,
)
from rl_train.evaluation.loading import bind_env, env_for, open_policy, require_same_spaces
from rl_train.evaluation.recording import Recording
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
    stored = open_policy(path)
    settings = env_for(path, stored, env_name, changes)
    bind_env(stored.policy, settings)
    if not deterministic:
        warn_if_deterministic(stored.policy, "--stochastic")
    at_once = 1 if record or in_window else episodes
    shown = with_window(settings) if in_window else settings
    with evaluation_envs(shown, stored.policy, at_once) as envs:
        if in_window:
            require_window(envs[0].env, settings)
        require_same_spaces(stored.policy, envs[0].env)
        evaluator = Evaluator(envs, max_steps, "--max-steps", deterministic)
        seeds = range(seed, seed + episodes)
        if record is None:
            return summarise(evaluator.play(stored.policy, seeds))
        recording = Recording(record.path, envs[0], record.successes_only, record.with_actions)
        played = evaluator.play(stored.policy, seeds, [recording])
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

    stored = open_policy(path)
    settings = env_for(path, stored, env_name, changes)
    bind_env(stored.policy, settings)
    with closing(Camera(settings, stored.policy.spec, max_steps, deterministic)) as camera:
        require_same_spaces(stored.policy, camera.env)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror}.") from error
        seeds = range(seed, seed + episodes)
        with closing(Mp4Files(folder, seeds)) as files:
            camera.record(stored.policy, seeds, files)
    print(f"The videos are in {folder}")
