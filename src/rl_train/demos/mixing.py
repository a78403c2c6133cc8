"""Demonstrations as a share of each batch: RLPD's symmetric sampling (Ball et al. 2023)."""

import numpy as np

from rl_train.core.protocols import Columns
from rl_train.demos.buffer import DemoBuffer
from rl_train.demos.build import require_demos
from rl_train.demos.config import DemosConfig
from rl_train.replay.build import main_replay_loader
from rl_train.replay.loader import NOT_STORED, ReplayLoader, Stage
from rl_train.replay.selector import Selector
from rl_train.wiring.wiring import Wiring

# These choose among the run's own transitions, or add to them.
NOT_FOR_DEMOS = (Stage.FILTER, Stage.MIX)


def mix_demonstrations(run: Wiring, share: float) -> None:
    """After all parts are built, so that demonstrations pass through the same transforms."""
    main, selection = main_replay_loader(run), run.find(DemosConfig) or DemosConfig()
    demos = DemoBuffer(require_demos(run), run.task, selection, main.buffer.packing)
    demos.check_against(run)
    selector = run.keep("demos/rows", Selector(run.keep("demos", demos).buffer, run.rng("demos")))
    loader = ReplayLoader(selector, main.device, 1, main.window)
    for stage, transform in main.transforms:
        if stage not in NOT_FOR_DEMOS:
            for_buffer = getattr(transform, "for_buffer", None)
            loader.add(stage, for_buffer(demos.buffer) if for_buffer else transform)
    main.add(Stage.DEMOS, DemoShare(loader, share))
    run.hooks.notes.append(
        f"{share:.0%} of each batch from {len(demos.buffer):,} demonstrated steps"
    )


class DemoShare:
    """Replaces evenly spaced transitions, since selectors put those that they favour first."""

    def __init__(self, loader: ReplayLoader, share: float) -> None:
        self.loader, self.share = loader, share

    def __call__(self, batch: Columns) -> Columns:
        is_demo = np.diff(np.floor(np.arange(len(batch["row"]) + 1) * self.share)) > 0
        mixed = {name: column.copy() for name, column in batch.items()}
        if count := int(is_demo.sum()):
            demos = {**self.loader.columns(count), "row": NOT_STORED, "weight": 1.0}
            for name, column in mixed.items():
                column[is_demo] = demos.get(name, 0)
        return {**mixed, "is_demo": is_demo}
