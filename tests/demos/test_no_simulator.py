import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from robot_datasets import end_to_end, random_episodes, write_d4rl, write_lerobot, write_robomimic
from support import SMALL, metrics, resume, train, train_until, weights, write_random_demos

from rl_train import InputError, load_policy
from rl_train.cli.evaluate import main as evaluate
from rl_train.cli.report import main as report
from rl_train.config.compose import Composer
from rl_train.demos.config import DemosConfig
from rl_train.demos.unsimulated import spec_of_data
from rl_train.envs.config import EnvConfig
from rl_train.storage.tree_file import POLICY_FORMAT, read_tree

NONE = f"env=none steps=100 {SMALL}"
AS_PENDULUM = "+env.demo_keys.observation=[tip,speed]"


def pendulum_log():
    """Its entries sort in another order than the task's, and its torques stay within 0.5 to 1.5."""
    episodes = random_episodes([8] * 5, tip=(2,), speed=(1,))
    for episode in episodes:
        episode["actions"] = 1 + episode["observations"]["speed"][:-1] / 2
    return write_robomimic("log.hdf5", episodes)


def torques(policy, as_logged):
    found = []
    for angle, speed in np.random.default_rng(0).uniform([-3, -1], [3, 1], (6, 2)):
        state = np.float32([np.cos(angle), np.sin(angle), speed])
        policy.reset()
        found.append(policy.act({"tip": state[:2], "speed": state[2:]} if as_logged else state))
    return np.array(found)


def best_step(run):
    return read_tree(run.run_dir / "best.safetensors", "policy", POLICY_FORMAT)["step"]


@pytest.mark.parametrize(
    ("actions", "space"),
    [
        (np.float32([[-0.9, 0.1], [0.2, 0.3]]), spaces.Box(-1, 1, (2,))),
        (np.float32([[-90, 5], [40, 5]]), spaces.Box(np.float32([-90, 5]), np.float32([40, 5]))),
        (np.float32([-0.01, 0.02]), spaces.Box(-0.01, 0.02, (1,))),
        (np.array([1, 2]), spaces.Discrete(3)),
        (np.array([[0, -1], [1, 1]]), spaces.MultiDiscrete([2, 3], start=[0, -1])),
        (np.array([[900], [3000]]), spaces.Box(900, 3000, (1,))),
    ],
)
def test_the_action_space_is_what_the_data_shows(actions, space):
    np.savez("log.npz", obs=np.zeros((2, 4)), actions=actions, dones=[0, 1])
    spec = spec_of_data(Path("log.npz"), EnvConfig(), None, DemosConfig())
    assert (spec.obs.space.shape, spec.action.space) == ((4,), space)


@pytest.mark.parametrize(
    ("seen", "acted", "flags", "shape"),
    [
        ((4, 9, 3), (4, 9, 1), None, (3,)),
        ((4, 10, 3), (4, 9), None, (3,)),
        ((9, 4), (9, 4), (9, 4), (1,)),
        ((9, 2, 3), (9, 2), (9,), (2, 3)),
        ((9, 2), (9, 2), None, (2,)),
    ],
)
def test_axes_of_episodes_and_steps_are_no_part_of_the_spaces(seen, acted, flags, shape):
    dones = {"dones": np.zeros(flags)} if flags else {}
    np.savez("log.npz", obs=np.ones(seen), actions=np.ones(acted), **dones)
    assert spec_of_data(Path("log.npz"), EnvConfig(), None, DemosConfig()).obs.space.shape == shape


def test_auto_clones_says_why_and_shrinks_only_large_cameras_that_are_read():
    folder = write_lerobot(
        "set", random_episodes([2], top=(120, 160, 3), state=(2,)), cameras="image"
    )
    job = Composer().compose(["env=none", f"demos={folder}"])
    assert (job.raw["algo"]["name"], job.raw["env"]["pixels"]["size"]) == ("flow_bc", [72, 96])
    assert "no simulator" in job.pick.reason
    blind = train(NONE, "demos=set algo.actor.keys=[observation.state] steps=1").run_dir
    assert list(load_policy(blind).observation_space) == ["observation.state"]
    write_random_demos("CartPole-v1")
    assert Composer().compose(["env=none", "demos=demos.npz"]).pick.algo == "bc"


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ("demos=null", "needs demos=PATH"),
        ("algo=sac", "algo=sac learns by playing.*algo=bc, flow_bc, iql, td3_bc"),
        ("algo=iql algo.online=true", "algo=iql learns by playing"),
        ("eval.stop_at=0", "eval.stop_at is for a task that is played"),
        ("algo.actor.keys=[tpi]", r"keys name tpi, and it has speed \(1\), tip \(2\)"),
    ],
)
def test_what_needs_a_simulator_is_refused(given, named):
    with pytest.raises(InputError, match=named):
        train(NONE, f"demos={pendulum_log()}", given)


