"""Training steps a second, beside Stable-Baselines3 and SBX. Run it on an idle machine.

All sides have the same networks, batch, update ratio and cores. Contenders take turns, and each
is given its best result over the repeats and over its thread settings. Compiled rows start with a
warm cache; what compiling costs is in a second table.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from rate import WORKS, measure

from rl_train.system.machine import processor_name, usable_cores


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


def our_contenders(precisions: list[str], samplers: list[str], modes: list[str]) -> dict[str, str]:
    return {
        f"{precision}, {sampler}, {mode}": f"device=cpu device.precision={precision} "
        f"sampler={sampler} device.compile={mode == 'compiled'}"
        for precision in precisions
        for sampler in samplers
        for mode in modes
    }


def fill_cache(name: str, contenders: dict[str, str], cache: str) -> list[str]:
    """Returns a table row for each compiled contender. Only the first finds the cache empty."""
    work, rows = WORKS[name]._replace(steps=WORKS[name].warm_up), []
    for who in (who for who in contenders if who.endswith("compiled")):
        turns = who.replace("compiled", "eager"), who, who
        seconds = [measure(work, contenders[turn], cache).warm_up_seconds for turn in turns]
        rows.append(f"| {name} | {who} | {' | '.join(f'{s:.1f}' for s in seconds)} |")
    return rows


def main() -> None:
    from rl_train.accel.code_cache import why_unavailable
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
    modes, starts = ["eager", "compiled"], []
    if reason := why_unavailable():
        print(f"There are no compiled rows, because {reason}.")
        modes.remove("compiled")
    print("\n| Work | Contender | Steps/s | x SB3 | x SBX | Peak MB | Share of peak |")
    print("|---|---|---|---|---|---|---|")

    for name in args.works:
        work, results = WORKS[name], []
        if name == "ppo":
            contenders = our_contenders(["fp32"], ["inline", "process"], modes)
        else:  # these learners need both cores, so a worker would only slow them
            contenders = our_contenders(list(peaks), ["inline"], modes)
        cache = tempfile.TemporaryDirectory()
        starts += fill_cache(name, contenders, cache.name)
        for _ in range(args.repeats):
            for threads in sorted({1, cores}):
                results.append(("SB3", peer(args.peers_python, "stable_baselines3", name, threads)))
            results.append(("SBX", peer(args.peers_python, "sbx", name, cores)))
            for who, settings in contenders.items():
                results.append((who, measure(work, settings, cache.name)[:2]))
        cache.cleanup()
        best = {who: max(r for w, r in results if w == who) for who, _ in results}
        for who, (rate, megabytes) in best.items():
            peak = peaks.get(who.partition(",")[0])
            share = f"{rate * work.mflop_per_step / 1e3 / peak:.0%}" if peak else ""
            ratios = " | ".join(f"{rate / best[other][0]:.1f}" for other in ("SB3", "SBX"))
            print(
                f"| {name} | {who} | {rate:.0f} | {ratios} | {megabytes:.0f} | {share} |",
                flush=True,
            )

    print("\nSeconds to the end of the warm-up:\n")
    print("| Work | Contender | Eager | Cold cache | Warm cache |", "|---" * 5 + "|", sep="\n")
    print(*starts, sep="\n")


if __name__ == "__main__":
    main()
