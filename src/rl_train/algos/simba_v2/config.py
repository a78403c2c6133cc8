from typing import Annotated

from pydantic import Field

from rl_train.algos.common.config import InputConfig
from rl_train.algos.sac.config import SACConfig
from rl_train.core.limits import Limit, activations
from rl_train.core.schedule import Decay
from rl_train.core.settings import (
    BatchSize,
    Count,
    CountOrZero,
    Fraction,
    NonNegative,
    Positive,
    Widths,
)


class SimbaV2Config(SACConfig):
    builder = "rl_train.algos.simba_v2.learner:SimbaV2Learner.build"
    family = "simba_v2"
    products = (activations("algo.atoms algo.critics algo.batch_size"),)

    lr: Positive = 1.5e-3
    lr_schedule: Decay = "linear"
    batch_size: BatchSize = 128
    hidden: Widths = [128, 128]
    """Widths of the hidden layers. Critics with none of their own repeat the last."""
    output_scale: Positive = 0.1
    inputs: InputConfig = InputConfig(normalise=True)
    learning_starts: CountOrZero = 2_000
    tau: Fraction = 0.02
    policy_delay: Count = 2
    alpha: Positive = 0.01
    alpha_lr: Positive | None = 1e-3
    min_alpha: NonNegative = 5e-4
    """The min learned temperature. Where values are flat, less would only follow their errors."""
    entropy_per_dimension: float = -0.5
    atoms: Annotated[int, Field(ge=2), Limit(10_000)] = 51
    """Points in the support of the return distribution."""
    unit_weights: bool = True
    """Keep each hidden unit's incoming weights at length 1."""
    pessimism: Fraction = 0.5
    """0 bootstraps from the critics' mean, and 1 from the lowest. It becomes 1 once an episode has
    terminated."""
    max_hold: Annotated[Count, Limit(1_024)] = 16
    """The policy's exploring noise is held for k steps, with P(k) in proportion to 1 / k^2, up to
    this many."""
    target_critics: None = None
    """All of them: see `pessimism`."""
