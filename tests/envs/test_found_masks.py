"""Masks, wherever a task keeps them. `Lift` fails on a forbidden action, so none was sent."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from support import SMALL, SMALL_OFF_POLICY, assembled, train

import rl_train
from rl_train import InputError, RunError
from rl_train.cli import export
from rl_train.evaluation.scoring import Record, score_policy
from rl_train.nets.action_values import ActionValues

LIFT = "env=convention_envs:Lift-v0 steps=60 eval.episodes=2"
LIFTS = "env=convention_envs:Lifts-v0 env.vector=true env.num_envs=3 steps=60"
PPO, DQN = f"algo=ppo {SMALL} algo.rollout=30", f"algo=dqn {SMALL_OFF_POLICY}"
STACKED = "env.wrappers=[{_target_:gymnasium.wrappers.FrameStackObservation,stack_size:3}]"
PLACES = {
    **{where: f"{LIFT} +env.kwargs.where={where}" for where in ("floats", "choices", "step")},
    "attribute": f"{LIFT} +env.kwargs.where=attribute",
    "stacked": f"{LIFT} {STACKED}",
    "rendered": f"{LIFT} env.pixels.render=true algo.encoder.latent=4",
    "batch": LIFTS,
    "batch_observation": f"{LIFT} env.vector=true env.num_envs=2",
    "batch_members": f"{LIFT} env.vector=true env.num_envs=2 +env.kwargs.where=method",
    "batch_wrapped": f"{LIFTS} env.wrappers=[gymnasium.wrappers.vector.RecordEpisodeStatistics]",
}


@pytest.mark.sampled(3, always=["batch"])
@pytest.mark.parametrize("place", PLACES)
def test_training_and_scoring_obey_the_mask(place):
    run = train(PPO, PLACES[place]).run_dir
    assert score_policy(run, None, 2, 0, deterministic=False)["episodes"] == 2


@pytest.mark.sampled(1)
@pytest.mark.parametrize("algo", [PPO, DQN], ids=["ppo", "dqn"])
def test_a_saved_or_exported_policy_takes_its_mask_from_the_observation(algo):
    run = train(algo, LIFT).run_dir
    seen = {"x": np.zeros((4, 1), np.float32), "action_mask": np.eye(4, dtype=np.int8)[::-1].copy()}
    assert rl_train.load_policy(run).act_batch(seen, deterministic=False).tolist() == [3, 2, 1, 0]
    assert export.main([str(run), "policy.onnx"]) == 0
    assert onnxruntime.InferenceSession("policy.onnx").run(None, seen)[0].tolist() == [3, 2, 1, 0]


@pytest.mark.sampled(1, always=["bc"])
@pytest.mark.parametrize("algo", ["bc", "bco algo.learning_starts=20", "gail algo.rollout=30"])
def test_imitation_obeys_masks_by_default(algo):
    task = f"{LIFT} +env.kwargs.where=method"
    score_policy(train("algo=random", task).run_dir, None, 5, 0, record=Record(Path("demos.npz")))
    assert train(f"algo={algo} {SMALL} demos=demos.npz", task).summary["status"] == "finished"


def test_an_entry_of_the_wrong_size_is_refused():
    with pytest.raises(InputError, match=r"4 values.*env\.action_masks=false"):
        train(PPO, LIFT, "+env.kwargs.where=short")


def test_an_episodes_last_observation_does_not_get_the_next_episodes_mask():
    with assembled(DQN, LIFTS) as (run, sampler):
        columns = sampler.collect(6, run.clock).columns
    allowed = run.task.spec.obs.allowed(columns["next_obs"]).sum(-1)
    assert allowed.T.tolist() == [[1, 1, 4] * 2] * 3


def test_a_batch_is_never_sent_a_forbidden_action(monkeypatch):
    monkeypatch.setattr(ActionValues, "best", lambda _, outputs, obs: obs[:, :1].long())
    with pytest.raises(RunError, match="mask forbids"):
        train(DQN, LIFTS, "steps=600")


def test_a_batch_without_last_observations_is_told_what_it_lacks():
    with pytest.raises(RunError, match=r'needs info\["final_obs"\]'):
        train(PPO, LIFTS, "+env.kwargs.tells_last=false")


def test_a_transposed_batch_is_refused():
    with assembled(PPO, "env=CartPole env.vector=true env.num_envs=3") as (run, sampler):
        env = sampler.env
        reset = env.reset
        env.reset = lambda seed: (reset(seed=seed)[0].T, {})
        with pytest.raises(RunError, match=r"shape \(4, 3\), but must be a batch of 3"):
            sampler.collect(1, run.clock)


def test_a_curriculum_on_a_batch_is_pointed_to_separate_environments():
    goals = "env=convention_envs:Pointers-v0 env.vector=true"
    with pytest.raises(InputError, match=r"env\.vector=false"):
        train(f"algo=td3 goals=mega {SMALL_OFF_POLICY}", goals)
