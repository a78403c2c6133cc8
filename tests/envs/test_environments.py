import json
import logging

import gymnasium as gym
import numpy as np
import pytest
import torch
from odd_envs import SPACES
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, resume, summary, train, train_until

import rl_train
from rl_train import InputError, RunError
from rl_train.config.catalogue import Catalogue
from rl_train.envs import make
from rl_train.envs.adapters.fetch_stepper import FetchStepper, with_fast_steps

TD3 = f"algo=td3 {SMALL_OFF_POLICY} steps=100"
PPO = f"algo=ppo env.num_envs=1 {SMALL} algo.rollout=40 algo.epochs=1 steps=80"
DQN = f"algo=dqn {SMALL_OFF_POLICY} steps=100"


def test_a_time_limit_is_bootstrapped():
    # Paying 1 for ever is worth 1 / (1 - 0.5); a limit taken for an ending would give 1 at its end.
    settings = (
        "algo.gamma=0.5 algo.tau=0.2 algo.lr=0.01 algo.inputs.normalise=true algo.batch_size=64"
    )
    with assembled(TD3, "env=odd_envs:Counter-v0", settings) as (run, sampler):
        fill(run, sampler, 1200)
        run.trainers["algo"].catch_up(run.clock)
        last_steps = run.buffer["obs"][run.buffer["truncated"]]
        assert run.trainers["algo"].learner.value(last_steps).mean() == pytest.approx(2, abs=0.3)


def test_on_policy_targets_bootstrap_a_time_limit_from_the_true_last_observation():
    plain = "algo.gamma=0.5 algo.normalise_reward=false algo.inputs.normalise=false"
    with assembled(PPO, "env=odd_envs:Counter-v0", plain) as (run, sampler):
        fill(run, sampler, 10)
        learner = run.trainers["algo"].learner
        learner.values = lambda x: x[..., 1:]  # the step's number
        target = learner.estimate_advantages(
            next(run.trainers["algo"].loader.batches(1)), run.clock
        )["target"]
        assert target[4::5].flatten().tolist() == [1 + 0.5 * 5] * 2


def test_unequal_episodes_store_no_false_transition_even_if_the_array_is_reused():
    env = "env=odd_envs:Counter-v0 +env.kwargs.ends_early=true env.num_envs=3 replay.capacity=200"
    with assembled(TD3, env) as (run, sampler):
        batch = run.buffer.gather(fill(run, sampler, 40).rows.ravel())
    assert (batch["next_obs"] - batch["obs"] == [0, 1]).all()
    assert (batch["terminated"] == (batch["obs"][:, 1] == batch["obs"][:, 0] % 4)).all()


@pytest.mark.parametrize("envs", [1, 5])
def test_updates_do_not_depend_on_the_number_of_environments(envs):
    result = train(TD3, f"env=Pendulum env.num_envs={envs} steps=200")
    assert (result.summary["steps"], result.summary["updates"]) == (200, (200 - 40) // 4)


def test_neighbouring_seeds_share_no_environment_stream():
    drawn = []
    for seed in (0, 1):
        with assembled(TD3, f"env=odd_envs:Counter-v0 env.num_envs=4 seed={seed}") as (
            run,
            sampler,
        ):
            drawn += set(run.buffer["obs"][fill(run, sampler, 10).rows, 0].ravel())
    assert len(set(drawn)) == 16


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("algo", "observation", "action"),
    [
        (TD3, "offset", "lopsided"),
        (TD3.replace("td3", "sac"), "dict", "lopsided"),
        (TD3, "integers", "float64"),
        (DQN, "tuple", "offset"),
        (PPO, "multi_discrete", "multi_discrete"),
        (PPO + " algo.recurrent=true algo.previous_action=true", "multi_binary", "multi_binary"),
        (PPO, "float64", "unbounded"),
        (PPO + " algo.distribution=beta", "box", "lopsided"),
        ("algo=random steps=20", "box", "offset"),
    ],
    ids=lambda value: value.split()[0],
)
def test_spaces_hold_in_training_and_in_the_saved_policy(algo, observation, action):
    kwargs = f"+env.kwargs.observation={observation} +env.kwargs.action={action}"
    policy = rl_train.load_policy(train(algo, "env=odd_envs:Spaces-v0", kwargs).run_dir)
    assert all(policy.act(SPACES[observation].sample()) in SPACES[action] for _ in range(10))


def test_warm_up_and_policy_actions_are_stored_on_one_scale():
    with assembled(TD3, "env=odd_envs:Echo-v0") as (run, sampler):
        batch = run.buffer.gather(fill(run, sampler, 80).rows.ravel())
    expected = -np.abs(4 + 2 * batch["action"] - batch["obs"])[:, 0]
    np.testing.assert_allclose(batch["reward"], expected, atol=1e-5)


