"""Actor and critic each read their own entries of the observation."""

import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium import spaces
from support import (
    SMALL,
    SMALL_OFF_POLICY,
    assembled,
    fill,
    resume,
    train,
    train_until,
    weights,
    write_random_demos,
)

import rl_train
from rl_train import InputError
from rl_train.cli import evaluate, export
from rl_train.core.images import Pixels
from rl_train.core.spec import Spec

GUSTY, WEIGHED = "env=privileged_envs:Gusty-v0", "env=privileged_envs:Weighed-v0"
CAMERA = f"{GUSTY} +env.kwargs.camera=true"
CUES = (np.arange(8) - 3.5) / 4.5
ON_POLICY = f"{SMALL} env.num_envs=2 algo.rollout=40"
FAMILIES = {
    **dict.fromkeys(["td3", "sac", "sac_v", "crossq"], SMALL_OFF_POLICY),
    "tqc": f"{SMALL_OFF_POLICY} algo.quantiles=5",
    "td7": f"{SMALL_OFF_POLICY} algo.embedding=8 algo.target_every=7",
    "iql": f"{SMALL_OFF_POLICY} algo.online=true",
    **dict.fromkeys(["a2c", "ppo", "trpo", "vmpo"], ON_POLICY),
    "ppo algo.recurrent=true": ON_POLICY,
    "vtrace": f"{SMALL} algo.round_steps=20",
    "vtrace algo.policy_delay=2": f"{SMALL} algo.round_steps=20",
}


def error_of(run_dir):
    actions = rl_train.load_policy(run_dir).act_batch({"cue": np.float32(CUES[:, None])})
    return np.abs(actions[:, 0] - CUES).mean()


def test_a_critic_that_sees_the_noise_teaches_an_actor_that_does_not():
    learn = f"algo=ppo {GUSTY} steps=8000 algo.rollout=200 algo.batch_size=50 algo.lr=3e-3"
    learn += " algo.hidden=[16,16] algo.lr_schedule=linear algo.epochs=4 algo.gamma=0"
    informed, blind = train(learn).run_dir, train(learn, "algo.critic.keys=[cue]").run_dir
    assert error_of(informed) < 0.1
    assert error_of(blind) > 2 * error_of(informed)

    assert export.main([str(informed), "policy.onnx"]) == 0
    session = onnxruntime.InferenceSession("policy.onnx")
    assert [given.name for given in session.get_inputs()] == ["cue"]
    (actions,) = session.run(None, {"cue": np.float32(CUES[:, None])})
    assert actions[:, 0] == pytest.approx(CUES, abs=0.25)


@pytest.mark.sampled(0, always=["td3"])
@pytest.mark.parametrize("algo", ["td3", "sac"])
def test_a_pixel_actor_learns_from_a_state_critic(algo):
    learn = "steps=900 algo.learning_starts=200 algo.encoder.shift=0 algo.hidden=[32,32] "
    learn += "algo.batch_size=32 algo.updates_per_step=1 algo.lr=2e-3 algo.gamma=0"
    run = train(f"algo={algo} {CAMERA} +env.kwargs.noise=0 algo.critic.keys=[critic]", learn)
    assert run.summary["eval"]["return_mean"] / 30 > -0.15  # a constant action gets -0.44


@pytest.mark.sampled(3, always=["td3", "ppo"])
@pytest.mark.parametrize("algo", FAMILIES)
def test_each_family_trains_both_encoders(algo):
    with assembled(f"algo={algo} {CAMERA} env.pixels.stack=2", FAMILIES[algo]) as (run, sampler):
        learner = run.trainers["algo"].learner
        critic = getattr(learner, "critics", None) or learner.critic
        assert critic.inputs.size == run.policy.inputs.size + 2
        encoders = [each.inputs.encoder.projection.weight for each in (run.policy, critic)]
        before = [weight.clone() for weight in encoders]
        for _ in range(5):
            fill(run, sampler, run.rounds.length)
            run.clock.rounds += 1
            run.trainers["algo"].catch_up(run.clock)
    assert not any(map(torch.equal, before, encoders))


@pytest.mark.sampled(1, always=["td7"])
@pytest.mark.parametrize("algo", [*FAMILIES, "uvd", "vdi", "td3_bc"])
def test_each_family_resumes_exactly_and_saves_a_policy_without_the_critics_entry(algo, tmp_path):
    write_random_demos("privileged_envs:Weighed-v0")
    data = {"vdi": f"{SMALL_OFF_POLICY} demos=demos.npz", "td3_bc": f"{SMALL} demos=demos.npz"}
    given = f"algo={algo} {WEIGHED} steps=240", {**FAMILIES, **data}.get(algo, SMALL_OFF_POLICY)
    alone = train(*given).run_dir
    train_until(100, *given, folder=tmp_path / "stopped")
    assert weights(resume(tmp_path / "stopped").run_dir) == weights(alone)
    read = set(rl_train.load_policy(alone).observation_space)
    assert read == {"observation", "achieved_goal", "desired_goal"}


def test_a_saved_policy_plays_with_or_without_the_other_entries():
    run = train(f"algo=sac {GUSTY} steps=80", SMALL_OFF_POLICY).run_dir
    policy, cue = rl_train.load_policy(run), {"cue": np.float32([0.3])}
    assert policy.act(cue) == policy.act({**cue, "critic": "anything", "note": None})
    assert evaluate.main([str(run), "--set", "env.kwargs.deployed=true"]) == 0
    assert evaluate.main([str(run), "--record", "demos.npz"]) == 0
    assert "observations/critic" in np.load("demos.npz")
    for algo in "sac", "td3":
        tuned = train(f"algo={algo} {GUSTY} init={run} steps=20").run_dir
        assert rl_train.load_policy(tuned).act(cue) == pytest.approx(policy.act(cue), abs=1e-6)


@pytest.mark.parametrize(
    ("algo", "keys"),
    [("td3 algo.actor.keys=all", {"cue", "critic"}), ("tdmpc2", {"cue"}), ("bc", {"cue"})],
)
def test_only_a_choice_gives_a_policy_the_critics_entry(algo, keys):
    write_random_demos("privileged_envs:Gusty-v0")
    with assembled(f"algo={algo} {GUSTY}", "demos=demos.npz" * (algo == "bc")) as (run, _):
        assert set(run.policy.own_spec.obs.space) == keys


def test_some_keys_of_a_flat_observation_are_those_keys_flattened():
    picture = spaces.Box(0, 255, (8, 9, 3), np.uint8)
    entries = {"a": picture, "b": spaces.Discrete(3), "c": picture, "d": spaces.Box(0, 1, (2,))}
    whole = Spec(spaces.Dict(entries, seed=0), spaces.Discrete(4), Pixels(stack=3), True).obs
    part, of_whole, of_part = whole.only(["c", "d"]), None, None
    for seen in [whole.space.sample() for _ in range(3)]:
        of_whole, of_part = whole.flatten(seen, of_whole), part.flatten(seen, of_part)
    assert np.array_equal(of_whole[whole.columns_of(part)], of_part)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (f"{GUSTY} algo.actor.keys=[clue]", "name clue, but the observation has critic, cue"),
        ("env=Pendulum algo.critic.keys=[angle]", "is no Dict"),
        (f"{GUSTY} planner=shooting", r"Set algo\.actor\.keys=all"),
        (f"{GUSTY} algo.actor.keys=[]", r"algo\.actor\.keys"),
    ],
)
def test_keys_that_cannot_work_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        train("algo=td3", given)
