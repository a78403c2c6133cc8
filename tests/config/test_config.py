import subprocess
import sys

import pytest
import torch
from omegaconf import OmegaConf
from support import SMALL, train

from rl_train import InputError
from rl_train.cli.train import main
from rl_train.config.catalogue import Catalogue
from rl_train.config.compose import Composer


def settings(text, config_dir=None):
    return Composer(config_dir).compose(text.split()).config().flat()


def test_steps_may_be_written_in_three_ways():
    assert {settings(f"steps={text}")["steps"] for text in ("1e6", "1_000_000", "1000000")} == {
        10**6
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps=1.5", "steps=1.5: .*integer"),
        ("algo.gamma=1.5", "algo.gamma=1.5: .*less than or equal to 1"),
        ("algo.lr=-1", "algo.lr=-1: .*greater than 0"),
        ("algo.lr=nan", "algo.lr=nan: .*finite"),
        ("algo.hidden=[64,0]", "algo.hidden=0"),
        ("device.threads=0", "device.threads=0"),
        ("algo=ddgp", "Did you mean algo=ddpg"),
        ("env=FetchPsh", "Did you mean env=FetchPush"),
        ("replay=prioritised", "Did you mean replay=prioritized"),
        ("algo.gama=0.9", "Did you mean algo.gamma"),
        ("+algo.gama=0.9", "Did you mean algo.gamma"),
        ("step=10", "Did you mean steps"),
        ("env.kwargs.g=3", r"\+env.kwargs.g="),
        ("seed=1,2", "add -m"),
        ("algo=trpo algo.recurrent=true", "a2c, ppo and vmpo"),
    ],
)
def test_a_bad_setting_is_refused_by_name_in_one_line(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        settings(text)
    assert "\n" not in str(refusal.value)


def test_every_spelling_of_a_task_gets_its_preset():
    usual = settings("algo=td3 env=FetchPush")
    assert usual["algo.gamma"] == 0.95
    assert settings("algo=TD3 env=fetchpush") == settings("algo=td3 env=FetchPush-v4") == usual
    assert settings("env=rl_train:Plane-v0") == settings("env=Plane")


def test_shorthands_are_ddpg_with_a_part():
    assert settings("algo=her env=FetchPush") == settings("algo=ddpg relabel=her env=FetchPush")
    assert settings("algo=hgg env=FetchPush") == settings("algo=ddpg goals=hgg env=FetchPush")


def test_the_paper_recipe_uses_no_task_knowledge():
    paper = settings("algo=ddpg env=FetchPush recipe=paper")
    expected = {"env.features": False, "env.mirrors": False, "device.precision": "fp32"}
    expected |= {"algo.gamma": 0.98, "algo.hidden": [256] * 3, "algo.n_step": 1}
    expected |= {"objects.replay_share": 0, "relabel.trivial_distance": 0}
    assert {key: paper[key] for key in expected} == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_experiment_beats_presets_and_the_command_line_beats_it(encoding, tmp_path):
    (tmp_path / "experiment").mkdir()
    text = "# @package _global_\ndefaults:\n  - override /env: fetchreach\nsteps: 7\nseed: 3\n"
    (tmp_path / "experiment/mine.yaml").write_text(text, encoding, newline="\r\n")
    found = settings("+experiment=mine seed=4", tmp_path)
    assert [found[key] for key in ("env.name", "algo.gamma", "steps", "seed")] == [
        "FetchReach",
        0.95,
        7,
        4,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_package_header_and_accents_are_read_in_each_encoding(encoding, tmp_path):
    (tmp_path / "algo").mkdir()
    text = "# @package _global_\ndefaults: [td3, _self_]\nname: café\n"
    (tmp_path / "algo/mine.yaml").write_text(text, encoding)
    assert settings("algo=mine", tmp_path)["name"] == "café"
    (tmp_path / "algo/mine.yaml").write_text(text, "cp1252")
    with pytest.raises(InputError, match=r"mine\.yaml, line 3: not UTF-8"):
        settings("algo=mine", tmp_path)


@pytest.mark.parametrize(
    "text",
    ["seed: 1\nalgo:\n\tlr: 1\n", "seed: 1\nalgo:\n  gama: 0.9\n", "seed: 1\nalgo:\n  lr:\n"],
)
def test_a_bad_experiment_is_refused_with_file_and_line(text, tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text(text)
    with pytest.raises(InputError, match=r"mine\.yaml, line 3"):
        settings("+experiment=mine", tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("algo=ppo env=Plane relabel=her", "relabel=her needs an off-policy.*algo=ppo.*td3"),
        ("algo=td3 env=Pendulum relabel=her", "relabel=her needs a goal task.*env=Pendulum"),
        ("algo=ppo replay=prioritized", "replay=prioritized needs.*algo=ppo"),
        ("replay.capacity=1e12", r"needs 48,000\.0 GB"),
        pytest.param(
            "device=cuda",
            "device=cuda is not available",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has CUDA"),
        ),
    ],
)
def test_what_cannot_run_is_refused_before_training(text, message):
    with pytest.raises(InputError, match=message):
        train(text)


@pytest.mark.parametrize(
    "algo", ["ppo algo.rollout=1", "vmpo algo.rollout=1", "sac algo.learning_starts=0"]
)
def test_a_minibatch_of_one_stays_finite(algo):
    result = train(SMALL, f"algo={algo} algo.batch_size=1 env.num_envs=1 steps=10")
    assert result.summary["updates"] == 10


def test_help_cfg_and_refusals_do_without_torch():
    program = """
import sys
from rl_train.cli.train import main
codes = [main(args.split()) for args in ("--help", "algo=ppo goals=hgg --cfg job", "algo=td4")]
assert codes == [0, 0, 2], codes
assert "torch" not in sys.modules
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert shown.returncode == 0, shown.stderr
    for group in ("algo", "env", "replay", "relabel", "goals", "sampler"):
        for option in Catalogue().options(group).values():
            assert option.summary
            assert option.summary in shown.stdout


def test_presets_apply_alike_however_the_overrides_are_written():
    plain = settings("algo=sac env=FetchPush replay=energy algo.lr=0.5 algo.explore.hold=7")
    assert plain == settings(
        "algo=sac env=FetchPush replay=energy ++algo.lr=0.5 ++algo.explore.hold=7"
    )
    assert (plain["algo.lr"], plain["algo.gamma"], plain["algo.explore.epsilon"]) == (
        0.5,
        0.95,
        0.1,
    )


def test_cfg_shows_the_preset_that_a_run_would_use(capsys):
    assert main(["algo=td3", "env=FetchPush", "algo.lr=0.5", "--cfg", "job"]) == 0
    shown = OmegaConf.create(capsys.readouterr().out)
    assert (shown.env.num_envs, shown.algo.gamma, shown.algo.lr) == (4, 0.95, 0.5)
