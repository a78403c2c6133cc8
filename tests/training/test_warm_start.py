"""`init=` keeps the source's actions, between any two kinds of actor."""

import numpy as np
import pytest
from support import QUIET, assembled, overrides, train

import rl_train
from rl_train import InputError
from rl_train.evaluation.player import Player
from rl_train.training.warm_start import warm_start

VALVE = "env=objective_envs:Valve-v0"
GAUGES = np.linspace(0.2, 9.8, 25)
SEEN = np.float32([[gauge, 3.1] for gauge in GAUGES])


@pytest.fixture(scope="module")
def cloned(tmp_path_factory):
    folder, gauges = tmp_path_factory.mktemp("cloned"), np.random.default_rng(0).uniform(0, 10, 400)
    obs = np.float32([[gauge, 3.1] for gauge in gauges])
    steps = {"actions": obs[:, :1], "rewards": np.zeros(400), "terminals": np.ones(400, bool)}
    np.savez(folder / "demos.npz", observations=obs, next_observations=obs, **steps)
    given = f"algo=bc {VALVE} demos={folder}/demos.npz steps=600 algo.hidden=[32,32]"
    return rl_train.train([*overrides(QUIET, given), f"hydra.run.dir={folder}/run"]).run_dir


def first_actions(source, algo):
    with assembled(f"algo={algo} {VALVE} init={source}") as (run, _):
        warm_start(run, source)
        return Player(run.policy).act_batch(SEEN)[:, 0]


@pytest.mark.sampled(0, always=["sac"])
@pytest.mark.parametrize("algo", ["sac", "td3", "td7", "ppo", "td3 algo.hidden=[24,24,24]"])
def test_a_cloned_policy_keeps_its_actions(cloned, algo):
    assert first_actions(cloned, algo) == pytest.approx(GAUGES, abs=0.15)


@pytest.mark.sampled(0)
@pytest.mark.parametrize("algo", ["ppo", "ppo algo.distribution=beta", "sac"])
def test_a_squashed_policy_keeps_its_actions(cloned, algo):
    source = train(f"algo=td3 {VALVE} init={cloned} steps=20").run_dir
    assert first_actions(source, algo) == pytest.approx(GAUGES, abs=0.2)


def test_a_setting_that_never_varied_does_not_move_the_policy(cloned):
    policy = rl_train.load_policy(cloned)
    assert np.array_equal(policy.act_batch(SEEN + np.float32([0, 0.1])), policy.act_batch(SEEN))


@pytest.mark.parametrize(
    ("algo", "theirs"),
    [
        ("td7", "algo.embedding=12"),
        ("td7", "algo.critic_activation=tanh"),
        ("ppo", "algo.distribution=beta"),
        ("ppo", "algo.recurrent=true algo.memory=8"),
        ("ppo algo.recurrent=true", "algo.previous_reward=true"),
    ],
)
def test_a_refusal_names_the_settings_that_mend_it(algo, theirs):
    base = f"algo={algo} {VALVE} steps=4 env.num_envs=1"
    source = train(base, theirs).run_dir
    with pytest.raises(InputError, match=r"It had ") as refusal:
        train(base, f"init={source}")
    assert str(refusal.value).partition("It had ")[2] == theirs
    train(base, theirs, f"init={source}")
