"""The movement bonus, the replay that goes with it, and the lasso on inputs."""

import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from safetensors.numpy import load_file
from support import SMALL_OFF_POLICY, assembled, fill, metrics, train, weights

from rl_train.envs.config import EnvConfig
from rl_train.envs.goals.scale import reward_gap
from rl_train.envs.task import Task
from rl_train.nets.mlp import Mlp
from rl_train.objects.bonus import MovementBonus
from rl_train.objects.lasso import InputLasso

SCRIPTED = f"env=object_envs:Scripted-v0 {SMALL_OFF_POLICY} algo.round_steps=200 algo.n_step=1"
PLAIN_BATCHES = "relabel=none algo.batch_size=500 objects.replay_share=0"


@pytest.mark.parametrize(
    ("env_id", "kwargs", "radius", "gap"),
    [
        ("object_envs:Scripted-v0", {}, 0.25, 2),
        ("object_envs:Scripted-v0", {"unit": 1000}, 250, 2),
        ("object_envs:Scripted-v0", {"dense": True}, 0.3, 1),
        ("FetchPush-v4", {}, 0.05, 1),
        ("PointMaze_UMaze-v3", {}, 0.45, 1),
    ],
)
def test_a_tasks_scales_are_measured(env_id, kwargs, radius, gap):
    task = Task(EnvConfig(id=env_id, kwargs=kwargs), 0)
    assert (task.success_radius, reward_gap(task.goals, False)) == approx((radius, gap), rel=1e-3)


@pytest.mark.parametrize("unit", [1, 1000])
def test_the_bonus_rewards_movement_within_bounds_and_fades(unit):
    settings = f"+env.kwargs.unit={unit} steps=1000 objects.fade_fraction=0.8 objects.bonus=1"
    settings += " algo.task_units=false"
    with assembled(SCRIPTED, PLAIN_BATCHES, settings) as (run, sampler):
        trainer = run.trainers["algo"]
        for bonus, max_target in (1.5, 114), (1.0, 114), (0.5, 114), (0.0, 100):
            fill(run, sampler, 200)
            batch = next(trainer.loader.batches(1))
            time, moving_episode = batch["obs"][:, 0], batch["next_obs"][:, 1] > 0
            slid = moving_episode & ((time == 3) | (time == 4))  # not the 1 mm, nor the fall
            assert slid.any()
            assert batch["reward"].tolist() == approx((bonus * slid).tolist())
            limit = 2 / (1 - trainer.learner.config.gamma) + max_target - 100
            assert float(trainer.learner.clipped(torch.tensor(1e6))) == approx(limit)
        assert not run.buffer["reward"].any()


@pytest.mark.parametrize(
    ("env", "is_object"), [("FetchPickObstacle", True), ("PointMaze", False), ("Ford", False)]
)
def test_a_knocked_object_is_still_one_and_a_slow_or_stuck_agent_is_not(env, is_object):
    settings = "algo.learning_starts=5000 env.max_episode_steps=100 env.num_envs=1 seed=1"
    with assembled(f"env={env}", SMALL_OFF_POLICY, settings) as (run, sampler):
        fill(run, sampler, 2000)
        movement = run.checkpointed["movement"]
    assert (movement.episodes, movement.resting_episodes > 15) == (20, is_object)
    assert movement.has_object == is_object


def test_no_reported_return_has_the_bonus():
    lines = metrics(train(SCRIPTED, "steps=400 eval.every=200 objects.fade_fraction=1").run_dir)
    assert [line["train/bonus/weight"] for line in lines] == approx([0.7, 0])
    assert {line[tag] for line in lines for tag in ("train/return", "eval/return")} == {0}


def test_nothing_changes_where_every_episode_moves_the_achieved_goal():
    settings = f"{SCRIPTED} +env.kwargs.always_moves=true steps=400 objects.fade_fraction=1"
    off = "objects=none"
    assert weights(train(settings).run_dir) == weights(
        train(settings.replace("objects.fade_fraction=1", off)).run_dir
    )


def test_replay_favours_the_transitions_that_lead_to_a_movement():
    settings = "objects.replay_share=1 algo.batch_size=20000"
    with assembled(SCRIPTED, PLAIN_BATCHES, settings) as (run, sampler):
        fill(run, sampler, 200)
        time = next(run.trainers["algo"].loader.batches(1))["obs"][:, 0].long()
    weight = np.array([0.85**3, 0.85**2, 0.85, 1, 1, 0, 0, 0, 0, 0])
    assert (time.bincount(minlength=10) / len(time)).tolist() == approx(weight / 4.187, abs=0.01)