def test_cloning_keeps_the_policy_that_does_best_on_held_out_episodes(capsys):
    episodes = random_episodes([10] * 4, state=(8,))  # unrelated actions, so it can only overfit
    run = train(NONE, f"algo=bc demos={write_d4rl('a.h5', episodes)} steps=400 eval.every=100")
    losses = {line["step"]: line["train/validation_loss"] for line in metrics(run.run_dir)}
    assert best_step(run) == min(losses, key=losses.get) < 400
    assert report([str(run.run_dir), "--metric=validation_loss", "--minimise"]) == 0
    assert "validation_loss (less is better)" in capsys.readouterr().out
    policy, held = load_policy(run.run_dir)._policy, end_to_end(episodes[-1:])
    errors = policy.greedy(policy.tensor(held["observations"])).detach().numpy() - held["actions"]
    assert run.summary["eval"]["validation_loss"] == pytest.approx((errors**2).mean(), rel=1e-4)


def test_an_offline_learner_never_trains_on_held_out_episodes_and_resumes_exactly(tmp_path):
    episodes, case = random_episodes([10] * 4, state=(3,)), "algo=iql demos=a.h5 eval.every=100"
    write_d4rl("a.h5", episodes)
    run = train(NONE, case, "steps=200")
    assert best_step(run) == 200  # a TD error does not rank policies
    episodes[-1]["rewards"] += 100
    write_d4rl("a.h5", episodes)
    train_until(100, NONE, case, "steps=200", folder=tmp_path / "other")
    other = resume(tmp_path / "other")
    assert weights(other.run_dir) == weights(run.run_dir)
    assert (
        other.summary["eval"]["validation_loss"] > 9000 > 9 > run.summary["eval"]["validation_loss"]
    )


@pytest.mark.sampled(1)
@pytest.mark.parametrize("algo", ["bc algo.inputs.history=2", "flow_bc"])
def test_the_policy_goes_to_a_task_with_its_actions_unchanged(algo, capsys):
    source = train(NONE, f"algo={algo} demos={pendulum_log()}").run_dir
    expected = torques(policy := load_policy(source), as_logged=True)
    assert np.ptp(expected) > 0.02

    played = [str(source), "--episodes=1", "--max-steps=20", "--json"]
    assert evaluate(played) == evaluate([*played, "--env=Pendulum"]) == 2
    errors = capsys.readouterr().err
    assert "no simulator" in errors
    assert "+env.demo_keys.observation=" in errors
    assert evaluate([*played, "--env=Pendulum", "--set", AS_PENDULUM]) == 0
    env, total = gym.make("Pendulum-v1"), 0.0
    state = env.reset(seed=0)[0]
    policy.reset()
    for _ in range(20):
        state, reward, *_ = env.step(policy.act({"tip": state[:2], "speed": state[2:]}))
        total += reward
    assert json.loads(capsys.readouterr().out)["return_mean"] == pytest.approx(total, rel=1e-4)

    unmoved = f"init={source} steps=1 algo.lr=1e-12 env.max_episode_steps=8 {AS_PENDULUM}"
    started = load_policy(train(f"algo={algo} env=Pendulum demos=log.hdf5", unmoved).run_dir)
    inside = (expected > 0.5) & (expected < 1.5)  # the task's wider bounds clip fewer
    np.testing.assert_allclose(torques(started, False)[inside], expected[inside], atol=1e-4)


@pytest.mark.sampled(0)
@pytest.mark.parametrize(
    ("algo", "then"), [("td3_bc", "td3"), ("flow_bc algo.chunk=1", "sac"), ("bc", "auto")]
)
def test_an_online_learner_starts_from_the_same_torques(algo, then):
    source = train(NONE, f"algo={algo} demos={pendulum_log()} steps=600").run_dir
    started = train(f"algo={then} env=Pendulum init={source} steps=1", AS_PENDULUM).run_dir
    expected = torques(load_policy(source), as_logged=True)
    np.testing.assert_allclose(torques(load_policy(started), False), expected, atol=0.15)
