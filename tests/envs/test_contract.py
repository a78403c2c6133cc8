"""What an environment returns is checked, and how it draws random numbers is contained."""

import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from contract_envs import Dice, Licensed, Staged
from gymnasium import spaces
from support import SMALL_OFF_POLICY, assembled, fill, resume, train, train_until, weights

from rl_train import InputError, RunError
from rl_train.config.catalogue import Catalogue
from rl_train.core.protocols import Start
from rl_train.core.spec import Spec
from rl_train.envs.config import EnvConfig
from rl_train.envs.episode import FlatEnv
from rl_train.envs.make import make_env
from rl_train.envs.task import Task
from rl_train.evaluation.evaluator import MAX_EPISODE_STEPS, Evaluator

TD3 = f"algo=td3 {SMALL_OFF_POLICY} steps=100"
GOALS = f"{TD3} steps=300 algo.n_step=1 algo.batch_size=400 algo.gamma=0.5 algo.learning_starts=300"
BENT = "env=contract_envs:Bent-v0 +env.kwargs.how="
DICE = "env=contract_envs:Dice-v0 +env.kwargs.source="
POSITION, GOAL = 1, 2

BOX = spaces.Box(-1, 1, (2,)), np.zeros(2, np.float32)
DICT = spaces.Dict(a=BOX[0], b=spaces.Discrete(3, start=1)), {"a": BOX[1], "b": 1}
TUPLE = spaces.Tuple([spaces.Box(0, 9, (1,), int), BOX[0]]), (np.ones(1, int), BOX[1])
MULTI = spaces.MultiDiscrete([2, 3]), np.zeros(2, int)
BITS = spaces.MultiBinary(2), np.zeros(2, np.int8)
BYTES = spaces.Box(0, 255, (4, 5, 3), np.uint8), np.zeros((4, 5, 3), np.uint8)
FLOATS = spaces.Box(0, 1, (4, 5, 3)), np.zeros((4, 5, 3), np.float32)


def play(kind, **bad):
    env = gym.wrappers.TimeLimit(Staged(*kind, **bad), 4)
    flat = FlatEnv(env, Spec(env.observation_space, env.action_space))
    flat.reset(Start(0))
    return [flat.step(np.zeros(1)) for _ in range(4)][-1], flat.episode


@pytest.mark.parametrize(
    ("kind", "bad", "message"),
    [
        (BOX, {"obs": np.zeros(3)}, r"observation was of shape \(3,\).*shape \(2,\)"),
        (BOX, {"obs": None}, "observation was None.*numbers in Box"),
        (BOX, {"obs": ["a", "b"]}, r"observation was \['a', 'b'\]"),
        (DICT, {"obs": {"a": BOX[1]}}, r"without the key 'b'.*\['a', 'b'\]"),
        (DICT, {"obs": BOX[1]}, "must be a dict"),
        (DICT, {"obs": {"a": [0, np.nan], "b": 1}}, r"observation\['a'\] was nan in entry 1"),
        (DICT, {"obs": {"a": BOX[1], "b": 0}}, r"observation\['b'\] was 0.*from 1 to 3"),
        (DICT, {"obs": {"a": BOX[1], "b": 4}}, r"observation\['b'\] was 4.*from 1 to 3"),
        (DICT, {"obs": {"a": BOX[1], "b": 1.5}}, "was 1.5.*an integer"),
        (TUPLE, {"obs": (np.ones(1),)}, "a tuple of 2"),
        (TUPLE, {"obs": ([0.5], BOX[1])}, r"observation\[0\] was 0.5"),
        (MULTI, {"obs": np.array([2, 0])}, "was 2 in entry 0.*from 0 to 1"),
        (BITS, {"obs": np.array([0, 0.5])}, "was 0.5 in entry 1"),
        (BYTES, {"obs": np.full((4, 5, 3), 0.9)}, "float64 from 0.9 to 0.9.*255"),
        (BYTES, {"obs": np.full((4, 5, 3), 300)}, "from 300 to 300"),
        (BYTES, {"obs": np.zeros((3, 4, 5), np.uint8)}, r"shape \(3, 4, 5\)"),
        (FLOATS, {"obs": np.full((4, 5, 3), 200, np.uint8)}, "uint8 from 200"),
        (BOX, {"reward": None}, "reward was None.*one number"),
        (BOX, {"reward": np.ones(2)}, r"reward was \[1.0, 1.0\]"),
        (BOX, {"reward": 1e39}, "reward was 1e.39.*finite"),
        (BOX, {"ended": np.ones(2, bool)}, "terminated was .*true or false"),
        (BOX, {"info": None}, "info was None.*a dict"),
        (BOX, {"info": {"is_success": np.nan}}, r'info\["is_success"\] was nan'),
        (BOX, {"info": {"success": "False"}}, r'info\["success"\] was .False'),
        (BOX, {"info": {"success": 0.2}}, r'info\["success"\] was 0.2'),
        (BOX, {"info": {"cost": np.nan}}, r'info\["cost"\] was nan'),
        (BOX, {"info": {"cost": None}}, r'info\["cost"\] was None'),
    ],
)
def test_a_broken_step_names_the_field_and_what_was_expected(kind, bad, message):
    with pytest.raises(RunError, match=message):
        play(kind, **bad)


