"""However a run ends, its summary says how, and the message which checkpoint stands."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from rl_train.config.compose import Composed
from rl_train.config.saved import save_unstarted
from rl_train.core.errors import InputError, Interrupted, RunError, WorkerDied, describe
from rl_train.storage import folder
from rl_train.system.stuck import Stuck
from rl_train.training.loop import Loop

log = logging.getLogger(__name__)


@contextmanager
def summarising(loop: Loop) -> Iterator[None]:
    try:
        loop.stop.ending = partial(_ending, loop)
        loop.summarise("running")
        yield
    except (Exception, SystemExit, KeyboardInterrupt, Stuck) as error:
        if (told := _ending(loop, error)) is error:
            raise
        raise told from (None if isinstance(error, Interrupted) else error)
    else:
        loop.summarise("finished")
    finally:
        loop.stop.ending = loop.stop.explained


def _ending(loop: Loop, error: BaseException) -> BaseException:
    """Saves what can be saved, and returns the error to raise."""
    checkpoints, where = loop.checkpoints, f"{loop.whereabouts()}."
    if not isinstance(error, KeyboardInterrupt):
        log.debug("The run has to end.", exc_info=error)
        loop.rescue(error)
    if isinstance(error, Stuck):
        error = loop.stop.explained(error, where)
    elif isinstance(error, WorkerDied):
        error = RunError(f"{error}{where}")

    if isinstance(error, KeyboardInterrupt):
        loop.summarise("interrupted")
        if isinstance(error, Interrupted):
            return Interrupted(error.signal, error.message + checkpoints.how_to_resume())
        return error
    message = describe(error)
    if loop.run.clock.steps == 0 and not loop.sampler.taken:
        with suppress(OSError):
            checkpoints.discard_start()
    with suppress(OSError):
        loop.summarise("failed", message)
    see = "" if isinstance(error, RunError) else f" See {checkpoints.run_dir / folder.LOG}."
    return RunError(f"{message.rstrip('.')}.{see}" + checkpoints.how_to_resume())


@contextmanager
def failing_to_start(
    job: Composed, resume: bool, open_log: Callable[[Path], None], failure: type[Exception]
) -> Iterator[None]:
    """An environment that fails while starting is a failed run, with a summary and a traceback."""
    try:
        yield
    except InputError:
        raise
    except (failure, SystemExit) as error:
        run_dir, message = job.run_dir, describe(error)
        if not resume:
            with folder.locked(run_dir):
                folder.require_unused(run_dir)
                save_unstarted(job, message)
        elif (summary := folder.read_summary(run_dir) or {}).get("status") == "running":
            folder.write_summary(run_dir, {**summary, "status": "failed", "error": message})
        open_log(run_dir)
        log.debug("The run failed.", exc_info=True)
        raise RunError(message) from error
