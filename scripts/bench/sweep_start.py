"""How long the first job of a 1,000-job sweep takes to start, in wall and in CPU seconds."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from rl_train.system.machine import processor_name

SWEEP = ["algo=td3,sac", "env=Pendulum", "seed=range(500)", "launcher.jobs=1"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("rl-train")
        began = time.monotonic()
        sweep = psutil.Popen(
            [program, "-m", *SWEEP, f"hydra.sweep.dir={folder}"], stdout=subprocess.DEVNULL
        )
        try:
            while not any(Path(folder).glob(".sweep/*/*/progress")):
                if sweep.poll() is not None:
                    sys.exit("The sweep ended before a job began.")
                time.sleep(0.05)
            wall = time.monotonic() - began
            cpu = sum(sum(one.cpu_times()[:2]) for one in [sweep, *sweep.children(recursive=True)])
        finally:
            sweep.terminate()
            sweep.wait()
    print(f"{processor_name()}: the first job began after {wall:.1f} s ({cpu:.1f} s of CPU)")


if __name__ == "__main__":
    main()
