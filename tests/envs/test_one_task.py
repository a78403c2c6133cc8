"""Training, evaluation and the saved policy see one task."""

import numpy as np
import pytest
import torch
from convention_envs import scaled_clock
from support import SMALL, SMALL_OFF_POLICY, assembled, metrics, resume, train, weights

from rl_train import InputError
from rl_train.core.protocols import Start
from rl_train.core.spec import Spec
from rl_train.envs.episode import FlatEnv, TrainingEnv
from rl_train.envs.make import make_env
from rl_train.evaluation.scoring import score_policy
from rl_train.nets.stochastic import StochasticActor

PPO = f"algo=ppo env.num_envs=1 {SMALL} algo.rollout=20 algo.lr_schedule=constant steps=40"
CLOCK = "env=robot_envs:Clock-v0 +env.kwargs.pay=7.0"
SCALED, BATCH = "env=convention_envs:ScaledClock-v0", "env.vector=true env.num_envs=2"


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    "task",
    [
        f"{CLOCK} env.wrappers=[gymnasium.wrappers.NormalizeReward]",
        f"{CLOCK} env.wrappers=[gymnasium.wrappers.NormalizeReward] env.single_instance=true",
        f"{CLOCK} {BATCH} env.wrappers=[gymnasium.wrappers.vector.NormalizeReward]",
        SCALED,
    ],
)
def test_scores_are_taken_beneath_a_reward_normaliser(task, caplog):
    run = train(PPO, task).run_dir
    assert (metrics(run)[-1]["train/return"], metrics(run)[-1]["eval/return"]) == (42, 42)
    assert score_policy(run, None, 2, 0)["return_mean"] == 42
    assert "two different episodes" not in caplog.text


def test_the_learner_gets_the_normalised_reward():
    env, plain = scaled_clock().env, scaled_clock().env
    ours = TrainingEnv(env, Spec(env.observation_space, env.action_space))
    ours.reset(Start(0)), plain.reset(seed=0)
    assert [ours.step(np.zeros(1)).reward for _ in range(5)] == [plain.step(0)[1] for _ in range(5)]


def test_a_run_under_a_reward_normaliser_resumes_exactly():
    task = f"{CLOCK} env.wrappers=[gymnasium.wrappers.NormalizeReward]"
    short = train(PPO, task).run_dir
    resume(short, "steps=80")
    assert weights(short) == weights(train(PPO, task, "steps=80").run_dir)


@pytest.mark.parametrize(
    ("task", "remedy"),
    [
        (f"{CLOCK} env.wrappers=[gymnasium.wrappers.NormalizeObservation]", "inputs.normalise"),
        ("env=contract_envs:Normalised-v0", "inputs.normalise"),
        (f"{CLOCK} eval.env.wrappers=[gymnasium.wrappers.NormalizeObservation]", "inputs.normal"),
        (f"{CLOCK} {BATCH} env.wrappers=[gymnasium.wrappers.vector.NormalizeObservation]", "inpu"),
        (f"{SCALED} {BATCH} +env.kwargs.wrapper=NormalizeObservation", "inputs.normalise"),
        (f"{SCALED} {BATCH} +env.kwargs.wrapper=NormalizeReward", "vector.NormalizeReward"),
    ],
)
def test_statistics_that_no_saved_policy_or_score_could_undo_are_refused(task, remedy):
    with pytest.raises(InputError, match=remedy):
        train(PPO, task)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("stepping", ["env.pixels.stack=2", "env.vector=true"])
