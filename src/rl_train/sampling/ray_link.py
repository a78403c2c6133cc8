"""A worker as a Ray actor. Ray ends it when its owner dies."""

import copy
from typing import Any

import ray

from rl_train.core.errors import RunError, WorkerDied, describe
from rl_train.sampling.worker import Worker


class RayLink:
    def __init__(self) -> None:
        # No reserved CPU: a run's workers must not wait for a place that the run itself holds.
        self.actor: Any = ray.remote(num_cpus=0, scheduling_strategy="SPREAD")(Copying).remote()
        self.answer: Any = None

    def send(self, method: str, *arguments: Any) -> None:
        self.answer = self.actor.call.remote(method, *arguments)

    def is_busy(self) -> bool:
        return not ray.wait([self.answer], timeout=0)[0]

    def receive(self) -> Any:
        try:
            return ray.get(self.answer)
        except ray.exceptions.RayTaskError as error:
            raise RunError(describe(error.cause)) from error
        except ray.exceptions.RayError as error:
            raise WorkerDied("A sampler worker on Ray died") from error

    def close(self) -> None:
        ray.kill(self.actor)
        # If another thread frees one while Ray shuts down, Ray exits the process.
        self.actor = self.answer = None


class Copying(Worker):
    def call(self, method: str, *arguments: Any) -> Any:
        # Arrays from Ray's object store are read-only, and restored state is written to.
        return super().call(method, *copy.deepcopy(arguments))