@pytest.mark.parametrize(
    ("kind", "given", "stored"),
    [
        (BOX, np.array([1.5, -1.25]), 1.5),
        (BOX, [[1, 0]], 1),
        ((spaces.Box(0, 9, (1,), int), [0]), 0.5, 0.5),
        (BITS, np.array([1.0, 0.0]), 1),
        (BYTES, np.full((4, 5, 3), 200.0), 200),
        (BYTES, np.full((1, 4, 5, 3), 7), 7),
        (FLOATS, np.full((4, 5, 3), 1.05), 255),
    ],
)
def test_a_loose_observation_that_is_stored_rightly_is_accepted(kind, given, stored):
    assert play(kind, obs=given)[0].obs[0] == stored


def test_loose_numbers_and_flags_are_accepted():
    info = {"success": np.ones(1, np.float32), "cost": np.int64(2)}
    _, episode = play(BOX, reward=np.float32([0.5]), ended=0, info=info)
    assert episode[:5] == (1.0, 4, True, 4.0, None)


def relabelled(*settings, steps=200):
    with assembled(GOALS, *settings) as (run, sampler):
        fill(run, sampler, steps)
        batch = {
            name: value.numpy()
            for name, value in next(run.trainers["algo"].loader.batches(1)).items()
        }
    position = batch["next_obs"][:, POSITION]
    arrived = np.abs(position - batch["obs"][:, GOAL]) < 0.25
    assert 0 < arrived.mean() < 1
    return run, batch, position, arrived


def test_reward_wrappers_apply_to_relabelled_rewards_and_to_the_value_range():
    run, batch, _, arrived = relabelled("env=contract_envs:Rescaled-v0 algo.task_units=false")
    assert batch["reward"].tolist() == np.where(arrived, 5, 3).tolist()
    assert run.trainers["algo"].learner.clipped.high == 5 / (1 - 0.5)


def test_a_mismatch_in_every_step_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match=r"reward (3|5) where .* gives (0|1).*relabel=none"):
        train(TD3, BENT + "doubled", folder=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("mud", r"reward -[67] where its compute_reward gives [01].*relabel=her.*on_mismatch=keep"),
        ("mud relabel=none", r"reward -[67] where .* only 0 and 1.*algo.clip_to_task=false"),
        ("mud relabel=none rollouts=model", "reward -[67] .*rollouts=none"),
        ("mud env.on_mismatch=keep planner=cem", "reward -[67] .*planner=none"),
        ("goes_on", "terminated=False where its compute_terminated gives True"),
    ],
)
def test_a_mismatch_in_some_states_stops_the_run_with_both_values(settings, message):
    with pytest.raises((RunError, InputError), match=message):
        relabelled(BENT + settings)


@pytest.mark.parametrize(
    "settings",
    [
        BENT + "mud relabel=none algo.clip_to_task=false",
        BENT + "doubled relabel=none",
        BENT + "moves_later",
        BENT + "moves_at_once",
        "env=contract_envs:OnTheEdge-v0",
    ],
)
def test_a_task_is_not_stopped_for_what_does_the_run_no_harm(settings, caplog):
    with assembled(GOALS, settings) as (run, sampler):
        fill(run, sampler, 200)
    assert run.buffer["reward"].max() > 0
    assert "compute_" not in caplog.text


