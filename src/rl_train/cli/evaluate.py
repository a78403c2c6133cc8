"""`rl-eval`."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from rl_train.cli.exits import exit_status
from rl_train.core.errors import InputError
from rl_train.storage.files import strict_json


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("rl-eval", description="Score a policy on fresh episodes.")
    add = parser.add_argument
    add("path", type=Path, metavar="RUN_DIR_OR_POLICY")
    add("--env", metavar="ID", help="default: the task that it was trained on")
    add("--episodes", type=int, metavar="N", help="default: 100, or 10 with --video or --render")
    add("--seed", type=int, default=0, metavar="S", help="episode i is reset with seed S + i")
    add(
        "--max-steps",
        type=int,
        metavar="N",
        help="cut episodes here; by default, only those of a task with no time limit",
    )
    add(
        "--set",
        dest="changes",
        action="append",
        default=[],
        metavar="env.KEY=VALUE",
        help="change a setting of the environment, as in env.kwargs.g=5",
    )
    add("--stochastic", action="store_true", help="sample the policy's actions")
    add("--render", action="store_true", help="watch in a window")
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
    add(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module of yours that registers the policy's networks",
    )
    args = parser.parse_args(argv)
    return exit_status(parser.prog, lambda: _run(args))


def _run(args: argparse.Namespace) -> None:
    if args.episodes is None:
        args.episodes = 10 if args.video or args.render else 100
    if args.episodes < 1 or (args.max_steps is not None and args.max_steps < 1) or args.seed < 0:
        raise InputError("--episodes and --max-steps must be at least 1, and --seed at least 0.")
    if args.record is None and (args.successes_only or args.without_actions):
        raise InputError("--successes-only and --without-actions need --record PATH.")
    from rl_train.evaluation.loading import import_modules
    from rl_train.evaluation.scoring import Record, record_videos, score_policy

    played = args.path, args.env, args.episodes, args.seed, args.max_steps
    conditions = args.changes, not args.stochastic
    record = args.record and Record(
        args.record.expanduser(), args.successes_only, not args.without_actions
    )
    with redirect_stdout(sys.stderr):  # whatever the environment prints must not spoil the JSON
        import_modules(args.modules)
        if args.video is not None:
            record_videos(*played, args.video.expanduser(), *conditions)
        result = score_policy(*played, record, *conditions, args.render)
    if args.json:
        print(strict_json(result))
    else:
        from rl_train.training.display import score_text

        print(f"{score_text(result)} (sd {result['return_std']:.1f}) in {args.episodes} episodes")


if __name__ == "__main__":
    sys.exit(main())
