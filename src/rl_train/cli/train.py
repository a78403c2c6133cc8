"""`rl-train`."""

import argparse
import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NoReturn

from rl_train.cli.exits import exit_status
from rl_train.config.catalogue import Catalogue
from rl_train.config.hydra_settings import require_sweep
from rl_train.config.overrides import key_of, quoted
from rl_train.config.spelling import nearest_key, require_well_formed
from rl_train.config.trees import flatten
from rl_train.config.yaml_files import yaml_files
from rl_train.core.errors import InputError, nearest
from rl_train.system.text import printable

USAGE = """\
Train a reinforcement-learning agent. Settings are Hydra overrides.

What to pick: name the task, and leave the rest. The default, algo=auto, picks the strongest
learner for it. Beyond that:

  the simulator is very fast, or batched       algo=ppo
  goals are far from where episodes start      goals=hgg, or goals=graph_hgg round obstacles
  you have demonstrations                      demos=FILE, or algo=bc demos=FILE to clone them
  it does not learn                            rl-check env=TASK says what may be wrong

  rl-train env=FetchPush                       one run, in a new folder under outputs/
  rl-train -m algo=td3,sac seed=1,2,3          a sweep
  rl-train resume=RUN_DIR [steps=N]            continue a run
  rl-train rerun=RUN_DIR seed=2                a stored run's settings, with another seed
  rl-train algo=sac env=Hopper --cfg job       show every setting of a run
  rl-train algo=sac env=Hopper --explain       show where its values came from
"""
COMMON_SETTINGS = """\
Common settings: steps, seed, algo.lr, algo.gamma, algo.batch_size, algo.hidden, env.num_envs,
  env.features, env.mirrors, +env.kwargs.NAME, eval.every, eval.episodes, eval.stop_at, eval.video,
  checkpoint.every, device.precision, device.threads, hydra.run.dir, hydra.sweep.dir,
  launcher.jobs, search.trials, env.wrappers, init, name, max_minutes, logger
env also takes any Gymnasium id, module:Name-v0 included.
"""
NO_PRIMARY_CONFIG = (
    "The primary config is fixed. Put yours in DIR/experiment/NAME.yaml, and use "
    "--config-dir DIR +experiment=NAME"
)
GROUPS_FIRST = ("algo", "env", "replay", "relabel", "goals")
ALGORITHM_FAMILIES = {
    "The default": "auto",
    "Off-policy, for continuous actions": "simba_v2 sac td3 td7 tqc crossq redq ddpg sac_v",
    "Off-policy, for discrete actions": "c51 rainbow dqn sarsa",
    "Policy gradients, for any actions": "ppo cppo trpo vmpo vtrace a2c trac",
    "For goals": "her hgg uvd",
    "Planning in a learned model": "tdmpc2 muzero pets mpc",
    "Imitation": "bc flow_bc bco distill gail gaifo vdi",
    "Offline": "iql td3_bc",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    words = [_as_typed(word) for word in (sys.argv[1:] if argv is None else argv)]
    args, unknown = parser.parse_known_intermixed_args(words)
    return exit_status(
        parser.prog, lambda: _refuse_flag(unknown[0], words) if unknown else _run(args, parser)
    )


def _as_typed(word: str) -> str:
    """In an ASCII locale, accents arrive as raw bytes. A path needs those, and a name is text."""
    if key_of(word) != "name":
        return word
    return word.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("rl-train", add_help=False)
    add = parser.add_argument
    add("overrides", nargs="*", metavar="KEY=VALUE")
    add("-h", "--help", action="store_true", help="show this")
    add("-m", "--multirun", action="store_true", help="run every combination of the values")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the config and stop")
    add("--explain", action="store_true", help="show what set each changed setting, and stop")
    add("-p", "--package", help="with --cfg, show only this node")
    add("--resolve", action="store_true", help="with --cfg, resolve interpolations")
    add(
        "-cd", "--config-dir", type=Path, help="a folder of your own env, algo and experiment files"
    )
    topics = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add("-i", "--info", nargs="?", const="all", choices=topics, help="show Hydra's view and stop")
    add("-sc", "--shell-completion", metavar="install=bash", help="print a tab-completion script")
    add("--version", action="store_true", help="show the version")
    add("-cn", "-cp", dest="hydra_primary", help=argparse.SUPPRESS)  # else read as --cfg n
    return parser


def _run(args: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    if args.hydra_primary:
        raise InputError(NO_PRIMARY_CONFIG)
    if args.help:
        texts = USAGE, parser.format_help(), _options(args.config_dir), COMMON_SETTINGS
        print(*texts, sep="\n", end="")
    elif args.shell_completion:
        from rl_train.cli.completion import shell_completion

        print(shell_completion(args.shell_completion))
    elif args.version:
        from importlib.metadata import version

        print(f"rl-train {version('rl-train')}")
    elif args.explain:
        _explain(args)
    elif args.cfg or args.info:
        _show_config(args)
    elif _is_sweep(args):
        from rl_train.sweeps.run import run_sweep

        return 0 if run_sweep(args.overrides, args.config_dir) else 1
    else:
        from rl_train.api import train
        from rl_train.training.display import score_text

        result = train(args.overrides, config_dir=args.config_dir)
        summary = result.summary
        ended = f"{summary['stopped_by']} stopped it at" if "stopped_by" in summary else "Finished"
        print(f"{ended} {summary['steps']:,} steps: {score_text(summary['eval'])}")
        print(f"Saved in {printable(str(result.run_dir))}")
    return 0


def _is_sweep(args: argparse.Namespace) -> bool:
    require_well_formed(args.overrides)
    keys = set(map(key_of, args.overrides))
    is_sweep: bool = args.multirun
    if not is_sweep and "resume" not in keys and (args.config_dir or "hydra.mode" in keys):
        from rl_train.config.compose import Composer

        is_sweep = Composer(args.config_dir).is_multirun(args.overrides)
    if is_sweep:
        require_sweep(args.overrides)
    return is_sweep


def _refuse_flag(word: str, words: list[str]) -> NoReturn:
    """Other trainers take `--algo td3`."""
    from rl_train.config.compose import Composer

    flag, _, value = word.partition("=")
    if flag in ("--config-name", "--config-path"):
        raise InputError(NO_PRIMARY_CONFIG)
    if meant := nearest(flag, re.findall(r"--[\w-]+", _parser().format_help()), cutoff=0.85):
        raise InputError(f"Unknown option {flag}. Did you mean {meant}?")
    following = next(iter(words[words.index(word) + 1 :]), "-")
    value = value or ("true" if following.startswith("-") or "=" in following else following)
    raw, key = Composer().compose([]).raw, flag.lstrip("-").replace("-", "_")
    known = [*raw, *dict(flatten(raw)), "+experiment"]
    setting = key if key in known else nearest_key(key, known)
    example = f"write {setting}={value}" if setting else "see --help"
    raise InputError(f"Unknown option {flag}. Settings are KEY=VALUE, with no dashes: {example}")


def _options(config_dir: Path | None) -> str:
    catalogue = Catalogue([config_dir] if config_dir else [])
    found = {
        sub.name for folder in catalogue.folders for sub in folder.glob("*") if yaml_files(sub)
    }
    lines = []
    for group in [*GROUPS_FIRST, *sorted(found - set(GROUPS_FIRST))]:
        options = catalogue.options(group)
        width = max(map(len, options), default=0)
        lines.append(f"+{group}=" if group == "experiment" else f"{group}=")
        for heading, names in _by_family(options) if group == "algo" else [("", list(options))]:
            lines += [f" {heading}:"] if heading else []
            lines += [f"  {name:{width}}  {options[name].summary}" for name in names]
        lines.append("")
    return "\n".join(lines)


def _by_family(algorithms: Collection[str]) -> list[tuple[str, list[str]]]:
    left, families = dict.fromkeys(algorithms), []
    for heading, members in ALGORITHM_FAMILIES.items():
        families.append((heading, [name for name in members.split() if name in left]))
        left = {name: None for name in left if name not in members.split()}
    return [(heading, names) for heading, names in [*families, ("Others", list(left))] if names]


def _first_job(args: argparse.Namespace) -> list[str]:
    """The overrides of the run, or of a sweep's first job."""
    if not _is_sweep(args):
        return list(args.overrides)
    from rl_train.sweeps.jobs import Sweep

    return Sweep(args.overrides, args.config_dir).first.overrides


def _explain(args: argparse.Namespace) -> None:
    from rl_train.config.compose import Composer
    from rl_train.config.explain import explanation

    if args.cfg or args.info:
        raise InputError(f"Give either --explain or {'--cfg' if args.cfg else '--info'}.")
    if {"resume", "rerun"} & set(map(key_of, args.overrides)):
        raise InputError(
            "--explain is for a new run. A resumed one, or a rerun, keeps the settings in its "
            ".hydra/config.yaml, whatever today's presets are."
        )
    print(explanation(Composer(args.config_dir), _first_job(args)))


def _show_config(args: argparse.Namespace) -> None:
    from rl_train.config.compose import Composer
    from rl_train.config.hydra_loader import CONFIG_NAME

    given = _first_job(args)
    composer = Composer(args.config_dir)
    run_dir = composer.compose(given).run_dir  # checks the settings
    cfg = composer.with_presets(given)
    if args.resolve:  # Hydra drops the job's settings before it resolves its own
        cfg.hydra.run.dir = cfg.hydra.runtime.output_dir = str(run_dir)
    if args.cfg:
        composer.loader.printer(cfg).show_cfg(CONFIG_NAME, [], args.cfg, args.package, args.resolve)
    else:
        composer.loader.printer(cfg).show_info(args.info, CONFIG_NAME, list(map(quoted, given)))


if __name__ == "__main__":
    sys.exit(main())
