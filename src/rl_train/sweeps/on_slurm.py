"""`launcher=slurm`: a Slurm job for each job, through submitit."""

import getpass
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

from rl_train.core.errors import InputError, missing_extra
from rl_train.core.secrets import is_reference
from rl_train.sweeps.config import SlurmLauncherConfig
from rl_train.sweeps.launcher import Handle, children_ignoring
from rl_train.sweeps.worker import Order, run_job
from rl_train.system.signals import request_stop

SQUEUE_SECONDS = 10.0
# Slurm pre-empts with SIGTERM, and sends the signal to requeue some time after it.
REQUEUE_SIGNAL_SECONDS = 60.0
CHECKPOINT_SECONDS = 120  # how long before the time limit that signal comes
# A sweep that runs within an allocation must not hand that one's tasks and memory to its jobs.
OF_AN_ALLOCATION = ("SLURM_", "SLURMD_", "SRUN_")
TO_REACH_THE_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")


class SlurmLauncher:
    cores: int | None = None

    def __init__(self, settings: SlurmLauncherConfig, logs: Path) -> None:
        if importlib.util.find_spec("submitit") is None:
            raise missing_extra("launcher=slurm", "slurm")
        if settings.executor == "slurm" and shutil.which("sbatch") is None:
            raise InputError(
                "launcher=slurm found no sbatch. Run it on a login node, or try it here with "
                "launcher.executor=local."
            )
        self.settings, self.logs = settings, logs
        self.queue = _Queue() if settings.executor == "slurm" else None

    def submit(self, name: str, order: Order) -> "_Submitted":
        import submitit

        setup, variables = self._setup(order)
        variables |= {
            key: text
            for key, text in os.environ.items()
            if key in TO_REACH_THE_CLUSTER or not key.startswith(OF_AN_ALLOCATION)
        }
        ignored = [] if self.queue else [signal.SIGINT, signal.SIGHUP]
        try:
            with children_ignoring(*ignored), patch.dict(os.environ, variables, clear=True):
                job = self._executor(name, order, setup).submit(_Requeuing(), order)
        except submitit.core.utils.FailedJobError as error:
            reason = str(error).strip().rpartition("\n")[2]
            raise InputError(f"Slurm refused the job {name}: {reason}") from error
        if self.queue:
            self.queue.ids.add(job.job_id)
        return _Submitted(job, self.queue)

    def _setup(self, order: Order) -> tuple[list[str], dict[str, str]]:
        """A script is kept on disk, so a line that may hold a secret goes in a variable."""
        lines, variables = list(self.settings.setup), {}
        for number, written in enumerate(order.job.raw["launcher"].get("setup", [])):
            if is_reference(written):
                name = f"RL_TRAIN_SETUP_{number}"
                variables[name], lines[number] = lines[number], f'eval "${{{name}:?}}"'
        return lines, variables

    def _executor(self, name: str, order: Order, setup: list[str]) -> Any:
        import submitit

        s = self.settings
        if s.executor == "local":
            local = submitit.LocalExecutor(self.logs, max_num_timeout=s.requeues)
            local.update_parameters(timeout_min=s.minutes, gpus_per_node=s.gpus, setup=setup)
            return local
        written = order.job.raw["launcher"].get("sbatch", {})
        secret = {key: value for key, value in s.sbatch.items() if is_reference(written.get(key))}
        in_script = {key: value for key, value in s.sbatch.items() if key not in secret}
        options = {
            "job_name": name,
            "time": s.minutes,
            "signal_delay_s": min(CHECKPOINT_SECONDS, 20 * s.minutes),
            "cpus_per_task": order.cores,
            "gpus_per_node": s.gpus,
            "mem": s.memory_gb and f"{s.memory_gb}G",
            "partition": s.partition,
            "account": s.account,
            "setup": setup,
            "additional_parameters": {"requeue": True, **in_script},
        }
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in secret.items()]
        slurm: Any = submitit.SlurmExecutor(self.logs, max_num_timeout=s.requeues)
        slurm._make_submission_command = lambda script: ["sbatch", *flags, str(script)]
        slurm.update_parameters(**{key: value for key, value in options.items() if value})
        return slurm


class _Requeuing:
    """submitit requeues from within its signal handler. This lets the run checkpoint first."""

    def __call__(self, order: Order) -> None:
        import submitit

        number = submitit.JobEnvironment._usr_sig()
        self.training, self.must_requeue = True, False
        requeue = signal.signal(number, self._hear)
        stopped_by = run_job(order)
        self.training = False
        if stopped_by != signal.SIGTERM or order.mailbox.stop_is_asked:
            return
        deadline = time.monotonic() + REQUEUE_SIGNAL_SECONDS
        while not self.must_requeue and time.monotonic() < deadline:
            time.sleep(0.1)
        if self.must_requeue and callable(requeue):
            requeue(number, None)
        sys.exit(128 + signal.SIGTERM)  # with no result, since Slurm itself may yet requeue it

    def checkpoint(self, order: Order) -> Any:
        """What submitit runs after the requeue: the same order, which finds its own checkpoint."""
        import submitit

        return submitit.helpers.DelayedSubmission(_Requeuing(), order)

    def _hear(self, *_: object) -> None:
        self.must_requeue = True
        if self.training:
            request_stop()


class _Queue:
    """Asks squeue. submitit asks sacct, which not every cluster has, and up to ten minutes late."""

    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.asked = time.monotonic()

    def holds(self, job_id: str) -> bool:
        if time.monotonic() - self.asked >= SQUEUE_SECONDS:
            command = ["squeue", "--noheader", "--all", "--format=%i", "--user", getpass.getuser()]
            # SQUEUE_PARTITION and its like would hide jobs that are alive.
            env = {key: text for key, text in os.environ.items() if not key.startswith("SQUEUE_")}
            answer = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            self.asked = time.monotonic()
            if answer.returncode == 0:
                self.ids = set(answer.stdout.split())
        return job_id in self.ids


class _Submitted(Handle):
    def __init__(self, job: Any, queue: _Queue | None) -> None:
        self.job, self.queue = job, queue

    def done(self) -> bool:
        if self.queue is None:
            return self.job.done()
        return self.job.paths.result_pickle.exists() or not self.queue.holds(self.job.job_id)

    def withdraw(self) -> None:
        self.job.cancel(check=False)

    def kill(self) -> None:
        self.withdraw()

    def close(self) -> str:
        return f"Slurm job {self.job.job_id} ended. See {self.job.paths.stderr}"
