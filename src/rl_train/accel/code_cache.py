"""Compiled graphs, kept in the user's cache folder. Loading one imports no compiler."""

import hashlib
import logging
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import textwrap
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from torch import Tensor

from rl_train.accel.tracing import Graph, Untraceable
from rl_train.core.errors import describe
from rl_train.system.machine import processor_name
from rl_train.system.signals import stop_is_due, stop_signals_blocked
from rl_train.system.watchdog import kill_family

Function = Callable[[list[Tensor]], list[Tensor]]

GENERATING_FILES = ("fusable.py", "inductor.py", "tracing.py")
POLL_SECONDS = 0.2
FAILED = "Inductor failed: "

log = logging.getLogger(__name__)


class Abandoned(BaseException):
    """The run has to stop, and does not wait for the compiler."""


def compiler() -> str:
    """The one that Inductor calls."""
    return os.environ.get("CXX") or ("clang++" if sys.platform == "darwin" else "g++")


def why_unavailable() -> str | None:
    if sys.platform == "win32":
        return "compiling is not supported on Windows"
    if _version(compiler()) is None:
        return f"the C++ compiler {compiler()} cannot be run (install it, or name another in CXX)"
    return None


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "rl-train/compiled"


def function_for(graph: Graph) -> Function:
    try:
        try:
            (folder := cache_folder()).mkdir(parents=True, exist_ok=True)
            lock = _acquire(FileLock(folder / f"{_key(graph)}.lock"))
        except (OSError, RuntimeError) as error:  # a home that is read-only, or missing
            log.warning("Compiled code cannot be cached: %s", describe(error))
            with tempfile.TemporaryDirectory() as scratch:
                return _load(graph, Path(scratch))
        with lock:  # of the jobs that need one graph, one compiles and the others wait
            return _load(graph, folder)
    except Exception as error:
        summary = textwrap.shorten(describe(error), 300)  # the log has all of it
        raise Untraceable(f"compiling it failed ({summary})") from error


class Prefetch(threading.Thread):
    """Fills the cache while training goes on. `function_for` waits for it, or meets its failure."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(daemon=True)
        self.graph, self.is_abandoned = graph, False

    def run(self) -> None:
        with suppress(Untraceable, Abandoned):
            function_for(self.graph)

    def close(self) -> None:
        self.is_abandoned = True
        self.join()


def _acquire(lock: FileLock) -> AbstractContextManager[object]:
    while True:
        with suppress(Timeout):
            return lock.acquire(POLL_SECONDS)
        _abandon_if_stopping()


def _abandon_if_stopping() -> None:
    thread = threading.current_thread()
    if thread.is_abandoned if isinstance(thread, Prefetch) else stop_is_due():
        raise Abandoned


def _load(graph: Graph, folder: Path) -> Function:
    entry = folder / _key(graph)
    return _open(_intact_library(entry) or _build(graph, entry))


def _open(library: Path) -> Function:
    return torch._C._aoti.AOTIModelContainerRunnerCpu(str(library), 1).run


def _intact_library(entry: Path) -> Path | None:
    """A library is named after its content, since loading a damaged one would crash."""
    return next((path for path in entry.glob("*.so") if path.stem == _content(path)), None)


def _build(graph: Graph, entry: Path) -> Path:
    _abandon_if_stopping()
    log.warning("Compiling takes a while. Later runs will find the code in %s.", entry.parent)
    # A compiler may outlive a run that was killed, so each has a folder of its own.
    began, scratch = time.perf_counter(), entry.with_suffix(f".{os.getpid()}.partial")
    for leftover in (entry, *entry.parent.glob(f"{entry.name}.*partial")):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        built = _compile(graph, scratch)
        entry.mkdir()
        library = entry / f"{_content(built)}.so"
        for operators in scratch.glob("*.wrapper.json"):  # those that it calls through torch
            operators.replace(library.with_suffix(".json"))
        built.replace(library)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    log.info("Compiled in %.0f s.", time.perf_counter() - began)
    return library


def _compile(graph: Graph, folder: Path) -> Path:
    """In a process of its own, which can be ended at any time."""
    folder.mkdir()
    graph.save(folder / "graph")
    program = "-m", "rl_train.accel.inductor", str(folder), str(torch.get_num_threads())
    variables = {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "AOT_INDUCTOR_ENABLE_LINE_TABLES": "0",  # debugging information only slows the compiler
    }
    with (folder / "log").open("w") as output, stop_signals_blocked():
        child = subprocess.Popen(
            [sys.executable, "-P", *program],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while child.poll() is None:
            _abandon_if_stopping()
            time.sleep(POLL_SECONDS)
    finally:
        if child.poll() is None:
            kill_family(child.pid)
            child.wait()
    if child.returncode:
        said = (folder / "log").read_text(errors="replace")
        log.debug("The compiler said:\n%s", said)
        raise RuntimeError(said.rpartition(FAILED)[2] or f"exit status {child.returncode}")
    return folder / "update.so"


def _key(graph: Graph) -> str:
    """Of all that the machine code depends on. The graph holds every shape and constant."""
    software = torch.__version__, torch.version.git_version, _version(compiler())
    hardware = platform.machine(), processor_name(), sorted(torch.cpu.get_capabilities().items())
    variables = ("TORCHINDUCTOR_", "AOT_INDUCTOR_", "ATEN_CPU_CAPABILITY")
    options = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith(variables) and not name.endswith("_DIR")
    )
    ours = [_content(Path(__file__).with_name(name)) for name in GENERATING_FILES]
    everything = graph, software, platform.libc_ver(), hardware, options, ours
    return hashlib.sha256(repr((everything, torch.get_num_threads())).encode()).hexdigest()[:32]


def _content(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


@cache
def _version(program: str) -> str | None:
    try:
        return subprocess.check_output([program, "--version"], text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None
