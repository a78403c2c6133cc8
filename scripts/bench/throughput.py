"""Training steps a second, beside Stable-Baselines3 and SBX. Run it on an idle machine.

All sides have the same networks, batch, update ratio and cores. Contenders take turns, and each
is given its best result over the repeats and over its thread settings.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from rl_train.runtime.folder import processor_name, usable_cores


class Work(NamedTuple):
    overrides: str
    warm_up: int
    steps: int
    mflop_per_step: float  # in matrix products


def products(width: int, depth: int, inputs: int, rows: float) -> float:
    """MFLOP of one pass through one network."""
    return 2 * rows * (inputs * width + (depth - 1) * width**2) / 1e6


OFF_POLICY = "recipe=paper algo.learning_starts=100 algo.updates_per_step=1 algo.round_steps=20"
WORKS = {
    # Passes in an update: 3 for the target, 6 for the critics, and 5 for every other actor step.
    "td3_her": Work(
        f"algo=td3 env=FetchPush {OFF_POLICY} algo.target_every=2",
        200,
        400,
        11.5 * products(256, 3, 33, 256),
    ),
    "sac": Work(f"algo=sac env=HalfCheetah {OFF_POLICY}", 200, 400, 16 * products(256, 2, 20, 256)),
    "ppo": Work("algo=ppo env=HalfCheetah recipe=paper", 2048, 4096, 6 * products(64, 2, 17, 10)),
}


def ours(work: Work, settings: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        run = (
            f"{work.overrides} {settings} device=cpu steps={work.warm_up + work.steps} "
            f"log.every={work.warm_up} eval.every=0 eval.episodes=1 hydra.run.dir={folder}"
        )
        command = [sys.executable, "-m", "rl_train.cli.train", *run.split()]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"rl-train {run} failed")
        first, *_, last = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    seconds = last["time/wall_seconds"] - first["time/wall_seconds"] - last["time/eval_seconds"]
    return work.steps / seconds, usage.ru_maxrss / 1024


def peer(python: str, library: str, name: str, threads: int) -> tuple[float, float]:
    work, script = WORKS[name], Path(__file__).with_name("peer_rate.py")
    command = [python, script, library, name, *map(str, (threads, work.warm_up, work.steps))]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rate, megabytes = json.loads(printed.splitlines()[-1])
    return rate, megabytes


def peak_gflops(precision: str) -> float:
    import torch

    torch.set_num_threads(usable_cores())
    square = torch.randn(1024, 1024).to(torch.bfloat16 if precision == "bf16" else torch.float32)
    times = []
    for _ in range(20):
        began = time.perf_counter()
        square @ square
        times.append(time.perf_counter() - began)
    return 2 * 1024**3 / min(times) / 1e9


def main() -> None:
    from rl_train.nets.device import has_native_bf16

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers_python", help="a Python that has stable-baselines3 and sbx-rl")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    args = parser.parse_args()
    cores = usable_cores()
    peaks = {p: peak_gflops(p) for p in ("fp32", "bf16")[: 1 + has_native_bf16("cpu")]}
    print(
        f"{processor_name()}, {cores} cores. Peak GFLOP/s:", {k: round(v) for k, v in peaks.items()}
    )
    print("\n| Work | Contender | Steps/s | x SB3 | x SBX | Peak MB | Share of peak |")
    print("|---|---|---|---|---|---|---|")

    for name in args.works:
        work, results = WORKS[name], []
        for _ in range(args.repeats):
            for threads in sorted({1, cores}):
                results.append(("SB3", peer(args.peers_python, "stable_baselines3", name, threads)))
            results.append(("SBX", peer(args.peers_python, "sbx", name, cores)))
            for precision in peaks if name != "ppo" else ["fp32"]:
                for sampler in ("inline", "process"):
                    settings = f"device.precision={precision} sampler={sampler}"
                    results.append((f"{precision}, {sampler}", ours(work, settings)))
        best = {who: max(r for w, r in results if w == who) for who, _ in results}
        for who, (rate, megabytes) in best.items():
            peak = peaks.get(who.partition(",")[0])
            share = f"{rate * work.mflop_per_step / 1e3 / peak:.0%}" if peak else ""
            ratios = " | ".join(f"{rate / best[other][0]:.1f}" for other in ("SB3", "SBX"))
            print(
                f"| {name} | {who} | {rate:.0f} | {ratios} | {megabytes:.0f} | {share} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
