import copy

import numpy as np
import pytest
import torch

from rl_train.nets.gru import Gru
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.scaling import Normaliser
from rl_train.nets.targets import make_target, polyak_update
from rl_train.nets.trust_region import TrustRegion


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def by_autograd(mlp, x):
    """Each member through torch's own layers."""
    activation = getattr(torch.nn.functional, mlp.activation)
    outputs = []
    for member in range(mlp.members or 1):
        y = x
        for depth, (weight, bias) in enumerate(mlp.layers(mlp.flat)):
            y = torch.nn.functional.linear(y, weight[member].T, bias[member, 0])
            y = activation(y) if depth < len(mlp.sizes) - 2 else y
        outputs.append(y)
    return torch.stack(outputs) if mlp.members else outputs[0]


@pytest.mark.parametrize("activation", ["relu", "tanh", "leaky_relu"])
@pytest.mark.parametrize(("members", "member"), [(None, None), (1, None), (3, None), (3, 1)])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-5), (True, 0.1)])
@pytest.mark.parametrize("width", [1, 2])
def test_the_mlp_matches_linear_layers(activation, members, member, bf16, tolerance, width):
    mlp = Mlp([5, 32, 32, width], members, activation)
    mlp.bf16 = bf16
    x = torch.randn(4, 16, 5, requires_grad=True)
    expected = by_autograd(mlp, x) if member is None else by_autograd(mlp, x)[member]
    actual = mlp(x, member)
    direction = torch.randn_like(expected)

    ours = [actual, *torch.autograd.grad(actual, [x, mlp.flat], direction)]
    theirs = [expected, *torch.autograd.grad(expected, [x, mlp.flat], direction)]
    for a, b in zip(ours, theirs, strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        assert (a - b).norm() < tolerance * b.norm()


def test_a_frozen_call_passes_gradients_to_its_input_alone():
    mlp, x = Mlp([3, 8, 1]), torch.randn(4, 3, requires_grad=True)
    mlp(x, frozen=True).sum().backward()
    assert mlp.flat.grad is None
    torch.testing.assert_close(x.grad, torch.autograd.grad(by_autograd(mlp, x).sum(), x)[0])


def test_bf16_copies_follow_every_kind_of_write():
    mlp, x = Mlp([4, 16, 16, 1]), torch.randn(64, 4)
    mlp.bf16 = True
    mlp(x)
    target = make_target(mlp)
    writes = [
        (mlp, lambda: Optimiser(mlp.parameters(), lr=0.3).minimise(mlp(x).sum())),
        (target, lambda: polyak_update(target, mlp, 0.5)),
        (mlp, lambda: mlp.load_state_dict(Mlp([4, 16, 16, 1]).state_dict())),
    ]
    for network, write in writes:
        before = network(x)
        write()
        assert torch.equal(network(x), copy.deepcopy(network)(x))
        assert not torch.allclose(network(x), before, atol=0.05)


@pytest.mark.parametrize(("kind", "cls"), [("adam", "Adam"), ("rmsprop", "RMSprop")])
def test_optimisers_match_torch_with_clipping_and_a_schedule(kind, cls):
    ours, theirs = (torch.nn.Parameter(torch.arange(4.0)) for _ in range(2))
    optimiser = Optimiser([ours], 0.1, kind, decay="linear", max_grad_norm=5.0)
    reference = getattr(torch.optim, cls)([theirs], lr=0.1)
    for step in range(8):
        optimiser.minimise(ours.square().sum(), progress=step / 10)
        reference.zero_grad()
        theirs.square().sum().backward()
        torch.nn.utils.clip_grad_norm_([theirs], 5.0)
        reference.param_groups[0]["lr"] = 0.1 * (1 - step / 10)
        reference.step()
    torch.testing.assert_close(ours, theirs)


def test_the_normaliser_pools_its_batches():
    data = torch.randn(50, 3) * torch.tensor([1.0, 5.0, 0.0]) + 2
    normaliser = Normaliser(3, clip=1.5, min_std=0.01)
    for batch in data.split([1, 30, 19]):
        normaliser.observe(batch)
    expected = (data.numpy() - data.numpy().mean(0)) / np.maximum(data.numpy().std(0), 0.01)
    np.testing.assert_allclose(normaliser(data), expected.clip(-1.5, 1.5), atol=1e-4)


def test_the_memory_is_a_gru_that_forgets_at_an_episodes_start():
    memory, cell = Gru(3, 4), torch.nn.GRUCell(3, 4)
    cell.weight_ih, cell.bias_ih = memory.from_input.weight, memory.from_input.bias
    cell.weight_hh, cell.bias_hh = memory.from_state.weight, memory.from_state.bias
    x, state = torch.randn(3, 1, 3), torch.randn(1, 4)
    states = memory.unroll(x, torch.tensor([[False], [False], [True]]), state)
    torch.testing.assert_close(states[1], cell(x[1], cell(x[0], state)))
    torch.testing.assert_close(states[2], cell(x[2]))


def test_the_trust_region_contains_a_wild_step_and_keeps_its_direction():
    mlp, x = Mlp([3, 16, 2]), torch.randn(32, 3)
    region = TrustRegion(mlp, lambda a, b: (a - b).square().mean(), limit=0.01)
    before = mlp(x).detach()
    with region.around(lambda: mlp(x)) as metrics:
        Optimiser(mlp.parameters(), lr=0.5).minimise(mlp(x).sum())
    assert metrics["trust_region_excess"] > 10
    assert 0 < (mlp(x) - before).square().mean() <= 0.01
    assert mlp(x).sum() < before.sum()
