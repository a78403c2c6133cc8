"""Facts about the machine and the installed packages. Imports no torch."""

import importlib.metadata
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path

import psutil

RECORDED_PACKAGES = ("rl-train", "torch", "numpy", "gymnasium", "gymnasium-robotics", "mujoco")
LOAD_SAMPLE_SECONDS = 0.1


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, psutil.cpu_count(logical=False) or allowed or 1)


def share_cores_if_busy() -> None:
    """Makes torch's threads sleep between operations if other programs hold some of the cores.

    They spin by default, which is a little quicker on free cores, and many times slower on shared
    ones. Results are the same either way. OpenMP reads the choice once, as torch is imported.
    """
    if "torch" in sys.modules:
        return
    idle = sum(1 - busy / 100 for busy in psutil.cpu_percent(LOAD_SAMPLE_SECONDS, percpu=True))
    if round(idle) < usable_cores():
        os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def processor_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
