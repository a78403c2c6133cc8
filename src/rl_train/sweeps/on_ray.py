"""`launcher=ray`: a Ray task for each job."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rl_train.core.errors import InputError, describe
from rl_train.sampling.ray_cluster import connect
from rl_train.sweeps.config import RayLauncherConfig
from rl_train.sweeps.launcher import Handle, Launcher
from rl_train.sweeps.worker import Order, run_job


@contextmanager
def ray_launcher(settings: RayLauncherConfig) -> Iterator[Launcher]:
    with connect(settings.address):
        yield _Ray(settings)


class _Ray:
    def __init__(self, settings: RayLauncherConfig) -> None:
        import ray

        self.settings, self.resources = settings, ray.cluster_resources()
        self.cores: int | None = int(self.resources.get("CPU", 0)) or None
        if settings.address is None and settings.gpus > self.resources.get("GPU", 0):
            raise InputError(f"launcher.gpus={settings.gpus:g} is more than this machine has.")
        # A fresh process for each job; a killed one is reported, not silently run again.
        self.task = ray.remote(max_calls=1, max_retries=0)(_run_on_ray)

    def submit(self, name: str, order: Order) -> "_Task":
        # A joined cluster may grow. A private one would keep too large a task waiting for ever.
        cores = order.cores if self.settings.address else min(order.cores, self.cores or 1)
        task = self.task.options(name=name, num_cpus=cores, num_gpus=self.settings.gpus)
        # A joined cluster lacks our variables. Ray would show them, if they were a `runtime_env`.
        named = re.findall(r"oc\.env\s*:\s*([\w.-]+)", str(order.job.raw))
        variables = {name: os.environ[name] for name in named if name in os.environ}
        if not self.settings.gpus:  # Ray would leave all visible, and every job take the first
            variables["CUDA_VISIBLE_DEVICES"] = ""
        return _Task(task.remote(order, variables))


def _run_on_ray(order: Order, variables: dict[str, str]) -> int | None:
    os.environ.update(variables)
    return run_job(order)


class _Task(Handle):
    def __init__(self, reference: Any) -> None:
        self.reference = reference
        self.future = reference.future()

    def done(self) -> bool:
        return self.future.done()

    def withdraw(self) -> None:
        import ray

        ray.cancel(self.reference)

    def kill(self) -> None:
        import ray

        ray.cancel(self.reference, force=True)

    def lost_its_machine(self) -> bool:
        import ray

        errors = (ray.exceptions.NodeDiedError, ray.exceptions.LocalRayletDiedError)
        return isinstance(self.future.exception(), errors)

    def close(self) -> str:
        error = self.future.exception()
        return "Its Ray task ended." if error is None else describe(error)
