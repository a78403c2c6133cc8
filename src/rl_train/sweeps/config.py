"""Settings of the `launcher` and `search` groups."""

from typing import Annotated, Literal

from pydantic import Field

from rl_train.core.settings import Count, CountOrZero, Fraction, NonNegative, Settings

MAX_JOBS = 10_000
MAX_LOCAL_JOBS_AT_ONCE = 1_024


class LauncherConfig(Settings):
    name: Literal["local", "ray", "slurm"] = "local"
    """Where a sweep's jobs run."""
    jobs: Count | Literal["auto"] = "auto"
    """Jobs that run at once. auto: the launcher decides."""


class RayLauncherConfig(LauncherConfig):
    address: str | None = None
    """Of the Ray cluster. null: start a private one on this machine."""
    gpus: NonNegative = 0.0
    """GPUs for each job. A fraction shares one. With 0, jobs see none."""


class SlurmLauncherConfig(LauncherConfig):
    executor: Literal["slurm", "local"] = "slurm"
    """local: submit the jobs in the same way, with no cluster."""
    partition: str | None = None
    """The Slurm partition. null: the cluster's default."""
    account: str | None = None
    """The Slurm account to charge. null: your default."""
    minutes: Count = 24 * 60
    """The time limit of a job. Near it, the job checkpoints and requeues."""
    requeues: CountOrZero = 20
    """The max number of times that a job requeues."""
    gpus: CountOrZero = 0
    """GPUs for each job."""
    memory_gb: Count | None = None
    """Memory for each job. null: the cluster's default."""
    setup: list[str] = []
    """Shell lines to run before each job."""
    sbatch: dict[str, str | int | bool] = {}
    """Any other options of `sbatch`."""


class SearchConfig(Settings):
    name: Literal["grid", "optuna"] = "grid"
    """How a sweep chooses its jobs: every combination, or by Optuna."""


class OptunaConfig(SearchConfig):
    trials: Annotated[Count, Field(le=MAX_JOBS)] = 20
    """Trials in all."""
    random_trials: Count = 5
    """Trials that complete before the sampler and the pruner use what they have seen."""
    prune: bool = True
    """Stop a trial whose best score is below the median at the same step."""
    prune_after: Fraction = 0.25
    """The share of its steps before which no trial is pruned."""
    seed: CountOrZero = 0
    """Seeds Optuna's sampler."""
