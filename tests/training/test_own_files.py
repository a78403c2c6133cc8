"""We delete or replace only what we wrote, and never a trained policy for a worse one."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import (
    SMALL_OFF_POLICY,
    TESTS,
    SignalAt,
    metrics,
    resume,
    summary,
    train,
    train_until,
    weights,
)

import rl_train
from rl_train import InputError
from rl_train.api import train_observed
from rl_train.cli import evaluate, export
from rl_train.config.compose import Composer
from rl_train.core.errors import Interrupted
from rl_train.storage import folder
from rl_train.storage.tree_file import DamagedFile, read_tree
from rl_train.sweeps.run_folders import mark_failed
from rl_train.training.display import Observer
from rl_train.training.logs import Logs

RUN = (
    f"algo=td3 env=Pendulum env.max_episode_steps=10 {SMALL_OFF_POLICY} steps=200 log.every=20 "
    "eval.every=40 checkpoint.every=60"
)
FORMAT_1 = TESTS / "fixtures" / "format1"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    place = tmp_path_factory.mktemp("runs")
    train(RUN, folder=place / "finished")
    train_until(140, RUN, folder=place / "interrupted")
    shutil.copytree(FORMAT_1 / "run", place / "released")
    return place


@pytest.fixture
def run(runs):
    """Has checkpoints of steps 120 and 140."""
    return Path(shutil.copytree(runs / "interrupted", "run"))


def contents(place):
    files = [path for path in Path(place).rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if path.name != ".lock" or path.read_bytes()}


def plant(place, names):
    for path in (Path(place, name) for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"someone's {path.name}\n")
    return {Path(place, name): Path(place, name).read_bytes() for name in names}


@pytest.mark.parametrize(
    "name",
    [
        "metrics.jsonl",
        "summary.json",
        "policy.safetensors",
        "best.safetensors",
        "checkpoints",
        "checkpoints/step_0000000500.safetensors",
        "policies/step_0000000001.safetensors",
        ".hydra/config.yaml",
        ".hydra/overrides.yaml",
        ".lock",
        "events.out.tfevents.1700000000.0000",
    ],
)
@pytest.mark.sampled(5)
def test_a_new_run_refuses_a_folder_where_one_of_its_names_is_taken(name):
    theirs = plant("run", [name])
    with pytest.raises(InputError, match=name):
        train(RUN, folder="run")
    assert contents("run") == theirs


def test_a_sweep_does_not_adopt_the_files_that_its_job_was_refused_for():
    theirs = plant("run", ["metrics.jsonl"])
    mark_failed(Composer().compose(["algo=td3", "env=Pendulum", "hydra.run.dir=run"]), "refused")
    assert contents("run") == theirs


def test_all_other_files_outlast_a_run_and_its_resume(runs):
    names = ["events.out.tfevents.1700000000.host.7.0", "notes.txt", ".tmpfile"]
    for place in ("checkpoints", "policies"):
        names += [f"{place}/{name}" for name in ("step_5.safetensors", "step_best.safetensors")]
        names += [f"{place}/.tmp", f"{place}/.mine.partial"]
    theirs = plant("run", names)
    log = plant("run", ["train.log"])[Path("run/train.log")]
    train_until(140, RUN, folder="run")
    theirs |= plant("run", ["events.out.tfevents.1800000000.host", "events.out.tfevents.1.0000"])
    resume("run")

    assert theirs.items() <= contents("run").items()
    assert Path("run/train.log").read_bytes().startswith(log)
    assert weights("run") == weights(runs / "finished")


@pytest.mark.parametrize("name", ["finished", "interrupted", "released"])
@pytest.mark.parametrize("lost", ["checkpoints", "checkpoints summary.json"])
def test_a_run_whose_checkpoints_were_deleted_is_refused_and_left_alone(runs, name, lost):
    shutil.copytree(runs / name, "run", ignore=shutil.ignore_patterns(*lost.split()))
    before = contents("run")
    with pytest.raises(InputError, match=r"checkpoints .* are gone"):
        resume("run", "steps=400")
    assert contents("run") == before


class Killed(BaseException):
    """Passes every handler, and so leaves the folder as a kill would."""


class KillAt(Observer):
    def advanced(self, steps):
        if steps == 140:
            raise Killed


@pytest.mark.parametrize("released", [False, True])
def test_a_run_killed_before_its_first_checkpoint_goes_on_and_keeps_its_policy(runs, released):
    with pytest.raises(Killed):
        train(RUN, "checkpoint.every=0", folder="run", observer=KillAt())
    if released:  # which kept no checkpoint of the start
        shutil.rmtree("run/checkpoints")
        old = {key: value for key, value in summary("run").items() if key != "checkpoint_step"}
        folder.write_summary(Path("run"), old)
    trained = {path.read_bytes() for path in Path("run").rglob("*.safetensors")}
    trained -= set(contents("run/checkpoints").values())

    with pytest.raises(Interrupted):
        train_observed(["resume=run"], None, SignalAt(40))
    assert len(trained) == 3
    assert trained <= set(contents("run").values())
    resume("run")
    assert weights("run") == weights(runs / "finished")


def test_any_altered_byte_of_a_checkpoint_is_noticed(run):
    path = max((run / "checkpoints").iterdir())
    whole = path.read_bytes()
    arrays_begin = 8 + int.from_bytes(whole[:8], "little")
    counter = whole.index(b'rounds\\": 7') + len(b'rounds\\": ')
    for at in (counter, *range(arrays_begin, len(whole), 997), len(whole) - 1):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(DamagedFile, match="checksum"):
            read_tree(path, "checkpoint", 1)


def test_zeroed_arrays_fall_back_to_the_checkpoint_before(run, runs, caplog):
    path = max((run / "checkpoints").iterdir())
    path.write_bytes(path.read_bytes()[:-9000] + bytes(9000))
    latest = (run / "policy.safetensors").read_bytes()
    resume(run)
    assert "falling back" in caplog.text
    assert weights(run) == weights(runs / "finished")
    assert (run / "superseded/policy_step_0000000140.safetensors").read_bytes() == latest


@pytest.mark.parametrize(
    ("change", "missing"),
    [
        (lambda text: text[:-30], [140]),
        (lambda text: text[:-1], []),
        (lambda text: text.replace(b"\n", b"\r\n"), []),
        (lambda text: text.partition(b"\n")[2] + b'{"step": 160}\n{"st', [20]),
        (lambda text: text.replace(b'{"step": 40,', b'{"step": 40, "loss": NaN,'), []),
    ],
)
@pytest.mark.sampled(3)
def test_metrics_are_whole_lines_after_a_resume(run, change, missing):
    path = run / "metrics.jsonl"
    path.write_bytes(change(path.read_bytes()))
    resume(run)
    assert [line["step"] for line in metrics(run)] == sorted({*range(20, 201, 20)} - {*missing})
    assert b"NaN" not in path.read_bytes()


def test_numbers_that_json_lacks_are_written_as_null(tmp_path):
    logs = Logs(tmp_path, {}, 0, {"seed": 0})
    logs.write(1, {"a": float("nan"), "b": float("-inf"), "c": 0.1})
    logs.close()
    folder.write_summary(tmp_path, {"eval": {"cost_mean": float("inf")}, "error": "NaN"})
    assert metrics(tmp_path) == [{"step": 1, "a": None, "b": None, "c": 0.1}]
    assert summary(tmp_path) == {"format": 1, "eval": {"cost_mean": None}, "error": "NaN"}


@pytest.mark.parametrize(("umask", "mode"), [(0o002, 0o664), (0o077, 0o600)])
def test_files_follow_the_umask(umask, mode):
    earlier = os.umask(umask)
    try:
        run = train(RUN, "steps=40").run_dir
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in contents(run)} == {mode}


def test_a_permission_error_says_so_and_is_not_taken_for_damage(run, monkeypatch):
    def guarded(path, *arguments, opened=Path.open, **options):  # root ignores real modes
        if path.name in ("policy.safetensors", "step_0000000140.safetensors"):
            raise PermissionError(13, "Permission denied")
        return opened(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded)
    for attempt in (rl_train.load_policy, resume):
        with pytest.raises(InputError, match="Permission denied"):
            attempt(run)


def test_videos_replace_only_our_own(run, capsys):
    given = [str(run), "--episodes=1", "--video=videos"]
    theirs = plant("videos", ["failure/seed_0.mp4", "holiday.mp4"])
    assert evaluate.main(given) == 2
    assert "failure/seed_0.mp4" in capsys.readouterr().err
    assert contents("videos") == theirs

    Path("videos/failure/seed_0.mp4").unlink()
    assert evaluate.main(given) == evaluate.main([*given, "--json"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["episodes"] == 1
    assert {path.name for path in contents("videos")} == {"seed_0.mp4", "holiday.mp4"}


def test_recordings_replace_nothing(run):
    theirs = plant("out", ["demos.npz"])
    Path("out/link.npz").symlink_to("elsewhere")
    for name in ("demos.npz", "link.npz"):
        assert evaluate.main([str(run), "--episodes=1", f"--record=out/{name}"]) == 2
    assert contents("out") == theirs


def test_an_export_replaces_only_an_export(run):
    pytest.importorskip("onnxruntime")
    theirs = plant("out", ["theirs.onnx"])
    assert export.main([str(run), "out/theirs.onnx"]) == 2
    assert contents("out") == theirs
    assert export.main([str(run), "out/ours.onnx"]) == 0
    first = Path("out/ours.onnx").read_bytes()
    assert export.main([str(run / "policies/step_0000000040.safetensors"), "out/ours.onnx"]) == 0
    assert Path("out/ours.onnx").read_bytes() != first
