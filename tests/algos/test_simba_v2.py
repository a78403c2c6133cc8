import gymnasium as gym
import numpy as np
import pytest
import torch
from support import SMALL_OFF_POLICY, assembled, fill

from rl_train.algos.simba_v2.held_noise import HeldNoise
from rl_train.core.protocols import Explore, TimeStep
from rl_train.nets.mlp import Mlp

SIMBA = f"algo=simba_v2 {SMALL_OFF_POLICY}"


class Steady(gym.Env):
    """Pays `unit` for the action 0.5 on every step, and less for others."""

    observation_space = action_space = gym.spaces.Box(-1, 1, (1,))

    def __init__(self, unit=1.0, ends=False):
        self.unit, self.ends = unit, ends

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 1).astype(np.float32), {}

    def step(self, action):
        reward = self.unit * (1 - abs(float(action[0]) - 0.5))
        return self.reset()[0], reward, self.ends, False, {}


gym.register("SteadyPay-v0", Steady, max_episode_steps=20)


def learned(settings, updates):
    with assembled(SIMBA, "env=SteadyPay-v0 algo.lr_schedule=constant", settings) as (run, sampler):
        fill(run, sampler, 200)
        trainer = run.trainers["algo"]
        for batch in trainer.loader.batches(updates):
            trainer.learner.prepare()
            trainer.learner.observe_batch(batch)
            trainer.learner.update(batch, run.clock)
        return trainer.learner


@pytest.mark.sampled(1)
@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e5])
def test_it_finds_the_best_action_and_its_value_in_any_units(unit):
    quick = "algo.gamma=0.5 algo.tau=0.5 algo.lr=1e-2 algo.batch_size=64 algo.policy_delay=1"
    learner = learned(f"{quick} +env.kwargs.unit={unit}", 250)
    obs = torch.linspace(-0.9, 0.9, 7)[:, None]
    np.testing.assert_allclose(learner.actor.greedy(obs).detach(), 0.5, atol=0.15)
    # At most 1 / (1 - gamma), less what the policy's own noise costs.
    np.testing.assert_allclose(learner.value(obs.numpy()) / unit, 1.8, atol=0.25)


@pytest.mark.parametrize(
    ("settings", "share"),
    [("algo.pessimism=0", 1 / 2), ("", 2 / 3), ("algo.pessimism=0 +env.kwargs.ends=true", 1)],
)
def test_the_lowest_critic_is_all_of_the_target_once_episodes_terminate(settings, share):
    learner = learned(settings, 2)
    x, action = torch.randn(50, 1), torch.rand(50, 1)
    low, high = learner.target_critics.q(x, action).sort(0).values
    found = learner.target_probs(x, action) @ learner.critics.atoms
    assert (high - low).max() > 1e-3
    torch.testing.assert_close(found, share * low + (1 - share) * high)


def test_the_temperature_has_a_floor():
    learner = learned("algo.alpha_lr=1 algo.entropy_per_dimension=-50", 20)
    learner.prepare()
    assert learner.log_alpha.exp().item() == pytest.approx(5e-4)


def test_hidden_units_keep_weights_of_length_one():
    learner = learned("algo.lr=0.05", 10)
    learner.prepare()
    for network in (learner.actor.network, learner.critics):
        *hidden, (output, _) = network.layers(network.flat.detach())
        assert all((weight.norm(dim=1) - 1).abs().max() < 1e-5 for weight, _ in hidden)
        assert (output.norm(dim=1) - 1).abs().max() > 0.1


def test_noise_is_held_for_k_steps_in_proportion_to_one_over_k_squared():
    with assembled(SIMBA, "env=SteadyPay-v0") as (run, _):
        policy, count = HeldNoise(run.policy, max_hold=4), 5_000
        explore = Explore(np.random.default_rng(0), run.clock)
    carry, actions, zeros = policy.initial(count), [], np.zeros(count, np.float32)
    for first in (True, False, False, False, False, True):
        step = TimeStep(obs=zeros[:, None], reward=zeros, first=np.full(count, first))
        action, carry, _ = policy.act(step, carry, explore)
        actions.append(action[:, 0])
    lengths = (np.array(actions[:5]) == actions[0]).cumprod(0).sum(0)
    expected = np.array([0, 144, 36, 16, 9]) / 205
    np.testing.assert_allclose(np.bincount(lengths) / count, expected, atol=0.02)
    assert (actions[5] != actions[4]).all()  # a new episode draws afresh


def test_a_residual_block_may_be_wider_inside():
    network, x = Mlp([3, 4, 9, 4, 2], residual=True), torch.randn(5, 3)
    (a, a0), (b, b0), (c, c0), (d, d0) = network.layers(network.flat)
    first = (x @ a + a0).relu()
    expected = (first + ((first @ b + b0).relu() @ c + c0).relu()) @ d + d0
    torch.testing.assert_close(network(x), expected[0])
