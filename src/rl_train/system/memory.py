"""How much memory this process may use."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


def memory_limit() -> int:
    """In bytes: the machine's memory, or less under a container, Slurm or `ulimit -v`."""
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    limits = [psutil.virtual_memory().total, address_space, _slurm_limit(), *_cgroup_limits()]
    return min(limit for limit in limits if limit > 0)


def _slurm_limit() -> int:
    per_node, per_cpu, cpus = (
        int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return (per_node or per_cpu * cpus) * 2**20


def _cgroup_limits() -> Iterator[int]:
    """Of the process's control group and of every group above it, in cgroups v2 and v1."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            group = Path(path.lstrip("/"))
            for one in (group, *group.parents):
                with suppress(OSError, ValueError):  # not mounted here, or "max"
                    yield int((CGROUP_ROOT / controllers / one / name).read_text())
