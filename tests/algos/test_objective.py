"""Aids that are on by default leave the best policy as it is, in any units."""

import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL_OFF_POLICY, assembled, fill, metrics, resume, train

from rl_train import InputError, RunError
from rl_train.models.simulator import Simulator
from rl_train.nets.scaling import Normaliser

LEARN = "algo=td3 algo.hidden=[32,32] steps=5000 eval.episodes=50"


def task(name, **kwargs):
    given = (f"+env.kwargs.{key}={value}" for key, value in kwargs.items())
    return " ".join([f"env=objective_envs:{name}-v0", *given])


def final(*texts):
    return metrics(train(*texts).run_dir)[-1]


def test_a_task_that_pays_for_giving_up_is_given_up():
    assert final(LEARN, task("Resignable"), "steps=3000")["eval/return"] >= -1


@pytest.mark.sampled(0, always=["0.0001-0.001"])
@pytest.mark.parametrize(("metre", "coin"), [(1e-4, 1e-3), (1, 1e-6), (1e4, 1e4)])
def test_a_goal_is_reached_in_any_units(metre, coin):
    assert final(LEARN, task("Slider", metre=metre, coin=coin))["eval/success_rate"] >= 0.95


@pytest.mark.sampled(0, always=["Delivery"])
@pytest.mark.parametrize("name", ["Delivery", "AnnouncedDelivery"])
def test_the_movement_bonus_is_no_reason_to_put_off_a_goal_that_ends_the_episode(name):
    assert final(LEARN, task(name))["eval/success_rate"] >= 0.9


@pytest.mark.parametrize("algo", ["td3", "sac", "td7"])
def test_the_learner_sees_the_same_rewards_in_any_unit(algo):
    rewards = []
    for coin in 1, 1e-3:
        with assembled(f"algo={algo}", task("Slider", coin=coin), SMALL_OFF_POLICY) as (
            run,
            sampler,
        ):
            fill(run, sampler, 40)
            rewards.append(next(run.trainers["algo"].loader.batches(1))["reward"].numpy())
    assert rewards[0].any()
    assert rewards[1] == approx(rewards[0], rel=1e-3)


@pytest.mark.parametrize("algo", ["td3", "sac", "td7"])
def test_penalties_on_actions_have_no_say_at_the_end_of_a_run(algo):
    def actor_loss(progress, weight):
        penalties = f"algo.action_penalty={weight} algo.output_penalty={weight} algo.policy_delay=1"
        given = f"algo={algo} env=Pendulum steps=1000", SMALL_OFF_POLICY, penalties
        with assembled(*given) as (run, sampler):
            fill(run, sampler, 40)
            run.clock.steps, trainer = 1000 * progress, run.trainers["algo"]
            trainer.learner.prepare()
            update = trainer.learner.update(next(trainer.loader.batches(1)), run.clock)
        return float(update.metrics["actor_loss"].detach())

    assert actor_loss(0.3, 50) > actor_loss(0.3, 0)
    assert actor_loss(0.8, 50) == actor_loss(0.8, 0)


def test_returns_are_one_step_long_at_the_end_of_a_run():
    given = "steps=1000 algo.gamma=0.5 algo.batch_size=200 relabel=none"
    with assembled(task("Resignable"), SMALL_OFF_POLICY, given) as (run, sampler):
        fill(run, sampler, 100)
        for steps, discount in (300, 0.125), (600, 0.25), (800, 0.5):
            run.clock.steps = steps
            discounts = next(run.trainers["algo"].loader.batches(1))["discount"]
            assert discounts[discounts > 0].min() == discount


def test_extending_a_run_does_not_revive_its_bonus():
    task = "algo=td3 env=object_envs:Scripted-v0 env.num_envs=1 steps=400 eval.every=100"
    folder = train(task, SMALL_OFF_POLICY).run_dir
    resume(folder, "steps=1200")
    weights = {line["step"]: line["train/bonus/weight"] for line in metrics(folder)}
    assert weights[100] > 0
    assert {weights[step] for step in range(200, 1201, 100)} == {0}


def test_a_rare_prize_keeps_its_worth_beside_small_rewards():
    rewards = np.ones((5000, 1), np.float32)
    rewards[77] = 9000
    with assembled("algo=ppo env=CartPole") as (run, _):
        scaled = run.trainers["algo"].learner.reward_scaler(rewards, np.zeros((5000, 1), bool))
    assert scaled[77, 0] / scaled[0, 0] == approx(9000)


def test_goals_that_float32_cannot_tell_apart_are_refused_for_that():
    with pytest.raises(InputError, match=r"float32, whose precision there is 0\.25"):
        train(task("Slider", origin=4e6), "relabel=none")
    assert train(task("Slider", origin=1e4), SMALL_OFF_POLICY, "steps=200").summary["steps"] == 200


def test_an_input_that_never_varied_is_ignored_until_it_does():
    normaliser, rng = Normaliser(2, clip=10, min_std=1e-4), np.random.default_rng(0)
    for size in 77, 300:
        normaliser.observe(torch.tensor([[x, 3.1] for x in rng.normal(size=size).tolist()]))
    assert normaliser(torch.tensor([0.0, 3.2]))[1] == 0
    assert normaliser.inverse(torch.tensor([0.0, 5.0]))[1] == torch.tensor(3.1)
    normaliser.observe(torch.tensor([[0.0, 3.2]]))
    assert normaliser(torch.tensor([0.0, 3.2]))[1] > 1


def test_model_rollouts_end_at_a_fall_that_compute_terminated_does_not_know():
    model = "rollouts=model model.hidden=[32,32] model.max_steps=400 model.every=1000 model.lr=1e-2"
    with assembled(task("Ledge"), SMALL_OFF_POLICY, model, "algo.learning_starts=1000") as built:
        run, sampler = built
        fill(run, sampler, 1000)
        trainer = run.trainers["model"]
        trainer.catch_up(run.clock)
        simulator = Simulator(trainer.learner.ensemble, run.task.spec.obs, run.task.goals, None)
        obs, push = torch.tensor([[0, -0.6, 0], [0, 0.48, 0]]), torch.tensor([[0.9, 0]] * 2)
        with torch.no_grad():
            assert simulator.step(obs, push, np.random.default_rng(0)).end_chance.tolist() == [0, 1]


def test_a_model_is_refused_a_paid_goal_that_it_would_never_leave():
    with pytest.raises(RunError, match="Give the environment a compute_terminated"):
        train(task("Delivery"), SMALL_OFF_POLICY, "rollouts=model algo.learning_starts=5000")
