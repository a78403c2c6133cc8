"""`rl-train -m`, from its overrides to its closing table."""

import importlib.util
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from rl_train.config.checked import check_node
from rl_train.core.errors import InputError, Interrupted, missing_extra
from rl_train.storage import folder
from rl_train.sweeps.board import Board
from rl_train.sweeps.config import (
    MAX_LOCAL_JOBS_AT_ONCE,
    LauncherConfig,
    OptunaConfig,
    RayLauncherConfig,
    SearchConfig,
    SlurmLauncherConfig,
)
from rl_train.sweeps.grid import Grid
from rl_train.sweeps.jobs import Sweep
from rl_train.sweeps.launcher import Launcher
from rl_train.sweeps.on_local import local_launcher
from rl_train.sweeps.on_ray import ray_launcher
from rl_train.sweeps.on_slurm import SlurmLauncher
from rl_train.sweeps.plan import Plan
from rl_train.sweeps.supervisor import Supervisor, cores_of
from rl_train.system.memory import memory_limit
from rl_train.system.signals import StopRequest
from rl_train.system.text import printable

OWN_FILES = ".sweep"
# Where a scheduler shares out the cores. A search learns nothing from trials that are running.
QUEUED_AT_ONCE = {"grid": 100, "optuna": 4}
MIN_JOB_BYTES = 2**29  # a small run, with torch and its task


def run_sweep(overrides: Sequence[str], config_dir: Path | None) -> bool:
    """Whether it succeeded. Raises `Interrupted` once a signal has stopped every job."""
    sweep = Sweep(overrides, config_dir)
    settings = check_node(sweep.first.raw["launcher"], "launcher", LauncherConfig)
    search = check_node(sweep.first.raw["search"], "search", SearchConfig)
    is_local = not isinstance(settings, RayLauncherConfig | SlurmLauncherConfig)
    if is_local and settings.jobs != "auto" and settings.jobs > MAX_LOCAL_JOBS_AT_ONCE:
        raise InputError(
            f"launcher.jobs={settings.jobs}: one machine runs at most {MAX_LOCAL_JOBS_AT_ONCE:,}."
        )
    has_no_gpu = isinstance(settings, RayLauncherConfig) and not settings.gpus
    if has_no_gpu and sweep.first.raw["device"]["name"] == "cuda":
        raise InputError("With device=cuda, set launcher.gpus: 1 for each job, or a fraction.")
    with ExitStack() as stack:
        plan = _plan(sweep, search, stack)
        launcher = stack.enter_context(_launcher(settings, sweep.folder))
        mailboxes = Path(tempfile.mkdtemp(dir=sweep.folder / OWN_FILES))
        stop = stack.enter_context(StopRequest())

        at_once = min(_room(settings, search, sweep, launcher), plan.total)
        done = sum(row.progress.status != "queued" for row in plan.rows)
        skipped = f", {done} already done" if done else ""
        place = printable(str(sweep.folder))
        print(f"{plan.total} jobs{skipped}, {at_once} at once, in {place}", flush=True)
        if unchecked := len(plan.unchecked):
            print(f"The settings of {unchecked} are checked as the sweep runs.", flush=True)
        with closing(Board(plan.rows, plan.total)) as board:
            Supervisor(plan, launcher, board, at_once, mailboxes).run(stop)
        shutil.rmtree(mailboxes, ignore_errors=True)

        board.rank(plan.best_first())
        for line in plan.conclude():
            board.say(line)
    where = shlex.quote(str(sweep.folder))
    if stop.signal:
        again = f"Interrupted. To continue, repeat the command with hydra.sweep.dir={where}"
        raise Interrupted(stop.signal, again)
    board.say(f"Compare them: rl-report {where}")
    return plan.succeeded


def _room(settings: LauncherConfig, search: SearchConfig, sweep: Sweep, launcher: Launcher) -> int:
    """How many jobs may run at once."""
    if settings.jobs != "auto":
        return settings.jobs
    if launcher.cores is None:
        return QUEUED_AT_ONCE[search.name]
    room = launcher.cores // cores_of(sweep.first)
    if settings.name == "local":
        room = min(room, memory_limit() // MIN_JOB_BYTES)
    return max(room, 1)


def _plan(sweep: Sweep, search: SearchConfig, stack: ExitStack) -> Plan:
    """Takes the sweep's folder, but only once the settings are known to be good."""
    if not isinstance(search, OptunaConfig):
        grid = Grid(sweep)
        stack.enter_context(_owning(sweep.folder))
        return grid
    if importlib.util.find_spec("optuna") is None:
        raise missing_extra("search=optuna", "search")
    from rl_train.sweeps.optuna_search import OptunaSearch, search_space

    search_space(sweep.swept)
    stack.enter_context(_owning(sweep.folder))
    return OptunaSearch(sweep, search)


@contextmanager
def _owning(sweep_dir: Path) -> Iterator[None]:
    if folder.holds_run(sweep_dir):
        raise InputError(f"{sweep_dir} holds a single run. Choose another hydra.sweep.dir.")
    with ExitStack() as stack:
        try:
            stack.enter_context(folder.locked(sweep_dir / OWN_FILES))
        except InputError as error:
            if error.__cause__ is not None:  # not the lock: the folder cannot be written
                raise
            raise InputError(f"Another sweep is running in {sweep_dir}.") from None
        yield


def _launcher(settings: LauncherConfig, sweep_dir: Path) -> AbstractContextManager[Launcher]:
    if isinstance(settings, RayLauncherConfig):
        return ray_launcher(settings)
    if isinstance(settings, SlurmLauncherConfig):
        return nullcontext(SlurmLauncher(settings, sweep_dir / OWN_FILES / "slurm"))
    return local_launcher()