@pytest.mark.sampled(5)
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("algo=sac +env.kwargs.action=unbounded", "algo=sac needs finite action bounds.*Give"),
        ("algo=td3 +env.kwargs.action=offset", "algo=td3 needs continuous.*would work.*dqn.*ppo"),
        ("algo=dqn +env.kwargs.action=multi_discrete", "algo=dqn needs one Discrete.*ppo"),
        ("algo=cppo", r"algo=cppo needs a cost.*Spaces-v0.*would work.* ppo"),
        ("algo=ppo +env.kwargs.action=tuple", "No method can model the action space Tuple"),
        ("algo=ppo +env.kwargs.observation=text", "Text spaces are not supported"),
        ("env=FetchPush-v2", "current id is FetchPush-v4"),
        ("env=Pendulum-v0", "current id is Pendulum-v1"),
        ("env=Pendulm-v1", "Did you mean Pendulum-v1"),
        ("env=no_such_module:Thing-v0", "no_such_module"),
        ("env=odd_envs:OldStyle-v0", r"reset\(\*, seed, options\)"),
        ("env=odd_envs:FourValues-v0", "terminated, truncated, info"),
    ],
)
def test_a_task_that_cannot_work_is_refused_before_anything_is_written(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train("env=odd_envs:Spaces-v0", settings, folder=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_missing_package_is_named():
    def needs_box2d():
        raise gym.error.DependencyNotInstalled('Box2D is missing: pip install "gymnasium[box2d]"')

    gym.register("NeedsBox2d-v0", needs_box2d)
    with pytest.raises(InputError, match=r"gymnasium\[box2d\]"):
        train("env=NeedsBox2d-v0")


def test_the_mended_joint_helpers_reach_the_joint_that_is_named():
    fetch = make.make_env("FetchPush-v4").unwrapped
    helpers, name, at = fetch._utils, "object0:joint", (fetch.model, fetch.data)
    assert helpers.get_joint_qpos.__module__.startswith("rl_train.")
    helpers.set_joint_qpos(*at, name, np.arange(7))
    helpers.set_joint_qvel(*at, "robot0:slide1", 3)
    assert (
        fetch.data.qpos[-7:].tolist() == helpers.get_joint_qpos(*at, name).tolist() == [*range(7)]
    )
    assert fetch.data.qvel[1] == helpers.get_joint_qvel(*at, "robot0:slide1") == 3


def test_evaluation_ends_without_a_time_limit_and_says_how(caplog):
    result = train(TD3, "env=odd_envs:Endless-v0 eval.max_steps=30")
    assert result.summary["eval"]["return_mean"] == 30
    assert "eval.max_steps" in caplog.text


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("observation", "observation was nan.*step 151"),
        ("reward", "reward was inf.*step 151"),
        ("raise", "robot is unplugged.*step 151"),
        ("huge", "critic_loss became inf at step 160"),
    ],
)
def test_a_fault_stops_the_run_by_name_and_the_last_good_files_stay(fault, message, tmp_path):
    settings = f"env=odd_envs:Faulty-v0 +env.kwargs.fault={fault} steps=300 checkpoint.every=100"
    with pytest.raises(RunError, match=message):
        train(TD3, settings, folder=tmp_path)

    assert summary(tmp_path)["status"] == "failed"
    assert summary(tmp_path)["error"]
    assert "Traceback" in (tmp_path / "train.log").read_text()
    kept = sorted(int(path.stem[5:]) for path in (tmp_path / "checkpoints").iterdir())
    assert kept == ([100] if fault == "huge" else [100, 140])  # only the learner's state is suspect
    assert np.isfinite(rl_train.load_policy(tmp_path).act(np.ones(2))).all()


def test_an_environment_that_cannot_be_replayed_resumes_with_a_warning(tmp_path, caplog):
    train_until(60, TD3, "env=odd_envs:Unrepeatable-v0", folder=tmp_path)
    with caplog.at_level(logging.WARNING):
        assert resume(tmp_path).summary["steps"] == 100
    assert "not exact" in caplog.text


@pytest.mark.parametrize(
    "env_id",
    [
        "FetchReach-v4",
        "FetchPushDense-v4",
        "FetchPickAndPlace-v4",
        "FetchSlide-v4",
        "FetchPickObstacle-v0",
        "FetchStack-v0",
    ],
)
def test_the_fast_fetch_step_matches_the_stock_one(env_id):
    stock, fast = make.make_env(env_id), with_fast_steps(make.make_env(env_id))
    assert isinstance(fast.env, FetchStepper)
    rng = np.random.default_rng(0)
    observation, _ = stock.reset(seed=3)
    fast.reset(seed=3)
    start, truncated = observation["achieved_goal"], False
    while not truncated:
        action = rng.uniform(-1, 1, 4).astype(np.float32)
        action[:3] = (0.4 * action[:3] + 8 * observation["observation"][6:9]).clip(-1, 1)
        observation, reward, terminated, truncated, info = stock.step(action)
        ours = fast.step(action)
        for key, expected in observation.items():
            np.testing.assert_allclose(ours[0][key], expected, rtol=0, atol=1e-12)
        assert ours[1:] == (pytest.approx(reward), terminated, truncated, info)
    assert np.linalg.norm(observation["achieved_goal"] - start) > 1e-3


@pytest.mark.sampled(4)
@pytest.mark.parametrize("name", [name for name in Catalogue().options("env") if name != "none"])
def test_every_shipped_task_trains(name):
    short = f"env={name} env.num_envs=1 env.max_episode_steps=10"
    saved = json.loads(json.dumps(train(PPO, short).summary))
    assert (saved["env"], saved["status"]) == (name, "finished")


def test_evaluating_more_often_does_not_change_training():
    few, many = (train(TD3, f"env=Pendulum eval.every={every}") for every in (0, 20))
    policies = [rl_train.load_policy(run.run_dir)._policy.state_dict() for run in (few, many)]
    torch.testing.assert_close(*policies, rtol=0, atol=0)
