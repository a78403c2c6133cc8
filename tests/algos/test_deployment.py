"""History, smoothness, distillation and PPO's adaptive rate."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, metrics, train

import rl_train
from rl_train import InputError
from rl_train.algos.distill.teacher import LABEL
from rl_train.config.compose import Composer
from rl_train.core.spec import History, Spec
from rl_train.evaluation.evaluator import Evaluator
from rl_train.evaluation.loading import open_policy

PPO = f"algo=ppo {SMALL} env.num_envs=2 algo.rollout=32 algo.epochs=2"
GUSTY = "env=privileged_envs:Gusty-v0"


def test_history_holds_the_actors_entries_and_no_goal():
    keys = "a", "b", "critic", "achieved_goal", "desired_goal"
    space = spaces.Dict(dict.fromkeys(keys, spaces.Box(0, 99, (1,))))
    spec, flat = Spec(space, spaces.Discrete(2), history=History(3)), None
    seen = []
    for step in (10, 20, 30, 40):
        flat = spec.obs.flatten({key: [step + i] for i, key in enumerate(keys)}, flat)
        seen.append(flat.tolist())
    assert seen[0] == [10, 11, 12, 10, 11, 10, 11, 13, 14]
    assert seen[3] == [40, 41, 42, 20, 21, 30, 31, 43, 44]
    part = Spec.from_json(spec.only(["b", "desired_goal"]).to_json())
    assert flat[spec.obs.columns_of(part.obs)].tolist() == [41, 21, 31, 44]


def test_a_loaded_policy_keeps_its_own_history():
    result = train(PPO, "env=Pendulum steps=32 algo.inputs.history=3 algo.output_scale=1")
    policy = rl_train.load_policy(result.run_dir, env="Pendulum")

    def last_action(*values):
        policy.reset()
        return [policy.act(np.full(3, value)) for value in values][-1].item()

    assert last_action(0.1, 0.2, 0.3) == last_action(0.9, 0.1, 0.2, 0.3) != last_action(0.2, 0.3)
    assert last_action(0.2, 0.3) == last_action(0.2, 0.2, 0.3)
    with pytest.raises(InputError, match="remembers"):
        policy.act_batch(np.zeros((2, 3)))


def test_mirrors_and_hidden_entries_cover_the_history():
    with assembled("algo=td3 env=FetchReach algo.inputs.history=2") as (run, _):
        entries = run.task.knowledge.irrelevant.model_copy(update={"observation": [1], "goal": []})
        assert run.task.flat_indices(entries) == [1, 11]


@pytest.mark.sampled(0)
@pytest.mark.parametrize("algo", [f"{PPO} algo.lr=0.01", f"algo=sac {SMALL_OFF_POLICY}"])
def test_the_smoothness_loss_lowers_its_metric(algo):
    def change(weight):
        result = train(algo, GUSTY, f"+env.kwargs.noise=0 steps=600 algo.smoothness={weight}")
        return metrics(result.run_dir)[-1]["eval/action_change"]

    assert change(30) < change(0) / 2


def test_the_metric_is_the_mean_change_of_the_action():
    result = train(PPO, "env=Pendulum steps=32 env.max_episode_steps=9 algo.output_scale=1")
    with assembled(PPO, "env=Pendulum") as (run, _):
        (episode,) = Evaluator([run.task.spare], 9).play(open_policy(result.run_dir).policy, [5])
    policy, env, actions = rl_train.load_policy(result.run_dir), gym.make("Pendulum-v1"), []
    observation = env.reset(seed=5)[0]
    for _ in range(9):
        actions.append(policy.act(observation))
        observation = env.step(actions[-1])[0]
    assert episode.action_change == pytest.approx(abs(np.diff(np.ravel(actions))).mean() / 2, 1e-4)


def test_a_student_learns_from_a_teacher_that_sees_more_and_is_then_fine_tuned():
    own = "algo.actor.keys=all algo.inputs.history=2 algo.output_scale=1"
    teacher = train(PPO, GUSTY, "steps=32", own).run_dir
    student = f"algo=distill {GUSTY} {SMALL} algo.teacher={teacher} algo.inputs.history=3"
    with assembled(student) as (run, sampler):
        batch = run.buffer.gather(fill(run, sampler, 35).rows.ravel())
    player, where = rl_train.load_policy(teacher), run.task.spec.obs.keys
    for obs, first, label in zip(batch["obs"], batch["first"], batch[LABEL], strict=True):
        if first:
            player.reset()
        wanted = player.act({key: obs[at] for key, at in where.items()})
        assert label.clip(-1, 1) == pytest.approx(wanted, abs=1e-5)

    taught = train(student, "steps=64").run_dir
    assert list(rl_train.load_policy(taught).observation_space) == ["cue"]
    tuned = train(f"algo=ppo {GUSTY} init={taught} steps=8 algo.lr=1e-12").run_dir
    before, after = (dict(open_policy(run).policy.named_parameters()) for run in (taught, tuned))
    torch.testing.assert_close(after, before)

    with pytest.raises(InputError, match="teacher's env settings"):
        train(student, "env=Pendulum")


@pytest.mark.sampled(0)
@pytest.mark.parametrize("env", ["Pendulum", "CartPole"])
def test_a_student_comes_to_act_as_its_teacher(env):
    teacher = train(PPO, f"env={env} steps=32 algo.output_scale=1").run_dir
    student = train(
        f"algo=distill env={env} algo.teacher={teacher} algo.hidden=[32]",
        "steps=1000 env.max_episode_steps=5",
    )
    task, policies = (
        gym.make(f"{env}-v1"),
        [rl_train.load_policy(r) for r in (teacher, student.run_dir)],
    )
    starts = [task.reset(seed=seed)[0] for seed in range(100)]
    wanted, got = (policy.act_batch(starts) for policy in policies)
    assert abs(got - wanted).mean() < 0.4 * wanted.std()


def test_the_adaptive_rate_follows_the_kl_within_its_bounds():
    with assembled(PPO, "algo.lr=1e-3 algo.lr_schedule=adaptive algo.target_kl=0.1") as (run, _):
        learner = run.trainers["algo"].learner
    rates = []
    for kl in (0.21, 0.19, 0.06, 0.04, *[0.0] * 9, *[1.0] * 20):
        learner.adapt_lr(torch.tensor(kl))
        rates.append(float(learner.optimiser.lr))
    assert rates[:4] == pytest.approx([1e-3 / 1.5] * 3 + [1e-3])
    assert (max(rates), rates[-1]) == pytest.approx((1e-2, 1e-5))
    with pytest.raises(InputError, match="target_kl needs"):
        train(PPO, "algo.target_kl=0.1")


@pytest.mark.parametrize(
    ("given", "rollout", "batch"),
    [
        ("env=Hopper", 2048, 128),
        ("env=Hopper env.num_envs=4096", 4096 * 24, 4096 * 6),
        ("env=CartPole env.vector=true env.num_envs=4096", 4096 * 32, 4096 * 4),
    ],
)
def test_ppos_rollout_grows_with_the_environments(given, rollout, batch):
    algo = Composer().compose(["algo=ppo", *given.split()]).config().parts["algo"]
    assert (algo.rollout, algo.batch_size) == (rollout, batch)
