"""Action masks. `Doors` fails on a forbidden action, so any run on it shows that none was sent."""

import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium.spaces import Discrete
from support import SMALL, SMALL_OFF_POLICY, assembled, fill, resume, train, weights

import rl_train
from rl_train import InputError, RunError
from rl_train.cli import export
from rl_train.core.spec import Actions

DOORS = "env=robot_envs:Doors-v0 steps=120 eval.episodes=3"
ON_POLICY = f"{SMALL} algo.rollout=40"
CASES = {
    "ppo": f"algo=ppo {ON_POLICY}",
    "dqn": f"algo=dqn {SMALL_OFF_POLICY} algo.explore.hold=3",
    "muzero": f"algo=muzero {SMALL_OFF_POLICY} algo.simulations=4",
    "by_method": f"algo=a2c {ON_POLICY} +env.kwargs.by_method=true",
    "two_entries": f"algo=ppo {ON_POLICY} +env.kwargs.entries=2 eval.deterministic=false",
    "recurrent": f"algo=ppo {ON_POLICY} algo.recurrent=true",
    "vector": f"algo=ppo {ON_POLICY} env.vector=true env.num_envs=2",
    **{name: f"algo={name} {ON_POLICY}" for name in ("trpo", "vmpo", "trac")},
    **{name: f"algo={name} {SMALL_OFF_POLICY}" for name in ("rainbow", "sarsa", "vtrace")},
    "random": "algo=random",
}


@pytest.mark.sampled(5)
@pytest.mark.parametrize("case", CASES)
def test_no_forbidden_action_is_sent(case):
    assert train(DOORS, CASES[case]).summary["status"] == "finished"


def test_without_masks_the_same_task_fails():
    with pytest.raises(RunError, match="a shut door"):
        train(DOORS, CASES["ppo"], "env.action_masks=false")


def test_resume_is_exact():
    constant = "algo.explore.final_scale=1 algo.lr_schedule=constant"  # so the budget plays no part
    short = train(DOORS, CASES["dqn"], constant, "steps=60").run_dir
    resume(short, "steps=120")
    assert weights(short) == weights(train(DOORS, CASES["dqn"], constant).run_dir)


def test_a_target_takes_the_max_over_the_allowed_actions_alone():
    with assembled("env=robot_envs:Trap-v0", CASES["dqn"], "algo.double=false") as (run, sampler):
        fill(run, sampler, 40)
        trainer = run.trainers["algo"]
        batch = next(trainer.loader.batches(1))
        q = torch.tensor([0.0, 10.0]).expand(len(batch["obs"]), 2)[..., None]
        assert not trainer.learner.next_action(batch, batch["next_obs"], q).any()


@pytest.mark.parametrize("case", ["ppo", "trpo"])
def test_an_update_scores_the_distribution_that_acted(case):
    with assembled(DOORS, CASES[case], "algo.lr=1e-12 env.num_envs=1") as (run, sampler):
        fill(run, sampler, 40)
        learner = run.trainers["algo"].learner
        batch = next(run.trainers["algo"].loader.batches(1))
        everything = learner.whole(learner.estimate_advantages(batch, run.clock))
        probabilities = learner.predict(everything)[0].softmax(-1)
    assert torch.allclose(probabilities, everything["old_params"].softmax(-1), atol=1e-6)
    assert torch.equal(probabilities > 0, everything["allowed"])


def test_exploration_is_uniform_over_the_allowed_actions():
    actions, rng = Actions(Discrete(4)), np.random.default_rng(0)
    allowed = np.tile([True, False, True, True], (9000, 1))
    chosen = actions.within(allowed, actions.random(rng, 9000), rng)
    assert np.bincount(chosen[:, 0]) / 9000 == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3], abs=0.02)


@pytest.mark.parametrize("case", ["ppo", "dqn"])
def test_the_saved_policy_and_its_export_obey_a_mask(case):
    run = train(DOORS, CASES[case]).run_dir
    policy, masks, seen = rl_train.load_policy(run), np.eye(4, dtype=bool), np.zeros((4, 1), "f")
    assert [policy.act(seen[0], False, mask) for mask in masks] == [0, 1, 2, 3]
    assert policy.act_batch(seen, action_masks=masks).tolist() == [0, 1, 2, 3]
    with pytest.raises(InputError, match="true for at least one"):
        policy.act(seen[0], action_mask=[0, 0, 0, 0])

    assert export.main([str(run), "policy.onnx"]) == 0
    session = onnxruntime.InferenceSession("policy.onnx")
    [actions] = session.run(None, {"observation": seen, "action_mask": masks})
    assert actions.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("mask", "message"),
    [("[1,1]", "4 values"), ("[0,0,0,0]", "at least one"), ("[2,1,0,0]", "4 v")],
)
def test_a_bad_mask_is_named(mask, message):
    with pytest.raises(RunError, match=f"action mask.*{message}"):
        train(DOORS, CASES["ppo"], f"+env.kwargs.mask={mask}")


def test_a_policy_that_cannot_obey_masks_is_refused(monkeypatch):
    monkeypatch.setattr("rl_train.extend.ActionValues.obeys_masks", False)
    with pytest.raises(InputError, match=r"env\.action_masks=false"):
        train(DOORS, CASES["dqn"])
