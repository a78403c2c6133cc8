"""Joining a Ray cluster, or starting a private one that talks to nothing beyond this machine."""

import importlib.util
import logging
import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from rl_train.core.errors import InputError, describe, missing_extra
from rl_train.system.machine import usable_cores
from rl_train.system.signals import handler_kept, stop_signals_blocked

# Despite its name, this switch keeps Ray on loopback on every system.
MANY_MACHINES = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
# Only weights and rollouts pass through the store; by default it reserves 30% of memory.
OBJECT_STORE_BYTES = 2**28


@contextmanager
def connect(address: str | None) -> Iterator[None]:
    """With no `address`, starts a cluster and stops it afterwards.

    A connection that the process already has, as in a job of `launcher=ray`, is used as it is.
    """
    if importlib.util.find_spec("ray") is None:
        raise missing_extra("Running on Ray", "ray")
    private = {} if address else {MANY_MACHINES: "0"}
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0", **private))
        import ray

        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            # `ray.init` installs one that exits at once, which would lose the checkpoint.
            with handler_kept(signal.SIGTERM):
                if address:
                    _join(address)
                else:
                    _start()
        yield


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Cannot reach a Ray cluster at {address}: {describe(error)}") from error


def _start() -> None:
    import ray

    # Ray's processes inherit the mask, so they outlast a hang-up and the run can checkpoint.
    with stop_signals_blocked([signal.SIGHUP]), private_nodes():
        ray.init(
            "local",
            num_cpus=usable_cores(),
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
        )


@contextmanager
def private_nodes() -> Iterator[None]:
    """Ray nodes that start within this stay on loopback, and ask nothing of the outside."""
    with (
        patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0", MANY_MACHINES: "0"}),
        # Ray reads the switch once, and the caller may have imported it already.
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with no dashboard and no usage statistics, this server asks cloud metadata
        # addresses where it is running, and no option stops that. Tasks and actors do not use it.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield
