"""What builders call for the run's demonstrations."""

from pathlib import Path

from rl_train.core.errors import InputError
from rl_train.demos.config import DemosConfig
from rl_train.demos.dataset import Demonstrations, Examples
from rl_train.wiring.wiring import Wiring


def require_demos(run: Wiring) -> Path:
    if run.demos is None:
        raise InputError(
            "This method needs demos=PATH: a LeRobot, robomimic, D4RL or Minari dataset, or an "
            ".npz. Make one with rl-eval RUN_DIR --record demos.npz"
        )
    return run.demos


def open_examples(config: DemosConfig, run: Wiring) -> Examples:
    """Once the run has its policy."""
    return run.keep("demos", Examples(require_demos(run), run.policy, config, run.task))


def open_demos(config: DemosConfig, run: Wiring, needs: set[str]) -> Demonstrations:
    return run.keep("demos", Demonstrations(require_demos(run), run.spec, config, needs, run.task))
