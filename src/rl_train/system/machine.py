"""Facts about the machine and the installed packages. Imports no torch."""

import importlib.metadata
import os
import platform
from contextlib import suppress
from pathlib import Path

import loky
import psutil

RECORDED_PACKAGES = ("rl-train", "torch", "numpy", "gymnasium", "gymnasium-robotics", "mujoco")
# Some tens of microseconds: about the gap between two operations of an update.
SPINS = 1000

MAX_THREADS = 1024


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def usable_cores() -> int:
    """Physical cores, within the affinity mask, a container's CPU quota and Slurm's allocation."""
    limits = [loky.cpu_count(), psutil.cpu_count(logical=False)]
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"):  # not every cluster binds its jobs
        if os.environ.get(name, "").isdecimal():
            limits.append(int(os.environ[name]))
    return min(limit for limit in limits if limit)


def limit_spinning() -> None:
    """Makes torch's threads sleep after a short wait for each other. Results are the same.

    By default they spin for milliseconds, which is many times slower once another program takes
    a core. OpenMP reads the choice as torch is imported, here or in a process that this starts.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", str(SPINS))  # GNU's runtime, on Linux
        os.environ.setdefault("KMP_BLOCKTIME", "0")  # LLVM's and Intel's, in milliseconds


def processor_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
