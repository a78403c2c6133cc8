"""Settings of the run itself, and of the `device` and `sampler` groups."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from rl_train.core.limits import Limit
from rl_train.core.settings import Count, CountOrZero, Positive, Settings, UserPath
from rl_train.storage.targets import Target
from rl_train.system.machine import MAX_THREADS

# Networks of these sizes gain nothing from more.
MAX_AUTO_THREADS = 4


class DeviceConfig(Settings):
    name: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where the networks learn. auto: CUDA if present, else the CPU."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """Of matrix products. auto: bf16 for wide networks, on hardware where that is faster."""
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | Literal["auto"] = "auto"
    """PyTorch's CPU threads. auto: the physical cores that the process may use, at most 4."""
    compile: bool | Literal["auto"] = "auto"
    """Compile updates, or capture them as CUDA graphs. auto: only shipped classes. true: any."""


class SamplerConfig(Settings):
    name: Literal["auto", "inline", "process", "ray"] = "inline"
    """Where environments are stepped: in this process, in worker processes, or on Ray."""


class WorkerConfig(SamplerConfig):
    workers: Annotated[Count, Limit(1_024)] = 1
    """Worker processes, which share out `env.num_envs`."""


class RaySamplerConfig(WorkerConfig):
    address: str | None = None
    """Of the Ray cluster. null: start a private one on this machine."""


class EvaluationEnv(Settings):
    id: str | None = None
    """The Gymnasium id to evaluate on. null: `env.id`."""
    kwargs: dict[str, Any] = {}
    """Keyword arguments for evaluation. They are added to `env.kwargs`, unless `id` is set."""
    wrappers: list[Target] | None = None
    """In place of `env.wrappers`. null: those."""


class Evaluation(Settings):
    every: CountOrZero = 10_000
    """Steps between evaluations. 0: only at the end."""
    episodes: Annotated[Count, Limit(100_000)] = 10
    """Episodes in each evaluation."""
    deterministic: bool = True
    """false: sample the policy's actions."""
    env: EvaluationEnv = EvaluationEnv()
    stop_at: float | None = None
    """Stop once the success rate, or the return of a task without one, reaches this."""
    video: bool = False
    """Record videos of evaluations."""
    max_steps: Annotated[Count | None, Limit(10**8)] = None
    """Ends an evaluation episode. null: the task's time limit, or 10,000 if it has none."""
    keep_policies: CountOrZero = 10
    """How many of the newest numbered policies stay in policies/."""


class Checkpoints(Settings):
    every: CountOrZero = 50_000
    """Steps between checkpoints. 0: only at the end, and when interrupted."""
    minutes: Positive = 2.0
    """A checkpoint is also written when the last is this old, unless `checkpoint.every` is 0."""
    keep: Count = 2
    """How many of the newest checkpoints stay."""


class Logging(Settings):
    every: Count = 1_000
    """Steps between lines of training metrics."""


class RunConfig(Settings):
    steps: Annotated[Count, Limit(10**12)] = 100_000
    """Environment steps in all, rounded up to a multiple of `env.num_envs`."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Seeds every random stream of the run."""
    name: str | None = None
    """Names the run: its folder, in summary.json, and in W&B or MLflow."""
    max_minutes: Positive | None = None
    """Evaluate, checkpoint and end after this much wall time. `resume=` goes on for as long."""
    init: UserPath | None = None
    """A run folder or a policy file whose weights a new run starts from."""
    logger: Literal["none", "wandb", "mlflow"] = "none"
    """Where metrics go besides TensorBoard and metrics.jsonl."""
    callbacks: list[Target] = []
    """Subclasses of `rl_train.extend.Callback`: import paths, or `{_target_: PATH, ...}`."""
    demos: UserPath | None = None
    """Demonstrations: a LeRobot or Minari folder, a robomimic or D4RL .hdf5, or an .npz."""
    eval: Evaluation = Evaluation()
    checkpoint: Checkpoints = Checkpoints()
    log: Logging = Logging()

    @field_validator("name", mode="before")
    @classmethod
    def _number_as_text(cls, name: Any) -> Any:
        return str(name) if type(name) in (int, float) else name
