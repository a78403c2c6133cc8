import math

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import assembled, fill, train

import rl_train
from rl_train.algos.tdmpc2.learner import discount_for
from rl_train.cli.export import main as export
from rl_train.nets.world_model import ToLatent
from rl_train.ops.trajectory_search import elite_softmax_weights
from rl_train.ops.value_losses import symexp, symlog, two_hot_loss

SMALL = "algo=tdmpc2 algo.hidden=[32] algo.state_size=16 algo.batch_size=32 env.num_envs=1"


def certain(model, value):
    """Logits whose two-hot expectation is `value`."""
    gaps = (model.atoms - math.copysign(math.log1p(abs(value)), value)).abs()
    return (1 - gaps / (model.atoms[1] - model.atoms[0])).clamp(min=1e-12).log()


def fix_outputs(mlp, outputs):
    weight, bias = mlp.layers(mlp.flat.detach())[-1]
    weight.zero_()
    bias[:, 0] = outputs


@pytest.mark.parametrize(
    ("steps", "gamma"), [(50, 0.95), (500, 0.99), (9999, 0.995), (None, 0.995)]
)
def test_the_discount_follows_the_length_of_episodes(steps, gamma):
    assert discount_for(steps) == approx(gamma)


def test_each_group_of_eight_latents_is_a_softmax():
    network, x = ToLatent([3, 5, 16]), torch.randn(4, 3)
    normed = torch.nn.functional.layer_norm(network.mlp.forward(x), [16])
    assert torch.allclose(network.forward(x).view(4, 2, 8), normed.view(4, 2, 8).softmax(-1))


def test_two_hot_targets_in_symlog_units():
    assert symexp(symlog(torch.tensor([-300.0, 0, 0.5]))).tolist() == approx([-300, 0, 0.5])
    logits, atoms = torch.tensor([[0.1, 0.2, 0.7]]).log(), torch.tensor([-2.0, 0, 2])
    loss = two_hot_loss(logits, torch.tensor([math.exp(0.5) - 1]), atoms, symlog)
    assert loss.item() == approx(-0.75 * math.log(0.2) - 0.25 * math.log(0.7))


def test_only_elites_have_weight_and_it_is_exponential():
    weights = elite_softmax_weights(torch.tensor([[0.0, 4, -9, 2]]), elites=2, temperature=0.5)
    assert weights[0].tolist() == approx([0, math.e / (1 + math.e), 0, 1 / (1 + math.e)])


def test_a_plans_return_is_its_rewards_and_terminal_value_while_the_episode_lasts():
    with assembled(SMALL, "env=Pendulum algo.gamma=0.8") as (run, _), torch.no_grad():
        model = run.policy.model
        fix_outputs(model.outcome, torch.cat([certain(model, 2), torch.zeros(1)]))  # ends by half
        fix_outputs(model.critics, torch.stack([certain(model, 10), certain(model, 30)]))
        scores = run.policy._score(
            torch.zeros(1, 16), np.random.default_rng(0), torch.zeros(1, 2, 3, 1)
        )
    assert scores[0].tolist() == approx([2 * (1 + 0.4 + 0.4**2) + 0.4**3 * 20] * 2, rel=1e-3)


@pytest.mark.parametrize(("terminated", "target"), [(False, 1 + 0.5 * 10), (True, 1)])
def test_the_td_target_takes_the_lower_target_critic_until_a_termination(terminated, target):
    with assembled(SMALL, "env=Pendulum algo.gamma=0.5") as (run, sampler):
        fill(run, sampler, 20)
        learner, model = run.trainers["algo"].learner, run.policy.model
        fix_outputs(learner.target_critics, torch.stack([certain(model, 30), certain(model, 10)]))
        batch = next(run.trainers["algo"].loader.batches(1))
        batch["reward"][:], batch["terminated"][:] = 1, terminated
        errors = learner.update(batch, run.clock).write_back["priority"]  # new critics say 0
    assert errors.numpy() == approx(target, rel=1e-3)


def test_steps_past_the_end_of_an_episode_teach_nothing():
    def weights_after(padding):
        with assembled(SMALL, "env=Pendulum") as (run, sampler):
            fill(run, sampler, 20)
            batch = next(run.trainers["algo"].loader.batches(1))
            batch["valid"][2], batch["reward"][2], batch["next_obs"][2] = False, padding, padding
            run.trainers["algo"].learner.update(batch, run.clock)
            return torch.cat([weight.flatten() for weight in run.policy.parameters()])

    assert torch.equal(weights_after(0), weights_after(5))


def test_the_saved_policy_plans_and_its_prior_is_exported_alone(tmp_path, capsys):
    settings = "env=odd_envs:Echo-v0 steps=500 algo.learning_starts=490 algo.lr=5e-3 algo.gamma=0.3"
    result = train(SMALL, settings, "eval.episodes=5 algo.lr_schedule=constant")
    assert result.summary["eval"]["return_mean"] > -1.8  # the best constant action gets -3.75
    out = tmp_path / "prior.onnx"
    assert export([str(result.run_dir), str(out)]) != 0
    assert "--prior" in capsys.readouterr().err
    assert export([str(result.run_dir), str(out), "--prior"]) == 0

    session, env = onnxruntime.InferenceSession(out), gym.make("odd_envs:Echo-v0")
    planner = rl_train.load_policy(result.run_dir)
    for act in (planner.act, lambda obs: session.run(None, {"observation": obs[None]})[0][0]):
        observation, total, ended = env.reset(seed=0)[0], 0, False
        while not ended:
            observation, reward, *endings, _ = env.step(act(observation))
            total, ended = total + reward, any(endings)
        assert total > -1.8
