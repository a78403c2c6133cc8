"""The lasso guards against memorising rare contacts.

With no object, or once contacts are many, it only costs precision.
"""

from collections.abc import Sequence

from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.core.protocols import Columns
from rl_train.nets.lasso import InputLasso
from rl_train.replay.loader import BatchLoader, Stage
from rl_train.replay.movement import track_movement
from rl_train.wiring.wiring import Wiring


def schedule_lassos(lassos: Sequence[InputLasso], config: QActorCriticConfig, run: Wiring) -> None:
    movement = track_movement(run) if config.lasso_needs_object else None
    if movement is None and config.lasso_steps is None:
        return

    # As batches are drawn, so that a resumed run needs no state for it.
    def set_scale(batch: Columns) -> Columns:
        scale = float(movement is None or movement.has_object)
        if config.lasso_steps is not None:
            scale *= (config.lasso_steps / max(run.clock.steps, config.lasso_steps)) ** 2
        for lasso in lassos:
            lasso.scale.fill_(scale)
        return batch

    run.require(BatchLoader).add(Stage.BONUS, set_scale)