def test_a_movement_to_where_the_object_seldom_goes_weighs_more():
    with assembled(SCRIPTED) as (run, sampler):
        fill(run, sampler, 200)
        movement = run.checkpointed["movement"]
    movements = 2 * (movement.episodes - movement.resting_episodes)
    path = np.float32([[0.0], [0.9], [0.1]])
    assert movement.priorities(path) == approx([np.sqrt(1 + movements), 1])

    assert movements > 8  # so the rare one is at the cap
    obs = np.zeros((3, run.task.spec.obs.size), np.float32)
    obs[:, movement.achieved] = path
    batch = {"obs": obs[:-1], "next_obs": obs[1:], "reward": np.zeros(2, np.float32)}
    movement.fade_steps = 400
    assert MovementBonus(movement, {False: 1}, 400, run.clock, None)(batch)["reward"] == approx(
        [1.5, 0.5]
    )


def test_hindsight_skips_goals_where_the_object_has_fallen():
    def goals(filters):
        settings = f"algo.batch_size=500 objects.filters={filters}"
        with assembled(SCRIPTED, settings) as (run, sampler):
            fill(run, sampler, 200)
            return next(run.trainers["algo"].loader.batches(1))["obs"][:, 2]

    assert (goals(False).max(), goals(True).max()) == (4, 1)


def test_the_lasso_shortens_each_inputs_weights_and_leaves_the_actions():
    mlp = Mlp([3, 4, 1], members=1)
    (first, _), _ = mlp.layers(mlp.flat.detach())
    first.copy_(torch.tensor([[[3.0, 0, 4, 0], [0.1, 0, 0, 0], [0.1, 0, 0, 0]]]))
    others = mlp.flat[12:].clone()
    InputLasso(mlp, inputs=2, strength=5.0)(lr=0.1)  # 5 * 0.1 * sqrt(4) = 1
    assert first.flatten().tolist() == approx([2.4, 0, 3.2, 0, 0, 0, 0, 0, 0.1, 0, 0, 0])
    assert torch.equal(mlp.flat[12:], others)


@pytest.mark.parametrize(
    ("settings", "bonus", "lasso"),
    [
        ("algo=td3", True, True),
        ("algo=sac", True, True),
        ("algo=td3 recipe=paper", False, False),
        ("algo=td3 objects=none", False, False),
        ("algo=td3 bonus=none", False, True),
        ("algo=td3 bonus=rnd", False, True),
        ("algo=ppo", False, False),
    ],
)
def test_a_users_goal_task_gets_both_by_default(settings, bonus, lasso):
    with assembled("env=object_envs:Scripted-v0", settings) as (run, _):
        transforms = run.trainers["algo"].loader.transforms
        assert any(isinstance(each, MovementBonus) for _, each in transforms) == bonus
        optimiser = getattr(run.trainers["algo"].learner, "critic_optimiser", None)
        assert bool(optimiser and optimiser.proximal_steps) == lasso


@pytest.mark.parametrize(("env", "has_effect"), [("FetchPush", True), ("PlaneWall", False)])
def test_the_lasso_acts_only_where_there_is_an_object(env, has_effect):
    run = f"algo=td3 env={env} {SMALL_OFF_POLICY} env.max_episode_steps=8 steps=120"
    default, without = (
        load_file(train(run, lasso).run_dir / "policy.safetensors")
        for lasso in ("", "objects.lasso=0")
    )
    assert any((default[name] != without[name]).any() for name in default) == has_effect


@pytest.mark.parametrize(("steps", "scale"), [(200, 1), (400, 1), (800, 1 / 4), (2000, 1 / 25)])
def test_the_lasso_fades_as_the_inverse_square_of_the_steps(steps, scale):
    with assembled("algo=td3", SCRIPTED, "objects.lasso_steps=400") as (run, sampler):
        fill(run, sampler, steps)
        learner = run.trainers["algo"].learner
        lassos = learner.actor_optimiser.proximal_steps + learner.critic_optimiser.proximal_steps
    assert [float(lasso.scale) for lasso in lassos] == approx([scale] * 2)


@pytest.mark.parametrize("algo", ["td3", "sac"])
@pytest.mark.sampled(1)
def test_observations_far_from_zero_are_learned_with_no_settings(algo):
    result = train(f"algo={algo} env=object_envs:Barometer-v0 steps=1600 eval.episodes=50")
    assert result.summary["eval"]["return_mean"] > -0.2
