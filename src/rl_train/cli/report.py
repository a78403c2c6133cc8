"""`rl-report`."""

import argparse
import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from rl_train.cli.exits import exit_status
from rl_train.core.errors import InputError
from rl_train.system.text import printable


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "rl-report", description="Compare runs, grouped by their settings with seeds aside."
    )
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="DIR", help="a run, or a folder of runs")
    add("--out", type=Path, metavar="DIR", help="also write CSV tables, curves and an HTML page")
    add("--threshold", type=float, metavar="SCORE", help="time how long runs take to reach it")
    add("--metric", metavar="KEY", help="rank by this logged value, as in eval/info/energy")
    add("--minimise", "--minimize", action="store_true", help="less is better")
    add("--at", type=float, metavar="STEPS", help="compare at this step; default: each budget")
    add(
        "--mix-tasks",
        action="store_true",
        help="rank runs together though env.kwargs or the like differ",
    )
    add("--list", action="store_true", help="list the finished runs with their folders")
    add("--json", action="store_true", help="print one JSON object in place of the tables")
    args = parser.parse_args(argv)
    return exit_status(parser.prog, lambda: _run(args))


def _run(args: argparse.Namespace) -> None:
    from rl_train.report.compare import compare
    from rl_train.report.runs import read_runs
    from rl_train.report.tables import as_json, print_tables

    if args.list:
        from rl_train.report.listing import list_runs

        given = args.out, args.threshold, args.metric, args.at
        if args.mix_tasks or args.minimise or any(one is not None for one in given):
            raise InputError("--list compares nothing, so it takes only --json.")
        list_runs(read_runs(args.folders), args.json)
        return
    if args.threshold is not None and not math.isfinite(args.threshold):
        raise InputError("--threshold must be a finite number.")
    if args.at is not None and not (args.at >= 1 and args.at.is_integer()):
        raise InputError("--at must be a whole number of steps, at least 1.")
    ranking = args.metric, args.minimise, args.at and int(args.at)
    comparison = compare(read_runs(args.folders), args.threshold, args.mix_tasks, *ranking)
    if args.out is not None:
        from rl_train.report.files import write_files

        try:
            page = write_files(comparison, args.out.expanduser())
        except OSError as error:
            raise InputError(f"Cannot write to {args.out}: {error.strerror}.") from error
    if args.json:
        print(json.dumps(as_json(comparison), allow_nan=False))
        return
    print_tables(comparison)
    print(printable(f"Curves and tables: {page}") if args.out else "For curves, add --out DIR.")


if __name__ == "__main__":
    sys.exit(main())
