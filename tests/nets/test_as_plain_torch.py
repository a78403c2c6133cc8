"""The MLP and the optimiser, against torch's own layers and optimisers."""

import copy

import pytest
import torch
from torch.nn import functional

from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser


def by_linear_layers(mlp, x, member=None, frozen=False):
    outputs, layers = [], mlp.layers(mlp.flat.detach() if frozen else mlp.flat)
    for index in range(mlp.members or 1):
        y = x
        for depth, (weight, bias) in enumerate(layers):
            y = getattr(functional, mlp.activation)(y) if depth else y
            with torch.autocast("cpu", enabled=mlp.bf16 and depth < len(layers) - 1):
                y = functional.linear(y.to(weight.dtype), weight[index].T, bias[index, 0])
        outputs.append(y)
    return torch.stack(outputs) if mlp.members and member is None else outputs[member or 0]


@pytest.mark.parametrize("activation", ["relu", "tanh", "leaky_relu"])
@pytest.mark.parametrize(("members", "member"), [(None, None), (1, None), (3, None), (3, 1)])
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 1e-5), (True, 0.02)])
def test_a_gradient_penalty_trains_the_weights(activation, members, member, bf16, tolerance):
    mlp, x = Mlp([5, 16, 16, 1], members, activation), torch.randn(4, 16, 5, requires_grad=True)
    mlp.bf16 = bf16

    def gradient(network):
        (slope,) = torch.autograd.grad(network(mlp, x, member).sum(), x, create_graph=True)
        return torch.autograd.grad((slope.norm(dim=-1) - 1).square().mean(), mlp.flat)[0]

    ours, theirs = gradient(Mlp.forward), gradient(by_linear_layers)
    assert (ours - theirs).norm() < tolerance * theirs.norm()


@pytest.mark.parametrize("frozen", [False, True])
def test_second_derivatives_through_two_calls_in_double_precision(frozen):
    mlp = Mlp([3, 8, 3], activation="tanh").double()
    x = torch.randn(4, 3, dtype=torch.float64, requires_grad=True)

    def derivatives(network):
        loss = network(mlp, network(mlp, x), frozen=frozen).square().sum()
        plain = torch.autograd.grad(loss, [x, mlp.flat], retain_graph=True)
        first = torch.autograd.grad(loss, [x, mlp.flat], create_graph=True)
        second = torch.autograd.grad(sum(part.square().sum() for part in first), [x, mlp.flat])
        return *plain, *first, *second

    ours, theirs = derivatives(Mlp.forward), derivatives(by_linear_layers)
    torch.testing.assert_close(ours, theirs, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("changed", ["weights", "frozen weights", "input", "by a step"])
def test_a_change_in_place_before_the_backward_pass_is_an_error(changed):
    mlp, x = Mlp([3, 8, 1]), torch.randn(4, 3, requires_grad=True)
    loss = mlp(x, frozen=changed == "frozen weights").sum()
    if changed == "by a step":
        Optimiser(mlp.parameters(), 0.1).minimise(mlp(x).sum())
    else:
        (x if changed == "input" else mlp.flat).detach().mul_(2)
    with pytest.raises(RuntimeError, match=r"modified (by an )?inplace"):
        loss.backward()


def test_bf16_follows_a_target_update_through_data():
    mlp, x = Mlp([4, 16, 16, 1]), torch.randn(64, 4)
    mlp.bf16 = True
    mlp(x)
    mlp.flat.data.copy_(Mlp([4, 16, 16, 1]).flat.data)
    assert torch.equal(mlp(x), copy.deepcopy(mlp)(x))


def test_dropout_that_is_set_later_drops():
    mlp, x = Mlp([4, 64, 1]), torch.randn(8, 4)
    mlp.dropout = 0.5
    assert not torch.equal(mlp(x), mlp(x))


def stepped(starts, loss_of, max_norm, apart=0):
    """By our optimiser, and by torch's."""
    ours, theirs = ([torch.nn.Parameter(start.clone()) for start in starts] for _ in range(2))
    optimiser = Optimiser(ours, 0.1, max_grad_norm=max_norm)
    optimiser.clip_apart(ours[:apart])
    reference = torch.optim.Adam(theirs, 0.1)
    for scale in (9.0, 0.1, 3.0):
        optimiser.minimise(scale * loss_of(*ours))
        reference.zero_grad()
        (scale * loss_of(*theirs)).backward()
        for group in theirs[:apart], theirs[apart:]:
            torch.nn.utils.clip_grad_norm_(group, max_norm)
        reference.step()
    return ours, theirs


def test_a_gradient_that_two_parameters_share_is_clipped_once():
    starts = torch.randn(4), torch.randn(4)
    torch.testing.assert_close(*stepped(starts, lambda a, b: (a + b).square().sum(), 1.0))


def test_parameters_set_apart_are_clipped_by_their_own_norm():
    def loss(a, b, c):
        return 10 * a.square().sum() + 0.01 * (b * c).sum()

    torch.testing.assert_close(*stepped(torch.randn(3, 4), loss, 1.0, apart=1))


def test_weights_in_another_memory_layout_get_their_own_gradients():
    starts = torch.randn(3, 4).T, torch.randn(2, 3, 2, 2).to(memory_format=torch.channels_last)
    torch.testing.assert_close(*stepped(starts, lambda a, b: a.sin().sum() + b.sin().sum(), 99.0))
