"""The lasso guards against memorising rare contacts. With no object, it only costs precision."""

from collections.abc import Sequence

from rl_train.core.protocols import Columns
from rl_train.nets.lasso import InputLasso
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.replay.movement import track_movement
from rl_train.wiring.wiring import Wiring


def lasso_only_with_object(lassos: Sequence[InputLasso], run: Wiring) -> None:
    if (movement := track_movement(run)) is None:
        return

    # As batches are drawn, so that a resumed run needs no state for it.
    def switch(batch: Columns) -> Columns:
        for lasso in lassos:
            lasso.is_on.fill_(movement.has_object)
        return batch

    run.require(BatchLoader).add(Stage.BONUS, switch)