def test_a_policy_is_shown_the_same_steps_in_training_and_wherever_it_is_scored(
    stepping, monkeypatch
):
    shown, act = [], StochasticActor.act

    def watched(self, timestep, *rest):
        shown.append((*timestep.obs[0, [0, -1]], timestep.first[0], timestep.reward[0]))
        return act(self, timestep, *rest)

    monkeypatch.setattr(StochasticActor, "act", watched)
    lives = "env=robot_envs:Arcade-v0 env.terminal_on_life_loss=true env.clip_rewards=true"
    typed = "algo.recurrent=true algo.rollout=9 algo.batch_size=9 env.num_envs=1 steps=9"
    run = train(PPO, lives, typed, stepping, "algo.encoder.latent=4").run_dir
    del shown[:-18]
    score_policy(run, None, 1, 0)
    score_policy(run / "policy.safetensors", "robot_envs:Arcade-v0", 1, 0)
    age = [0, 1, 1] if "stack" in stepping else [0, 0, 0]
    game = [(t - age[t % 3], t, t % 3 == 0, 5 * (t % 3 > 0)) for t in range(9)]
    assert shown == game * 4


@pytest.mark.parametrize("task", ["convention_envs:Cat-v0", "robot_envs:Clock-v0"])
def test_a_reset_of_part_of_a_batch_costs_the_rest_no_life(task):
    typed = "+env.kwargs.mode=Disabled +env.kwargs.lengths=[2,5] env.terminal_on_life_loss=true"
    with assembled(PPO, f"env={task}", BATCH, typed) as (run, sampler):
        rollout = sampler.collect(20, run.clock)
    assert rollout.columns["terminated"].sum() == len(rollout.episodes) > 0


def test_a_resumed_batch_keeps_its_reward_statistics():
    typed = f"{CLOCK} {BATCH} env.wrappers=[gymnasium.wrappers.vector.NormalizeReward]"
    with assembled(PPO, typed) as (run, sampler), assembled(PPO, typed) as (_, resumed):
        sampler.collect(10, run.clock)
        resumed.load_state_dict(sampler.state_dict())
        assert resumed.env.return_rms.var == sampler.env.return_rms.var > 1


def test_a_task_has_its_own_state_of_torchs_generator():
    env = make_env("convention_envs:Spinner-v0")
    flat, before = (
        FlatEnv(env, Spec(env.observation_space, env.action_space)),
        torch.get_rng_state(),
    )

    def tags(seed):
        flat.reset(Start(seed))
        return [flat.step(np.zeros(1)).obs[1] for _ in range(3)]

    assert tags(1) == tags(1) != tags(2)
    assert len(set(tags(1))) == 3
    assert torch.equal(torch.get_rng_state(), before)


def test_a_batch_that_draws_from_a_global_generator_repeats():
    def tags():
        typed = f"env=convention_envs:Spinner-v0 +env.kwargs.library=numpy {BATCH}"
        np.random.seed(None)
        with assembled(PPO, typed) as (run, sampler):
            return sampler.collect(4, run.clock).columns["next_obs"][..., 1].ravel().tolist()

    first = tags()
    assert (len(set(first)), tags()) == (8, first)


@pytest.mark.parametrize(("varies", "tasks"), [("false", 1), ("true", 3)])
def test_what_a_constructor_draws_is_the_same_for_every_instance(varies, tasks):
    run = train(PPO, f"env=convention_envs:Wage-v0 env.vary_instances={varies} seed=1").run_dir
    returns = metrics(run)[-1]["train/return"], metrics(run)[-1]["eval/return"]
    assert len(set(np.round([*returns, score_policy(run, None, 1, 0)["return_mean"]], 4))) == tasks


def test_instances_that_no_seed_makes_alike_are_refused():
    with pytest.raises(InputError, match=r"another task.*env\.vary_instances=true"):
        train(PPO, "env=convention_envs:Wage-v0 +env.kwargs.seeded=false")


def test_one_odd_episode_is_not_taken_for_a_shared_device():
    assert train(PPO, "env=convention_envs:Drifter-v0").summary["status"] == "finished"


def test_batches_that_share_a_device_are_refused():
    with pytest.raises(InputError, match="changed what another observed"):
        train(f"algo=td3 {SMALL_OFF_POLICY} env=convention_envs:SharedArms-v0 env.vector=true")
