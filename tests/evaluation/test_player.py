"""What a loaded policy makes of its arguments."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from rl_train.core.spec import Spec
from rl_train.evaluation.player import Player
from rl_train.nets.stochastic import StochasticActor


@pytest.mark.parametrize("flag", [bool, np.bool_, np.array, torch.tensor])
def test_a_boolean_of_any_library_chooses_between_greedy_and_sampled(flag):
    spec = Spec(spaces.Box(-1, 1, (1,)), spaces.Box(-1, 1, (1,)))
    player = Player(StochasticActor(spec, {}, [4], log_std=-2))
    for deterministic, distinct in ((True, 1), (False, 5)):
        actions = {player.act(np.zeros(1), flag(deterministic)).item() for _ in range(5)}
        assert len(actions) == distinct
