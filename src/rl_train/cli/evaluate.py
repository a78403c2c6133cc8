"""`rl-eval`."""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from rl_train.cli.exits import exit_status
from rl_train.core.errors import InputError
from rl_train.runtime.settings import Evaluation

MAX_STEPS = Evaluation().max_steps


class Record(NamedTuple):
    path: Path
    successes_only: bool = False
    with_actions: bool = True


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("rl-eval", description="Score a policy on fresh episodes.")
    add = parser.add_argument
    add("path", type=Path, metavar="RUN_DIR_OR_POLICY")
    add("--env", metavar="ID", help="default: the task that it was trained on")
    add("--episodes", type=int, metavar="N", help="default: 100, or 10 with --video")
    add("--seed", type=int, default=0, metavar="S", help="episode i is reset with seed S + i")
    add(
        "--max-steps",
        type=int,
        default=MAX_STEPS,
        metavar="N",
        help="for a task with no time limit",
    )
    add("--json", action="store_true", help="print one JSON object")
    add("--video", type=Path, metavar="DIR", help="also write each episode as an MP4 file")
    add(
        "--record",
        type=Path,
        metavar="PATH",
        help="keep demonstrations: an .npz, or Minari's folder",
    )
    add("--successes-only", action="store_true", help="record only the episodes that succeed")
    add("--without-actions", action="store_true", help="record observations alone")
    args = parser.parse_args(argv)
    return exit_status(parser.prog, lambda: _run(args))


def _run(args: argparse.Namespace) -> None:
    if args.episodes is None:
        args.episodes = 100 if args.video is None else 10
    if min(args.episodes, args.max_steps) < 1 or args.seed < 0:
        raise InputError("--episodes and --max-steps must be at least 1, and --seed at least 0.")
    if args.record is None and (args.successes_only or args.without_actions):
        raise InputError("--successes-only and --without-actions need --record PATH.")
    record = args.record and Record(
        args.record.expanduser(), args.successes_only, not args.without_actions
    )
    with redirect_stdout(sys.stderr):  # whatever the environment prints must not spoil the JSON
        if args.video is not None:
            _film(args)
        result = score_stored(args.path, args.env, args.episodes, args.seed, args.max_steps, record)
    if args.json:
        print(json.dumps(result))
    else:
        from rl_train.runtime.display import score_text

        print(f"{score_text(result)} (sd {result['return_std']:.1f}) in {args.episodes} episodes")


def _film(args: argparse.Namespace) -> None:
    from rl_train.runtime.camera import Camera
    from rl_train.runtime.video import Mp4Files
    from rl_train.stored import env_for, introduce, read_stored_policy, require_same_spaces

    stored, folder = read_stored_policy(args.path), args.video.expanduser()
    settings = env_for(args.path, stored, args.env)
    introduce(stored.policy, settings)
    with closing(Camera(settings, stored.policy.spec, args.max_steps)) as camera:
        require_same_spaces(stored.policy, camera.env)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make {folder}: {error.strerror}.") from error
        with closing(Mp4Files(folder)) as files:
            camera.film(stored.policy, range(args.seed, args.seed + args.episodes), files)
    print(f"The films are in {folder}")


def score_stored(
    path: Path,
    env_name: str | None,
    episodes: int,
    seed: int,
    max_steps: int = MAX_STEPS,
    record: Record | None = None,
) -> dict[str, Any]:
    import torch

    from rl_train.recording import Recording
    from rl_train.runtime.evaluator import Evaluator, evaluation_envs, summarise
    from rl_train.stored import env_for, introduce, read_stored_policy, require_same_spaces

    torch.set_num_threads(1)  # one row at a time gains nothing from more
    stored = read_stored_policy(path)
    settings = env_for(path, stored, env_name)
    introduce(stored.policy, settings)
    with evaluation_envs(settings, stored.policy, 1 if record else episodes) as envs:
        require_same_spaces(stored.policy, envs[0].env)
        evaluator = Evaluator(envs, max_steps, "--max-steps")
        seeds = range(seed, seed + episodes)
        if record is None:
            return summarise(evaluator.play(stored.policy, seeds))
        recording = Recording(record.path, envs[0], record.successes_only, record.with_actions)
        played = evaluator.play(stored.policy, seeds, [recording])
        recording.write()
        print(f"Recorded {len(recording.episodes)} of {episodes} episodes in {record.path}")
        return summarise(played)


if __name__ == "__main__":
    sys.exit(main())
