"""Options for any off-policy actor: two cloning losses, and TRAC's trust region."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from rl_train.algos.common.q_actor_critic_config import QActorCriticConfig
from rl_train.core.errors import InputError
from rl_train.core.protocols import Batch
from rl_train.nets.protocols import Critic
from rl_train.nets.trust_region import TrustRegion
from rl_train.replay.hindsight import mark_hindsight_goals
from rl_train.wiring.wiring import Wiring


def add_actor_options(learner: Any, config: QActorCriticConfig, run: Wiring) -> None:
    if config.cloning_weight:
        if run.demos is None or "uses_demos" in run.traits:
            raise InputError(
                "algo.cloning_weight clones the demonstrations that are mixed into each batch, and "
                "this run has none. Give an off-policy learner demos=PATH."
            )
        judge = learner.critics if config.q_filter else None
        learner.actor_losses.append(partial(demo_cloning_loss, config.cloning_weight, judge))
    if config.hindsight_cloning:
        run.hooks.on_built.append(lambda: mark_hindsight_goals(run))
        learner.actor_losses.append(partial(hindsight_cloning_loss, config.hindsight_cloning))
    if config.smoothness:
        learner.actor_losses.append(partial(smoothness_loss, config.smoothness, learner.actor))
    if config.trust_region:
        network = learner.actor.network
        region = TrustRegion(network, learner.actor.step_size, config.trust_region)
        learner.around_actor_step = lambda x: region.around(lambda: network.plain(x))


def demo_cloning_loss(
    weight: float, critics: Critic | None, x: Tensor, action: Tensor, batch: Batch
) -> Tensor:
    """Over the demonstrations in a batch. With `critics`, the Q-filter of Nair et al. 2018."""
    is_cloned = batch["is_demo"]
    if critics is not None:
        with torch.no_grad():
            theirs, ours = (critics.q(x, a, member=0) for a in (batch["action"], action))
        is_cloned = is_cloned & (theirs > ours)
    errors = (action - batch["action"]).square().sum(-1)
    return weight * ((errors * is_cloned).sum() / batch["is_demo"].sum().clamp(min=1))


def smoothness_loss(weight: float, actor: Any, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
    """mean (pi(s) - pi(s'))^2: the temporal term of CAPS (Mysore et al. 2021), squared."""
    return weight * (action - actor.greedy(batch["next_obs"])).square().mean()


def hindsight_cloning_loss(weight: float, x: Tensor, action: Tensor, batch: Batch) -> Tensor:
    """Far from a goal, the critic's gradient is mostly its error."""
    errors = (action - batch["action"]).square().mean(-1)
    return weight * (errors * batch["leads_to_goal"]).mean()
