"""`algo.actor.*`, `algo.critic.*` and a user's own modules: trained, saved and exported."""

from pathlib import Path

import numpy as np
import pytest
import torch
from support import (
    RESUME_CASES,
    SMALL_OFF_POLICY,
    assembled,
    command,
    fill,
    train,
    write_random_demos,
)
from torch import nn

import rl_train
from rl_train import InputError
from rl_train.cli import export
from rl_train.cli.train import main
from rl_train.nets.mlp import Mlp
from rl_train.nets.optimiser import Optimiser
from rl_train.nets.targets import make_target, polyak_update

ACTIVATIONS = {"elu": nn.ELU, "gelu": nn.GELU, "silu": nn.SiLU, "mish": nn.Mish, "relu": nn.ReLU}
NORMS = {"none": nn.Identity, "layer": nn.LayerNorm, "batch": nn.BatchNorm1d}
OPEN_CASES = [name for name in RESUME_CASES if name.startswith(("open_", "own_"))]


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("norm", NORMS)
def test_each_member_is_the_network_that_torchs_own_layers_make(activation, norm):
    torch.manual_seed(0)
    mlp = Mlp([3, 6, 6, 2], 2, activation, norm=norm, residual=True)
    x, later = 3 * torch.randn(2, 10, 3) + 1
    trained = mlp(x)
    for member in range(2):
        first, second, last = linears = [nn.Linear(3, 6), nn.Linear(6, 6), nn.Linear(6, 2)]
        for linear, (weight, bias) in zip(linears, mlp.layers(mlp.flat.detach()), strict=True):
            linear.load_state_dict({"weight": weight[member].T, "bias": bias[member, 0]})
        blocks = nn.ModuleList(
            nn.Sequential(linear, NORMS[norm](6), ACTIVATIONS[activation]())
            for linear in (first, second)
        )
        hidden = blocks[0](x)
        torch.testing.assert_close(trained[member], last(hidden + blocks[1](hidden)))
        hidden = blocks.eval()[0](later)
        with torch.no_grad():
            torch.testing.assert_close(mlp(later, member), last(hidden + blocks[1](hidden)))


def test_dropout_and_batch_statistics_belong_to_calls_that_train():
    mlp, x = Mlp([3, 32, 1], norm="batch", dropout=0.5), torch.randn(16, 3) + 5
    target, untouched = make_target(mlp), mlp.norms[0].running_mean.clone()
    assert torch.equal(mlp(x, frozen=True), target(x))
    assert torch.equal(mlp.norms[0].running_mean, untouched)
    assert not torch.equal(mlp(x), mlp(x))
    polyak_update(target, mlp, 0.01)
    assert torch.equal(target.norms[0].running_mean, mlp.norms[0].running_mean)
    assert not torch.equal(target.norms[0].running_mean, untouched)


def test_adamw_matches_torch():
    ours, theirs = (nn.Parameter(torch.arange(4.0)) for _ in range(2))
    optimiser = Optimiser([ours], 0.1, "adamw", weight_decay=0.5)
    reference = torch.optim.AdamW([theirs], lr=0.1, weight_decay=0.5)
    for _ in range(5):
        optimiser.minimise(ours.sin().sum())
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(ours, theirs)


def test_actor_and_critic_are_shaped_apart():
    shapes = "algo.hidden=[5] algo.critic.hidden=[7,7] algo.critic.norm=layer algo.optimiser=adamw"
    with assembled("algo=sac env=Pendulum", shapes) as (run, _):
        learner = run.trainers["algo"].learner
    assert (run.policy.network.sizes, run.policy.network.norms) == ([3, 5, 2], None)
    assert (learner.critics.sizes, len(learner.critics.norms)) == ([4, 7, 7, 1], 2)
    assert learner.critic_optimiser.weight_decay == 0.01


def test_a_users_module_trains_in_training_mode_and_acts_in_evaluation_mode():
    with assembled(RESUME_CASES["own_sac"]) as (run, sampler):
        norm = run.policy.network.copies[0][2]
        fill(run, sampler, 60)
        assert norm.num_batches_tracked == 0
        run.trainers["algo"].catch_up(run.clock)
        assert norm.num_batches_tracked == run.trainers["algo"].updates == 5


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", OPEN_CASES)
def test_an_open_network_is_loaded_and_exported(name):
    write_random_demos("Pendulum-v1")
    run = train("steps=100", RESUME_CASES[name]).run_dir
    policy = rl_train.load_policy(run / "policy.safetensors")
    assert policy.act(policy.observation_space.sample()) in policy.action_space
    plans = "muzero" in name or "shooting" in name
    # The export compares its graph's actions with the policy's.
    assert export.main([str(run), "policy.onnx"]) == (2 if plans else 0)


def with_actor(name):
    Path("conf/algo").mkdir(parents=True, exist_ok=True)
    schema = "# @package _global_\ndefaults:\n  - /schema@algo: own_networks.WithActor\n"
    Path("conf/algo/mine.yaml").write_text(schema)
    settings = f"algo=mine algo.policy={name} steps=60 eval.episodes=1 {SMALL_OFF_POLICY}"
    settings += " algo.inputs.normalise=false"  # so that large inputs saturate the actor
    return main(["--config-dir", "conf", *settings.split(), "hydra.run.dir=run"])


@pytest.mark.parametrize(
    ("name", "cause"), [("Halved", "without its own to_action"), ("SwapsActivation", "differently")]
)
def test_a_subclass_that_would_not_load_as_itself_is_refused_before_training(name, cause, capsys):
    assert with_actor(name) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert "register_policy" in message
    assert not Path("run/policy.safetensors").exists()


def test_a_subclass_that_acts_as_its_base_needs_no_registration():
    assert with_actor("OnlyExploresOtherwise") == 0


def test_a_registered_subclass_loads_as_itself_once_its_module_is_named():
    assert with_actor("RegisteredHalved") == 0
    policy = rl_train.load_policy("run")
    far_out = [policy.act(np.float32([1e4, -1e4, 1e4]) * sign)[0] for sign in (1, -1)]
    assert np.abs(far_out).tolist() == [1, 1], "half of Pendulum's bound of 2"

    bare = command("rl-eval", "run/policy.safetensors", "--episodes=1")
    assert "--import" in bare.communicate(timeout=300)[1]
    assert bare.returncode == 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("algo.actor.module=own_networks.Unregistered", "register_policy"),
        ("algo.actor.module=own_networks.Missing", "Cannot import the network"),
        ("algo.critic.module=own_networks.Noisy +algo.critic.kwargs.depth=2", "depth"),
        ("algo.critic.module=own_networks.Noisy algo.critic.norm=layer", "module replaces"),
        ("+algo.actor.kwargs.width=3", "set module too"),
        ("algo.hidden=[8,4] algo.actor.residual=true", "one width"),
        ("algo=trpo algo.actor.dropout=0.1", "line search"),
    ],
)
def test_a_network_that_cannot_be_made_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        train("steps=10", settings)


@pytest.mark.parametrize("settings", ["algo=dqn env=CartPole", "algo=tqc env=Hopper recipe=paper"])
def test_a_module_replaces_the_network_that_a_preset_shapes(settings):
    with assembled(settings, "steps=20 algo.critic.module=own_networks.Noisy") as (run, _):
        learner = run.trainers["algo"].learner
        network = getattr(learner, "critics", run.policy)
        assert "Noisy" in [type(module).__name__ for module in network.modules()]
