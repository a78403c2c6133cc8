"""`logger=wandb` and `logger=mlflow`. Each package takes its options from its own variables."""

import importlib
import importlib.util
import logging
import os
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from rl_train.core.errors import describe, missing_extra
from rl_train.core.redaction import remember
from rl_train.storage.folder import read_summary, write_summary

PROJECT = "rl-train"
# Unless the user has set them, these keep each package from reporting to its makers.
PRIVATE = {
    "wandb": {"WANDB_ERROR_REPORTING": "false"},
    "mlflow": {"MLFLOW_DISABLE_TELEMETRY": "true"},
}
# How long a run's end waits for a request, and for work such as setting up a database.
REQUEST_SECONDS, SLOW_SECONDS = 5.0, 120.0
STOP_SECONDS = 3.0  # in all, after a signal

log = logging.getLogger(__name__)


class About(NamedTuple):
    run_dir: Path
    name: str
    hparams: Mapping[str, Any]
    earlier_id: str | None  # of this run in the tracker, before it was resumed


class Line(NamedTuple):
    step: int
    numbers: Mapping[str, float]
    time: float


class Wandb:
    is_slow = True  # its own process sends the data, and closing waits for the upload

    def __init__(self, about: About) -> None:
        import wandb

        self.run = wandb.init(
            project=os.environ.get("WANDB_PROJECT", PROJECT),
            name=about.name,
            id=about.earlier_id,
            resume="allow",
            dir=about.run_dir,
            reinit="create_new",
            settings=wandb.Settings(console="off"),
        )
        self.id: str | None = self.run.id
        self.run.config.update(dict(about.hparams), allow_val_change=True)
        # Its own counter may not go back, and a resumed run repeats some steps.
        self.run.define_metric("*", step_metric="step")

    def write(self, lines: Sequence[Line]) -> None:
        for line in lines:
            self.run.log({**line.numbers, "step": line.step})

    def close(self, status: str) -> None:
        self.run.summary["status"] = status  # W&B knows only finished and failed
        self.run.finish(exit_code=int(status not in ("finished", "interrupted")))


class Mlflow:
    def __init__(self, about: About) -> None:
        import mlflow

        self.about, self.id, self.is_open = about, about.earlier_id, False
        self.unsent: list[Any] = []
        uri = mlflow.get_tracking_uri()
        remember("MLFLOW_PASSWORD", urlsplit(uri).password)  # its errors quote the address
        self.is_slow = not uri.startswith(("http", "databricks"))  # jobs take turns at a database
        with _one_at_a_time(uri):
            self.client = mlflow.MlflowClient()  # creates a new database's tables

    def write(self, lines: Sequence[Line]) -> None:
        from mlflow.entities import Metric
        from mlflow.exceptions import MlflowException

        self.unsent += [
            Metric(_legal(name), value, int(1000 * line.time), line.step)
            for line in lines
            for name, value in line.numbers.items()
        ]
        try:
            self.client.log_batch(self._opened(), self.unsent)
        except MlflowException as error:
            if error.error_code == "INVALID_PARAMETER_VALUE":  # trying again would not help
                self.unsent = []
            raise
        self.unsent = []

    def close(self, status: str) -> None:
        statuses = {"finished": "FINISHED", "interrupted": "KILLED"}
        self.client.set_terminated(self._opened(), statuses.get(status, "FAILED"))

    def _opened(self) -> str:
        from mlflow.entities import Param

        client, about = self.client, self.about
        if self.id is None:
            self.id = client.create_run(self._experiment(), run_name=about.name).info.run_id
        if not self.is_open and about.earlier_id is not None:
            client.update_run(self.id, "RUNNING")
        elif not self.is_open:
            params = [Param(_legal(key), str(value)) for key, value in about.hparams.items()]
            client.log_batch(self.id, params=params)
        self.is_open = True
        return self.id

    def _experiment(self) -> str:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", PROJECT)
        if (found := self.client.get_experiment_by_name(name)) is None:
            try:
                return str(self.client.create_experiment(name))
            except Exception:  # another job may just have made it
                if (found := self.client.get_experiment_by_name(name)) is None:
                    raise
        return str(found.experiment_id)


def _one_at_a_time(uri: str) -> AbstractContextManager[Any]:
    file = unquote(uri.removeprefix("sqlite:///").partition("?")[0])
    return FileLock(f"{file}.lock") if uri.startswith("sqlite:///") else nullcontext()


def _legal(name: str) -> str:
    return re.sub(r"[^\w./ -]", "_", name)


class Service(Protocol):
    id: str | None
    is_slow: bool

    def write(self, lines: Sequence[Line]) -> None: ...

    def close(self, status: str) -> None: ...


SERVICES: dict[str, Callable[[About], Service]] = {"wandb": Wandb, "mlflow": Mlflow}


def require_installed(name: str) -> None:
    if name in SERVICES and importlib.util.find_spec(name) is None:
        raise missing_extra(f"logger={name}", name)


class Tracker:
    """Writes to a service from a thread. Its failures cost one warning, and never the run's time.

    `ids` gets the run's id in the service, once that is known.
    """

    def __init__(self, name: str, about: About, ids: dict[str, str]) -> None:
        self.name, self.about, self.ids = name, about, ids
        self.service: Service | None = None
        self.has_warned = False
        self.queue = SimpleQueue[Line | str]()  # the status comes last
        self.overdue_at = time.monotonic() + SLOW_SECONDS
        for variable, value in PRIVATE[name].items():
            os.environ.setdefault(variable, value)
        with suppress(Exception):  # the thread reports it, but must not import beside training
            importlib.import_module(name)
        self.thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self.thread.start()

    def write(self, step: int, numbers: Mapping[str, float]) -> None:
        self.queue.put(Line(step, numbers, time.time()))

    def close(self, status: str) -> None:
        """Waits for what is left to send, for as long as the service keeps answering."""
        self.queue.put(status)
        latest = time.monotonic() + (STOP_SECONDS if status == "interrupted" else SLOW_SECONDS)
        while self.thread.is_alive() and time.monotonic() < min(latest, self.overdue_at):
            self.thread.join(0.05)
        if self.thread.is_alive():
            self._warn("it did not answer in time")
        summary = read_summary(self.about.run_dir)
        if summary and summary.get("logger_ids", {}) != self.ids:
            with suppress(OSError):  # a full disk has been reported already
                write_summary(self.about.run_dir, {**summary, "logger_ids": dict(self.ids)})

    def _serve(self) -> None:
        lines: list[Line] = []
        status = None
        self._try(lambda service: service.write([]))
        while status is None:
            self.overdue_at = float("inf")
            for item in [self.queue.get(), *(self.queue.get() for _ in range(self.queue.qsize()))]:
                if isinstance(item, str):
                    status = item
                else:
                    lines.append(item)
            self._try(lambda service: service.write(lines))
            if self.service is not None:  # until then, they wait for one
                lines.clear()
        self._try(lambda service: service.close(status))

    def _try(self, call: Callable[[Service], None]) -> None:
        try:
            if self.service is None:
                self.overdue_at = time.monotonic() + SLOW_SECONDS
                self.service = SERVICES[self.name](self.about)
            patience = SLOW_SECONDS if self.service.is_slow else REQUEST_SECONDS
            self.overdue_at = time.monotonic() + patience
            call(self.service)
        except (Exception, SystemExit) as error:
            self._warn(describe(error))
        if self.service is not None and self.service.id is not None:
            self.ids[self.name] = self.service.id

    def _warn(self, problem: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            message = "logger=%s failed, and may miss metrics that TensorBoard has: %s"
            log.warning(message, self.name, problem)
