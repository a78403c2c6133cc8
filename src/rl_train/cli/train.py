"""`rl-train`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from rl_train.cli.exits import exit_status
from rl_train.config.catalogue import Catalogue

USAGE = """\
Train a reinforcement-learning agent. Settings are Hydra overrides.

  rl-train algo=td3 env=FetchPush              one run, in a new folder under outputs/
  rl-train -m algo=td3,sac seed=1,2,3          a sweep
  rl-train resume=RUN_DIR [steps=N]            continue a run
  rl-train algo=sac env=Hopper --cfg job       show every setting of a run
"""
COMMON_SETTINGS = """\
Common settings: steps, seed, algo.lr, algo.gamma, algo.batch_size, algo.hidden, env.num_envs,
  env.features, env.mirrors, +env.kwargs.NAME, eval.every, eval.episodes, eval.stop_at, eval.video,
  checkpoint.every, device.precision, device.threads, hydra.run.dir, hydra.sweep.dir,
  launcher.jobs, search.trials
env also takes any Gymnasium id, module:Name-v0 included.
"""
GROUPS_FIRST = ("algo", "env", "replay", "relabel", "goals")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_intermixed_args(argv)
    return exit_status(parser.prog, lambda: _run(args, parser))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "rl-train",
        description=USAGE,
        add_help=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE")
    add("-h", "--help", action="store_true", help="show this")
    add("-m", "--multirun", action="store_true", help="run every combination of the values")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the config and stop")
    add("-p", "--package", help="with --cfg, show only this node")
    add("--resolve", action="store_true", help="with --cfg, resolve interpolations")
    add(
        "-cd", "--config-dir", type=Path, help="a folder of your own env, algo and experiment files"
    )
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add("-i", "--info", nargs="?", const="all", choices=topics, help="show Hydra's view and stop")
    add("--version", action="store_true", help="show the version")
    return parser


def _run(args: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    if args.help:
        print(parser.format_help(), _options(args.config_dir), COMMON_SETTINGS, sep="\n", end="")
    elif args.version:
        from importlib.metadata import version

        print(f"rl-train {version('rl-train')}")
    elif args.cfg or args.info:
        _show_config(args)
    elif args.multirun:
        from rl_train.sweeps.run import run_sweep

        return 0 if run_sweep(args.overrides, args.config_dir) else 1
    else:
        from rl_train.api import train
        from rl_train.runtime.display import score_text

        result = train(args.overrides, config_dir=args.config_dir)
        summary = result.summary
        print(f"Finished {summary['steps']:,} steps: {score_text(summary['eval'])}")
        print(f"Saved in {result.run_dir}")
    return 0


def _options(config_dir: Path | None) -> str:
    catalogue = Catalogue([config_dir] if config_dir else [])
    found = {path.parent.name for folder in catalogue.folders for path in folder.glob("*/*.yaml")}
    lines = []
    for group in [*GROUPS_FIRST, *sorted(found - set(GROUPS_FIRST))]:
        options = catalogue.options(group)
        width = max(map(len, options), default=0)
        lines.append(f"+{group}=" if group == "experiment" else f"{group}=")
        lines += [f"  {name:{width}}  {option.summary}" for name, option in options.items()]
        lines.append("")
    return "\n".join(lines)


def _show_config(args: argparse.Namespace) -> None:
    from rl_train.config.compose import CONFIG_NAME, Composer
    from rl_train.config.overrides import quoted

    given = args.overrides
    if args.multirun:
        from rl_train.sweeps.jobs import Sweep

        given = Sweep(given, args.config_dir).first.overrides
    composer = Composer(args.config_dir)
    composer.compose(given)  # checks the settings, and leaves their preset in place
    overrides = quoted(given)
    if args.cfg:
        composer.hydra.show_cfg(CONFIG_NAME, overrides, args.cfg, args.package, args.resolve)
    else:
        composer.hydra.show_info(args.info, CONFIG_NAME, overrides)


if __name__ == "__main__":
    sys.exit(main())
