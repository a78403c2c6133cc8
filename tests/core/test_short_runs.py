"""A schedule leaves something for a run of few rounds to learn with."""

import numpy as np
import pytest
from support import assembled, train

import rl_train
from rl_train.core.schedule import Clock


def progress_of_rounds(budget, length):
    clock, found = Clock(budget), []
    while clock.steps < budget:
        clock.steps, clock.rounds = min(clock.steps + length, budget), clock.rounds + 1
        found.append(clock.progress)
    return found


def test_a_short_runs_schedule_starts_near_its_beginning_and_a_long_ones_is_exact():
    assert progress_of_rounds(100, 100) == pytest.approx([0.05])
    assert progress_of_rounds(400, 100) == pytest.approx([0.05, 0.3, 0.55, 0.8])
    assert progress_of_rounds(2000, 100) == [step / 2000 for step in range(100, 2001, 100)]


@pytest.mark.parametrize("steps", [100, 101])
def test_cloning_learns_in_a_single_round(steps):
    seen = np.random.default_rng(0).uniform(-1, 1, (200, 3))
    np.savez("demos.npz", obs=seen, actions=2 * seen[:, 0], dones=np.arange(200) == 199)
    run_dir = train(f"algo=bc env=Pendulum demos=demos.npz steps={steps}").run_dir
    policy = rl_train.load_policy(run_dir)
    actions = [policy.act(np.float32([x, 0, 0]))[0] for x in (-0.5, 0.5)]
    assert actions == pytest.approx([-1, 1], abs=0.15)


def test_a_policy_gradient_with_one_rollout_moves_its_weights():
    given = "algo=ppo env=CartPole steps=64 algo.rollout=64 env.num_envs=1 algo.lr_schedule=linear"
    with assembled(given) as (run, _):
        before = next(run.policy.mlp.parameters()).detach().clone()
    after = next(rl_train.load_policy(train(given).run_dir)._policy.mlp.parameters())
    assert (after - before).abs().max() > 1e-4
