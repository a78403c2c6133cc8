"""An observation of the right size may still be in the wrong order, or on the wrong scale."""

import numpy as np
import pytest
from gymnasium import spaces

from rl_train import RunError
from rl_train.core.spec import Observations
from rl_train.envs.contract import ObservationCheck

GRID = np.arange(6).reshape(2, 3) % 2
MATRIX = spaces.Box(-9, 9, (2, 3))


def flat(space, observation):
    return ObservationCheck(Observations(space)).flatten(observation, None)


@pytest.mark.parametrize(
    ("space", "nest"),
    [
        (MATRIX, lambda grid: grid),
        (spaces.MultiBinary((2, 3)), lambda grid: grid),
        (spaces.Dict(a=MATRIX), lambda grid: {"a": grid}),
        (spaces.Tuple([MATRIX]), lambda grid: (grid,)),
    ],
)
def test_a_transposed_observation_is_refused_and_a_flat_one_is_not(space, nest):
    with pytest.raises(RunError, match=r"of shape \(3, 2\), but must be of shape \(2, 3\)"):
        flat(space, nest(GRID.T))
    for same in (GRID.ravel(), GRID[None], GRID[..., None]):
        assert flat(space, nest(same)).tolist() == [0, 1, 0, 1, 0, 1]


def test_frames_that_stay_within_0_and_1_on_a_scale_of_255_are_refused():
    space, dim = spaces.Box(0, 255, (4, 5, 3)), np.full((4, 5, 3), 0.4, np.float32)
    fading_in, always_dim = (ObservationCheck(Observations(space)) for _ in range(2))
    for frame in [dim, dim, 100 * dim, *[dim] * 20]:
        fading_in.flatten(frame, None)
    with pytest.raises(RunError, match=r"float32 from 0\.4 to 0\.4, but must be on the scale"):
        [always_dim.flatten(dim, None) for _ in range(20)]
