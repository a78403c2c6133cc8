"""Times a sweep of four equal single-threaded jobs against the same jobs run one by one."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from safetensors.numpy import load_file

from rl_train.system.machine import processor_name, usable_cores

JOB = ["algo=td3", "env=Pendulum", "device=cpu", "device.threads=1"]
SEEDS = ["1", "2", "3", "4"]
TARGET = 0.6  # of the serial time, on two cores


def seconds_to_train(*overrides: str) -> float:
    began = time.perf_counter()
    command = [Path(sys.executable).with_name("rl-train"), *overrides]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def weights(folder: Path) -> dict[str, bytes]:
    arrays = load_file(folder / "policy.safetensors")
    return {name: array.tobytes() for name, array in arrays.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", default=["steps=10000"])
    job = [*JOB, *parser.parse_args().overrides]
    with tempfile.TemporaryDirectory() as scratch:
        alone, swept = Path(scratch, "alone"), Path(scratch, "swept")
        serial = sum(
            seconds_to_train(*job, f"seed={seed}", f"hydra.run.dir={alone / seed}")
            for seed in SEEDS
        )
        together = seconds_to_train(
            "-m", *job, f"seed={','.join(SEEDS)}", f"hydra.sweep.dir={swept}"
        )
        same = all(weights(alone / seed) == weights(swept / f"seed={seed}") for seed in SEEDS)
    print(f"{processor_name()}, {usable_cores()} cores: {' '.join(job)}")
    print(f"one by one {serial:.1f} s, as a sweep {together:.1f} s")
    print(f"ratio {together / serial:.2f} (target {TARGET}); weights equal: {same}")
    return 0 if same and together <= TARGET * serial else 1


if __name__ == "__main__":
    sys.exit(main())
