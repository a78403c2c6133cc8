"""Flat actions as a network's input, and as its target."""

import torch
from torch import Tensor

from rl_train.core.spec import Actions
from rl_train.ops.distributions import Categorical


def action_code(action: Tensor, actions: Actions) -> Tensor:
    if actions.continuous:
        return action.clamp(-1, 1) if actions.bounded else action
    choices = enumerate(actions.choices)
    hot = [action[..., i : i + 1] == torch.arange(n, device=action.device) for i, n in choices]
    return torch.cat(hot, -1).float()


def action_loss(guess: Tensor, action: Tensor, actions: Actions) -> Tensor:
    """Of a guess that is `code_size` wide: the mean squared error, or the cross-entropy."""
    if actions.continuous:
        return (guess - action_code(action, actions)).square().mean(-1)
    return -Categorical(actions.choices).log_prob(guess, action)
