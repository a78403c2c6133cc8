"""`rl-check`."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from rl_train.cli.exits import exit_status
from rl_train.config.overrides import as_override_value, key_of
from rl_train.core.errors import InputError
from rl_train.storage.files import strict_json
from rl_train.system.text import figure, printable

SHOWN_SETTINGS = (
    *("steps", "env.num_envs", "algo.gamma", "algo.lr", "algo.batch_size", "algo.hidden"),
    *("algo.updates_per_step", "algo.learning_starts"),
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "rl-check", description="Examine a task without training, as in: rl-check env=FetchPush"
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE", help="as for rl-train")
    add("-cd", "--config-dir", type=Path, help="a folder of your own config files and modules")
    add("--json", action="store_true", help="print one JSON object")
    args = parser.parse_intermixed_args(argv)
    return exit_status(parser.prog, lambda: _run(args))


def _run(args: argparse.Namespace) -> None:
    from rl_train.config.compose import Composer
    from rl_train.envs.single_instance import kept_open

    if "resume" in map(key_of, args.overrides):
        raise InputError("To examine a stored run's task, write rerun=RUN_DIR.")
    with redirect_stdout(sys.stderr), kept_open():  # the environment may print
        job = Composer(args.config_dir).compose(args.overrides)
        job.require_single_run()
        from rl_train.training.display import print_findings
        from rl_train.training.examination import examine

        found = examine(job)
    if args.json:
        print(strict_json(found))
        return
    for name, text in _lines(found).items():
        print(f"{name + ':':15}{printable(text)}")
    print_findings(found["findings"])
    if not found["findings"]:
        print("No findings.")


def _lines(found: Mapping[str, Any]) -> dict[str, str]:
    limit, settings = found["time_limit"], found["settings"]
    shown = (key for key in SHOWN_SETTINGS if key in settings)
    return {
        "task": found["env"],
        "observations": found["observation_space"],
        "actions": found["action_space"],
        "time limit": f"{limit:,} steps" if limit else "none",
        "speed": f"{figure(found['steps_per_second'])} steps a second",
        "idle policy": _played(found["idle"]),
        "random policy": _played(found["random"]),
        "learner": found["parts"],
        "settings": " ".join(f"{key}={as_override_value(settings[key])}" for key in shown),
        "run time": _duration(found["estimated_seconds"]),
    }


def _played(result: Mapping[str, Any] | None) -> str:
    from rl_train.training.display import spread_text

    return spread_text(result) if result else "no episode ended in the time"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "not estimated"
    size, unit = (3600, "h") if seconds > 6000 else (60, "min") if seconds > 100 else (1, "s")
    rounded = float(f"{seconds / size:.2g}")
    return f"about {rounded:,g} {unit}, before any gain from compiling and workers"


if __name__ == "__main__":
    sys.exit(main())
