"""PPO on an EnvPool task beside rsl_rl, both with rsl_rl's settings. Run it on an idle machine.

Rates leave out start-up, the first iteration and evaluation. The return is the final policy's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from rl_train.system.machine import processor_name, usable_cores

ENVS, ROLLOUT = 128, 24 * 128
# Where our defaults for many environments differ from rsl_rl's.
SETTINGS = (
    "algo=ppo algo.log_std=0 algo.value_weight=1 algo.value_clip=0.2 algo.max_grad_norm=1 "
    "algo.normalise_reward=false algo.optimiser_eps=1e-8 algo.init=fan_in algo.output_scale=1 "
    "algo.inputs.robust=false algo.separate_clipping=true device=cpu device.precision=fp32"
)
MODES = ["device.compile=false", "device.compile=true"]


def ours(task: str, iterations: int, seed: int, settings: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        run = (
            f"{SETTINGS} {settings} env=envpool:{task} env.num_envs={ENVS} seed={seed} "
            f"steps={iterations * ROLLOUT} log.every={ROLLOUT} eval.every=0 eval.episodes=20 "
            f"hydra.run.dir={folder}"
        )
        command = [sys.executable, "-m", "rl_train.cli.train", *run.split()]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        first, *later = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    played = sum(line.get("time/eval_seconds", 0) for line in later)
    seconds = later[-1]["time/wall_seconds"] - first["time/wall_seconds"] - played
    return (later[-1]["step"] - first["step"]) / seconds, later[-1]["eval/return"]


def peer(python: str, task: str, iterations: int, seed: int) -> tuple[float, float]:
    script = Path(__file__).with_name("peer_rsl_rl.py")
    command = [python, script, task, *map(str, (ENVS, iterations, usable_cores(), seed))]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rate, score = json.loads(printed.splitlines()[-1])
    return rate, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers_python", help="a Python that has rsl-rl-lib and envpool")
    parser.add_argument("--task", default="HalfCheetah-v5", help="with a flat observation")
    parser.add_argument("--iterations", type=int, default=150)
    parser.add_argument("--seeds", type=int, nargs="+", default=[31, 32, 33])
    parser.add_argument("--settings", nargs="+", default=MODES, help="a row for each")
    args = parser.parse_args()
    print(f"{processor_name()}, {usable_cores()} cores\n")
    print("| Seed | Contender | Steps/s | x rsl_rl | Return |", "|---" * 5 + "|", sep="\n")
    for seed in args.seeds:
        results = {"rsl_rl": peer(args.peers_python, args.task, args.iterations, seed)}
        results |= {given: ours(args.task, args.iterations, seed, given) for given in args.settings}
        for who, (rate, score) in results.items():
            ratio = rate / results["rsl_rl"][0]
            print(f"| {seed} | {who} | {rate:.0f} | {ratio:.2f} | {score:.0f} |", flush=True)


if __name__ == "__main__":
    main()
