import json
import signal
import time

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import (
    QUIET,
    SMALL_OFF_POLICY,
    command,
    metrics,
    overrides,
    resume,
    summary,
    train,
    train_until,
    weights,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import rl_train
from rl_train import InputError, RunError
from rl_train.cli import evaluate
from rl_train.storage import folder, tree_file

RUN = f"algo=td3 env=Pendulum {SMALL_OFF_POLICY} steps=300 log.every=20 checkpoint.every=100"


def test_a_run_folder_holds_what_the_interface_promises(tmp_path, capsys):
    given = overrides(QUIET, RUN, "eval.every=80 eval.keep_policies=3 steps=290")
    result = rl_train.train(given)
    run = result.run_dir

    assert run.parent == tmp_path / "outputs"
    assert run.name.startswith("td3_Pendulum_seed0_")
    assert "\x1b" not in capsys.readouterr().out
    assert sorted(p.name for p in (run / ".hydra").iterdir()) == [
        "config.yaml",
        "hydra.yaml",
        "overrides.yaml",
    ]
    assert [int(p.stem[5:]) for p in sorted((run / "policies").iterdir())] == [160, 240, 290]
    assert len(list((run / "checkpoints").iterdir())) == 2
    assert result.summary == summary(run)
    expected = {"format": 1, "status": "finished", "algo": "td3", "env": "Pendulum", "steps": 290}
    assert expected.items() <= result.summary.items()
    assert {"seed", "updates", "wall_seconds", "versions", "hardware"} <= result.summary.keys()

    scores = {line["step"]: line["eval/return"] for line in metrics(run) if "eval/return" in line}
    events = EventAccumulator(str(run)).Reload()
    assert {event.step: event.value for event in events.Scalars("eval/return")} == pytest.approx(
        scores
    )
    assert events.PluginTagToContent("hparams")
    assert scores[290] == result.summary["eval"]["return_mean"]
    best = run / f"policies/step_{max(scores, key=scores.get):010d}.safetensors"
    assert not best.exists() or best.read_bytes() == (run / "best.safetensors").read_bytes()


def test_rl_eval_agrees_with_playing_the_policy_by_hand(capsys):
    import gymnasium as gym

    run = train(RUN).run_dir
    policy, env, returns = rl_train.load_policy(run, env="Pendulum"), gym.make("Pendulum-v1"), []
    for seed in (7, 8):
        observation, _ = env.reset(seed=seed)
        policy.reset()
        returns.append(0.0)
        for _ in range(200):
            observation, reward, *_ = env.step(policy.act(observation))
            returns[-1] += reward

    assert evaluate.main([f"{run}/policy.safetensors", "--episodes=2", "--seed=7", "--json"]) == 0
    expected = {"return_mean": np.mean(returns), "return_std": np.std(returns), "episodes": 2}
    assert json.loads(capsys.readouterr().out) == pytest.approx({**expected, "success_rate": None})
    assert evaluate.main([str(run), "--env=CartPole"]) == 2


def test_a_bare_policy_imports_a_module_only_if_the_caller_names_it(capsys):
    run = train(RUN, "env=odd_envs:Echo-v0").run_dir
    bare = [f"{run}/policy.safetensors", "--episodes=1"]
    assert evaluate.main(bare) == 2
    assert "--env odd_envs:Echo-v0" in capsys.readouterr().err
    assert evaluate.main([*bare, "--env=odd_envs:Echo-v0"]) == 0
    assert evaluate.main([str(run), "--episodes=1"]) == 0


def test_odd_relative_paths_resolve_against_the_launch_folder(tmp_path):
    name = "my runs/a,b (é=[1])'s"
    assert train(RUN, "steps=20", folder=name).run_dir == tmp_path / name
    assert resume(name, "steps=40").summary["steps"] == 40


def test_a_used_or_busy_folder_is_refused_and_left_alone(tmp_path):
    train(RUN, folder=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match="resume="):
        train(RUN, "seed=1", folder=tmp_path)
    with folder.locked(tmp_path), pytest.raises(InputError, match=r"Another process.*resume="):
        resume(tmp_path, "steps=400")
    assert resume(tmp_path).summary["steps"] == 300
    assert {path: path.read_bytes() for path in before} == before


def test_extending_a_finished_run_equals_asking_for_more_at_first():
    unscheduled = f"{RUN} algo.penalties_end=null"
    short = train(unscheduled, "steps=170").run_dir
    assert resume(short, "steps=3e2").summary["steps"] == 300
    assert weights(short) == weights(train(unscheduled).run_dir)
    with pytest.raises(InputError, match="only extend"):
        resume(short, "steps=100")


def test_a_run_stops_at_the_first_evaluation_that_reaches_the_score():
    assert train(RUN, "eval.every=100 eval.stop_at=-1e4").summary["steps"] == 100


def test_a_truncated_checkpoint_falls_back_and_leaves_one_curve(tmp_path, caplog):
    train_until(240, RUN, folder=tmp_path / "run")
    newest = max((tmp_path / "run/checkpoints").iterdir())
    newest.write_bytes(newest.read_bytes()[:-100])
    run = resume(tmp_path / "run").run_dir

    assert "falling back" in caplog.text
    assert weights(run) == weights(train(RUN).run_dir)
    assert [line["step"] for line in metrics(run)] == list(range(20, 301, 20))
    events = EventAccumulator(str(run), purge_orphaned_data=False).Reload()
    assert [event.step for event in events.Scalars("time/wall_seconds")] == list(range(20, 301, 20))


def test_resume_refuses_other_settings(tmp_path):
    train_until(100, RUN, folder=tmp_path)
    for change, name in (("algo.hidden=[8]", "algo.hidden"), ("env=Hopper", "Hopper")):
        with pytest.raises(InputError, match=name):
            resume(tmp_path, change)

    config = tmp_path / ".hydra/config.yaml"
    original = config.read_text()
    config.write_text(original.replace("gamma: 0.98", "gamma: 0.5"))
    with pytest.raises(InputError, match=r"algo\.gamma=0\.5"):
        resume(tmp_path)
    assert summary(tmp_path)["status"] == "interrupted"


def test_a_full_disk_leaves_the_earlier_checkpoint_whole(tmp_path, monkeypatch):
    def filling(arrays, path, metadata):
        if path.parent.name == "checkpoints" and "200" in path.name:
            path.write_bytes(b"half")
            raise OSError(28, "No space left on device")
        save_file(arrays, path, metadata)

    with monkeypatch.context() as patch:
        patch.setattr(tree_file, "save_file", filling)
        with pytest.raises(RunError, match="No space left"):
            train(RUN, folder=tmp_path / "run")
    assert [path.stem for path in (tmp_path / "run/checkpoints").iterdir()] == ["step_0000000100"]
    assert weights(resume(tmp_path / "run").run_dir) == weights(train(RUN).run_dir)


def test_real_signals_and_a_kill_lose_nothing(tmp_path):
    run, settings = tmp_path / "run", overrides(QUIET, RUN, "steps=4000 checkpoint.every=260")
    arguments = [*settings, f"hydra.run.dir={run}"]
    for step, number in ((300, signal.SIGINT), (1300, signal.SIGKILL), (2300, signal.SIGTERM)):
        process = command("rl-train", *arguments)
        log = run / "metrics.jsonl"
        while not (log.exists() and f'"step": {step},' in log.read_text()):
            assert process.poll() is None, process.communicate()
            time.sleep(0.01)
        process.send_signal(number)
        _, errors = process.communicate()
        assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
        assert number == signal.SIGKILL or f"resume={run}" in errors
        arguments = [f"resume={run}"]

    resume(run)
    assert weights(run) == weights(train(*settings).run_dir)
    assert [line["step"] for line in metrics(run)] == list(range(20, 4001, 20))


def test_a_failure_exits_with_1_and_one_line(capsys):
    from rl_train.cli.train import main

    faulty = "env=odd_envs:Faulty-v0 +env.kwargs.fault=raise +env.kwargs.after=0"
    assert main(overrides(QUIET, RUN, faulty, "hydra.run.dir=run")) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "unplugged" in line
    assert summary("run")["status"] == "failed"
