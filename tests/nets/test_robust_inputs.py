"""Inputs of awkward shapes come out at a size that a network can use."""

import numpy as np
import pytest
import torch
from gymnasium import spaces

from rl_train.core.spec import Spec
from rl_train.nets.inputs import Inputs
from rl_train.nets.mlp import Mlp
from rl_train.nets.scaling import RobustNormaliser

ROWS = 20_000


def scaled(column):
    normaliser = RobustNormaliser(1, clip=10.0, min_std=1e-8)
    x = torch.tensor(column, dtype=torch.float32)[:, None]
    for batch in x.split(250):
        normaliser.observe(batch)
    return normaliser(x)[:, 0].numpy()


@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (0, 1e-6), (5e8, 1e7), (-3, 0.01)])
def test_a_gaussian_entry_is_standardised_in_any_units(centre, unit):
    z = np.random.default_rng(0).normal(size=ROWS)
    usual = abs(z) < 2.5
    np.testing.assert_allclose(scaled(centre + unit * z)[usual], z[usual], atol=0.08)


@pytest.mark.parametrize("share", [0.001, 0.01, 0.04])
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_an_entry_that_is_nearly_always_zero_stays_small_and_keeps_its_signal(share, noise):
    rng = np.random.default_rng(0)
    touches = rng.random(ROWS) < share
    y = scaled(40 * (touches + noise * rng.normal(size=ROWS)))
    # Plain standardising gives 1 / sqrt(share), which is 5 to 32.
    assert 1 < np.median(y[touches]) - np.median(y[~touches]) < (6 if noise else 2)
    assert y[~touches].std() < y[touches].mean() / 5


def test_many_contact_forces_weigh_as_one_entry_and_flags_are_left_alone():
    rng, shape = np.random.default_rng(0), (2_000, 30)
    forces = rng.normal(size=shape) * (rng.random(shape) < 0.5)
    x = torch.tensor(np.hstack([rng.normal(size=shape), forces, rng.random(shape) < 0.5])).float()
    normaliser = RobustNormaliser(90, clip=10.0, min_std=1e-8)
    normaliser.observe(x)
    np.testing.assert_allclose(normaliser(x).var(0).view(3, 30).sum(1), [30, 1, 30], rtol=0.05)


@pytest.mark.parametrize("tail", ["glitches", "cauchy", "lognormal"])
def test_rare_huge_values_do_not_hide_the_usual_ones(tail):
    rng = np.random.default_rng(0)
    x = {
        "glitches": rng.normal(size=ROWS) + 1e9 * (rng.random(ROWS) < 0.002),
        "cauchy": rng.standard_cauchy(ROWS),
        "lognormal": rng.lognormal(sigma=2, size=ROWS),
    }[tail]
    low, high = np.quantile(scaled(x), [0.1, 0.9])
    assert high - low > 0.3


@pytest.mark.parametrize(("value", "rounding"), [(0.0, 0), (3.1, 0), (3.1, 3e-7), (0.0, 1e-15)])
def test_a_constant_entry_is_silent_even_with_rounding_errors(value, rounding):
    x = value + rounding * np.random.default_rng(0).normal(size=ROWS)
    assert abs(scaled(x)).max() < 0.1


def test_acting_in_numpy_matches_torch():
    box = spaces.Box(-1, 1, (3,))
    goals = {"achieved_goal": box, "desired_goal": box, "observation": box, "other": box}
    obs = Spec(spaces.Dict(goals), box).obs
    keys = ["achieved_goal", "desired_goal", "observation"]
    inputs = Inputs(obs, normalise=True, robust=True, ignored=[1], goal_offset=True, keys=keys)
    network = Mlp([inputs.size, 8, 8, 2], norm="layer")
    for parameter in network.norms.parameters():
        parameter.data.normal_()
    x = torch.randn(200, obs.size) ** 5
    inputs.observe(x)
    found = network.on_array(inputs.on_array(x.numpy()))
    np.testing.assert_allclose(found, network.plain(inputs(x)).detach(), atol=1e-4)
