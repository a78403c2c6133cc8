"""`rl-eval`."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rl_train.cli.exits import exit_status
from rl_train.core.errors import InputError, RunError, describe
from rl_train.storage.files import strict_json
from rl_train.system.text import figure

if TYPE_CHECKING:
    from rl_train.report.conditions import Condition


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
        help="change a setting of the environment, as in env.kwargs.g=5; with 5,10 score each",
    )
    add("--heatmap", type=Path, metavar="FILE.png", help="draw the scores of a grid of --set")
    add("--metric", metavar="KEY", help="what the heat map shows; default: success, else return")
    add("--stochastic", action="store_true", help="sample the policy's actions")
    add("--render", action="store_true", help="watch in a window")
    add("--json", action="store_true", help="print one JSON object, or a list for a grid")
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
    if args.metric and not args.heatmap:
        raise InputError("--metric chooses what --heatmap FILE.png shows.")
    from rl_train.report import conditions

    grid = conditions.conditions(args.changes)
    if args.heatmap:
        conditions.require_heat_map(args.heatmap.expanduser(), grid)
    if grid[0].values:
        _score_grid(args, grid)
        return
    result = _score(args, args.changes)
    if args.json:
        print(strict_json(result))
        return
    from rl_train.training.display import spread_text

    print(spread_text(result))
    if info := result.get("info"):
        rows = [[key, figure(mean), figure(result["info_sum"][key])] for key, mean in info.items()]
        conditions.print_rows([["info", "mean over steps", "sum over an episode"], *rows])


def _score(args: argparse.Namespace, changes: list[str]) -> dict[str, Any]:
    from rl_train.evaluation.loading import import_modules
    from rl_train.evaluation.scoring import Record, record_videos, score_policy

    played = args.path, args.env, args.episodes, args.seed, args.max_steps
    conditions = changes, not args.stochastic
    record = args.record and Record(
        args.record.expanduser(), args.successes_only, not args.without_actions
    )
    with redirect_stdout(sys.stderr):  # whatever the environment prints must not spoil the JSON
        import_modules(args.modules)
        if args.video is not None:
            record_videos(*played, args.video.expanduser(), *conditions)
        return score_policy(*played, record, *conditions, args.render)


def _score_grid(args: argparse.Namespace, grid: "list[Condition]") -> None:
    from rl_train.report import conditions

    if args.video or args.record or args.render:
        raise InputError("--video, --record and --render take one value for each --set.")
    results: list[dict[str, Any]] = []
    try:
        for changes, values in grid:
            results.append({"set": values, **_score(args, changes)})
    except Exception as error:
        kind = InputError if isinstance(error, InputError) else RunError
        raise kind(f"With {' '.join(changes)}: {describe(error)}") from error
    finally:  # what has been scored is not lost to a condition that fails
        if results and args.json:
            print(strict_json(results))
        elif results:
            conditions.print_table(results)
    if args.heatmap:
        conditions.write_heat_map(results, args.metric, args.heatmap.expanduser())


if __name__ == "__main__":
    sys.exit(main())