def test_relabelling_can_keep_a_steps_reward_beyond_compute_reward():
    run, batch, position, arrived = relabelled(BENT + "mud env.on_mismatch=keep")
    assert (position > 1).any()
    assert batch["reward"].tolist() == (arrived - 7 * (position > 1)).tolist()
    assert run.trainers["algo"].learner.clipped(torch.tensor([-1e9, 1e9])).tolist() == [-1e9, 1e9]


def test_a_mismatch_can_be_a_warning(caplog):
    relabelled(BENT + "mud env.on_mismatch=warn")
    assert caplog.text.count("where its compute_reward gives") == 1


def test_a_run_that_a_mismatch_stopped_resumes_with_the_remedy(tmp_path):
    with pytest.raises(RunError, match="on_mismatch=keep"):
        train(TD3, BENT + "mud algo.round_steps=1 checkpoint.every=2", folder=tmp_path / "run")
    assert (
        resume(tmp_path / "run", "env.on_mismatch=keep checkpoint.every=0").summary["status"]
        == "finished"
    )


def test_endings_at_the_goal_move_with_it_though_compute_terminated_denies_them():
    _, batch, _, arrived = relabelled(BENT + "ends_unsaid")
    assert batch["discount"].tolist() == np.where(arrived, 0, 0.5).tolist()


@pytest.mark.parametrize("how", ["bad_pairs", "bad_fifties"])
def test_a_reward_that_is_wrong_for_some_batches_is_asked_row_by_row(how):
    run, *_ = relabelled(BENT + how, steps=50)
    for size in (2, 50):
        achieved = np.arange(size, dtype=np.float32)[:, None]
        assert run.task.goals.reward(achieved, 0 * achieved).tolist() == [1] + [0] * (size - 1)


@pytest.mark.parametrize("env", [BENT + "own_goal", "env=FrankaKitchen-v1 env.goal_task=true"])
def test_a_reward_with_state_turns_hindsight_off_and_says_why(env, caplog):
    with assembled(GOALS, env) as (run, _):
        assert "relabel" not in run.checkpointed
        assert run.trainers["algo"].learner.clipped(torch.tensor([-1e9, 1e9])).tolist() == [
            -1e9,
            1e9,
        ]
    assert "depends on the environment's state" in caplog.text


def test_a_reward_with_state_refuses_hindsight_that_was_asked_for():
    with pytest.raises(InputError, match=r"relabel=her .*two answers.*relabel=none"):
        train(TD3, BENT + "own_goal relabel=her")


def test_probes_leave_the_kitchen_as_it_was():
    kitchen = make_env("FrankaKitchen-v1", tasks_to_complete=["microwave", "kettle"]).unwrapped
    goal = pickle.dumps(kitchen.goal)
    Task(EnvConfig(), 0, kitchen).traits()
    assert kitchen.tasks_to_complete == {"microwave", "kettle"}
    assert pickle.dumps(kitchen.goal) == goal


@pytest.mark.parametrize("env_id", ["HandManipulatePen-v1", "HandManipulatePenDense-v1"])
def test_the_pens_batched_reward_equals_the_stock_one_row_by_row(env_id):
    task, rng = Task(EnvConfig(id=env_id), 0), np.random.default_rng(0)
    hand = task.spare.env.unwrapped
    achieved = task.draw_starts(rng, 1)[1][:, task.spec.obs.achieved].repeat(300, 0)
    goals = achieved + np.float32(rng.normal(0, [0.01] * 3 + [0.06] * 4, achieved.shape))
    goals[:, 3:] /= np.linalg.norm(goals[:, 3:], axis=1, keepdims=True)
    sizes = 1, 2, 3, 7, 300
    ours = [task.goals.reward(achieved[:size], goals[:size]) for size in sizes]
    assert task.goals.reward_rule.batched

    del hand._goal_distance
    stock = [
        hand.compute_reward(*np.float64(pair), {}) for pair in zip(achieved, goals, strict=True)
    ]
    assert len(set(stock)) > 1
    for size, rewards in zip(sizes, ours, strict=True):
        np.testing.assert_allclose(rewards, stock[:size], atol=1e-6)


@pytest.mark.sampled(1)
@pytest.mark.parametrize(
    "settings", ["global env.num_envs=2", "late", "built", "global env.num_envs=2 sampler=process"]
)
def test_global_generators_repeat_and_resume_exactly(settings, tmp_path, caplog):
    whole = train(TD3, DICE + settings)
    train_until(60, TD3, DICE + settings, "eval.every=20", folder=tmp_path / "run")
    resumed = resume(tmp_path / "run")
    assert weights(resumed.run_dir) == weights(whole.run_dir)
    assert resumed.summary["eval"] == whole.summary["eval"]
    assert "exact" not in caplog.text


def test_the_callers_global_generators_are_left_alone():
    def draws(between):
        random.seed(1)
        np.random.seed(1)
        np.random.normal()  # leaves its pair's other half in reserve
        between()
        return random.random(), np.random.normal(size=3).tolist()

    assert draws(lambda: train(TD3, DICE + "global")) == draws(lambda: None)


def test_an_environment_that_seeds_numpy_itself_gets_that_very_stream():
    env = Dice("seeds_itself")
    flat = FlatEnv(env, Spec(env.observation_space, env.action_space))
    seen = [flat.reset(Start(5)), *(flat.step(np.zeros(1)).obs for _ in range(4))]
    assert np.ravel(seen).tolist() == np.float32(np.random.RandomState(5).normal(size=5)).tolist()


def test_global_draws_differ_between_steps_and_between_episodes():
    with assembled(TD3, DICE + "global env.num_envs=2") as (run, sampler):
        assert len(set(run.buffer["obs"][fill(run, sampler, 20).rows].ravel())) == 40


def test_one_seed_with_two_episodes_is_warned_of_at_the_start(caplog):
    with assembled(TD3, DICE + "unseeded"):
        assert "two different episodes" in caplog.text
        assert "self.np_random" in caplog.text


def test_the_smaller_of_the_time_limit_and_the_evaluation_cap_applies():
    settings = "env=odd_envs:Counter-v0 env.max_episode_steps=1e9 eval.max_steps=50"
    assert train(TD3, settings).summary["eval"]["return_mean"] == 50


@pytest.mark.parametrize(("typed", "length"), [(None, 10_001), (10_000, 10_000)])
def test_only_a_typed_cap_cuts_a_longer_time_limit(typed, length):
    env = make_env("odd_envs:Counter-v0", max_episode_steps=MAX_EPISODE_STEPS + 1)
    flat = FlatEnv(env, Spec(env.observation_space, env.action_space))
    evaluator, _ = Evaluator([flat], typed), flat.reset(Start(0))
    cut = [evaluator._step(flat, np.zeros(1), ()).truncated for _ in range(length)]
    assert cut.index(True) == length - 1


@pytest.mark.parametrize("fails_at", [0, 2, 4, 5, "-1 env.pixels.stack=2"])
def test_every_environment_is_closed_when_one_fails_to_start(fails_at):
    Licensed.made = Licensed.open = 0
    settings = f"env=contract_envs:Licensed-v0 env.num_envs=3 +env.kwargs.fails_at={fails_at}"
    with pytest.raises((InputError, RunError), match=r"no licence|needs images"):
        train(TD3, "env.goal_task=false", settings)
    assert Licensed.made > 0 == Licensed.open


@pytest.mark.sampled(3)
@pytest.mark.parametrize("name", [name for name in Catalogue().options("env") if name != "none"])
def test_every_shipped_task_keeps_the_contract(name, caplog):
    discrete = "Acrobot CartPole CartPoleNoVelocity Catch ContextualBandit Corridor MountainCar"
    algo = "algo=dqn" if name in discrete.split() else "algo=td3"
    summary = train(TD3, algo, f"env={name} env.num_envs=1 env.max_episode_steps=25").summary
    assert summary["updates"] > 0
    is_goal_task = name.startswith(("Fetch", "Hand", "Plane", "PointMaze", "AntMaze"))
    assert summary["parts"]["relabel"] == "her" or not is_goal_task
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []
