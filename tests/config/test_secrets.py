"""What is read from the environment reaches its place and no file, and a folder calls no more."""

import json
import shutil
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import yaml
from guarded_envs import GIVEN
from support import SMALL_OFF_POLICY, metrics, resume, summary, train

from rl_train import InputError, RunError
from rl_train.cli import evaluate
from rl_train.cli import train as train_command
from rl_train.config.compose import Composer
from rl_train.core import redaction
from rl_train.core.secrets import revealed
from rl_train.training import trackers

OLD, NEW = "first-s3cr3t", "second-s3cr3t"
KEY = "${oc.env:API_KEY}"
TASK = f"algo=td3 env=guarded_envs:Subscribed-v0 {SMALL_OFF_POLICY} steps=20"
EVERYWHERE = (
    f"+env.kwargs.key={KEY} env.wrappers=[{{_target_:guarded_envs.Signed,key:{KEY}}}] "
    f"algo.actor.module=guarded_envs.Downloaded +algo.actor.kwargs.key={KEY} "
    f"callbacks=[{{_target_:guarded_envs.Notify,key:{KEY}}}]"
)


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("API_KEY", OLD)
    monkeypatch.setattr(redaction, "_names", {})
    GIVEN.clear()


def leaks():
    return [path for path in Path().rglob("*") if path.is_file() and b"s3cr3t" in path.read_bytes()]


def given():
    found = set(GIVEN)
    GIVEN.clear()
    return found


def test_a_secret_is_in_no_file_and_is_read_again_each_time(monkeypatch):
    playing, everyone = ("task", "wrapper", "network"), ("task", "wrapper", "network", "callback")
    run = train(TASK, EVERYWHERE).run_dir
    assert given() == {(place, OLD) for place in everyone}

    monkeypatch.setenv("API_KEY", NEW)
    assert resume(run, "steps=40").summary["steps"] == 40
    assert given() == {(place, NEW) for place in everyone}
    train(f"rerun={run} steps=20")
    assert given() == {(place, NEW) for place in everyone}
    assert evaluate.main([str(run), "--episodes", "1"]) == 0
    assert given() == {(place, NEW) for place in playing}
    assert leaks() == []

    monkeypatch.delenv("API_KEY")
    with pytest.raises(InputError, match="API_KEY, which is not set"):
        resume(run, "steps=60")
    assert summary(run)["status"] == "finished"


def test_a_secret_is_in_no_recording_and_not_sent_to_a_tracker(monkeypatch):
    service = MagicMock(return_value=MagicMock(id="7"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setitem(sys.modules, "wandb", MagicMock(__spec__=True))
    monkeypatch.setitem(trackers.SERVICES, "wandb", service)
    run = train(TASK, f"+env.kwargs.key={KEY} logger=wandb").run_dir
    assert service.call_args.args[0].hparams["env.kwargs.key"] == KEY
    assert evaluate.main([str(run), "--episodes", "1", "--record", "recorded-v0"]) == 0
    assert leaks() == []


@pytest.mark.sampled(0)
def test_a_worker_reads_the_secret_and_keeps_it_out_of_its_error():
    with pytest.raises(RunError, match=r"refused '\$\{API_KEY\}'"):
        train(TASK, f"+env.kwargs.key={KEY} +env.kwargs.expires=30 steps=60 sampler=process")
    assert leaks() == []


@pytest.mark.sampled(4)
@pytest.mark.parametrize(
    ("typed", "value", "expected"),
    [
        (["+env.kwargs.key='Bearer ${oc.env:API_KEY}'"], NEW, f"Bearer {NEW}"),
        ([f"+helper={KEY}", "+env.kwargs.key=${helper}"], NEW, NEW),
        ([f"+env.kwargs.key={{a:[{KEY}]}}"], NEW, {"a": [NEW]}),
        (["+env.kwargs.key='${oc.env:API_KEY,spare}'"], None, "spare"),
        (["+env.kwargs.key='${oc.env:API_KEY,null}'"], None, None),
        (["+env.kwargs.key='${oc.env:UNSET,${oc.env:API_KEY}}'"], NEW, NEW),
        (["+env.kwargs.key='${oc.decode:${oc.env:API_KEY}}'"], "1e-3", 0.001),
        (["+env.kwargs.key='${oc.decode:${oc.env:API_KEY}}'"], "{a:[1,b]}", {"a": [1, "b"]}),
        ([f"+env.kwargs.key={KEY}"], "it's ${oc.env:HOME} \\1", "it's ${oc.env:HOME} \\1"),
        (["+env.kwargs.key='\\${oc.env:API_KEY}'"], NEW, KEY),
    ],
)
def test_each_way_to_write_it_is_stored_as_a_reference(typed, value, expected, monkeypatch):
    job = Composer().compose(["env=Pendulum", *typed])
    assert OLD not in repr(job)
    monkeypatch.delenv("API_KEY") if value is None else monkeypatch.setenv("API_KEY", value)
    assert revealed(job.config().env.kwargs)["key"] == expected


def test_a_value_that_cannot_be_stored_as_a_reference_is_refused():
    with pytest.raises(InputError, match=r"env\.kwargs\.key could not be stored"):
        Composer().compose(["+env.kwargs.key='${slug:${oc.env:API_KEY}}'"])


def test_a_typed_setting_keeps_the_value_that_it_had(monkeypatch):
    monkeypatch.setenv("TASK_NUMBER", "7")
    assert Composer().compose(["seed=${oc.env:TASK_NUMBER}"]).config().flat()["seed"] == 7


def test_a_users_own_setting_and_a_launchers_get_the_value_and_store_the_reference():
    Path("own/algo").mkdir(parents=True)
    Path("own/algo/mine.yaml").write_text("defaults: [/schema@_here_: guarded_envs.Hosted]")
    setup = f"launcher.setup=['export K={KEY}']"
    job = Composer("own").compose(["algo=mine", f"algo.key={KEY}", "launcher=slurm", setup])
    assert job.config().parts["algo"].key == OLD
    assert job.config().flat()["algo.key"] == KEY
    assert OLD not in repr(job)


def test_an_error_that_quotes_a_secret_names_its_variable(capsys):
    with pytest.raises(RunError, match=r"refused '\$\{API_KEY\}'"):
        train(TASK, f"+env.kwargs.key={KEY} +env.kwargs.expires=30 steps=60")
    assert leaks() == []
    # Gymnasium's own message lists every keyword.
    assert train_command.main(["env=Pendulum-v1", f"+env.kwargs.key={KEY}"]) == 2
    assert OLD not in capsys.readouterr().err


def test_a_stored_secret_gives_way_to_a_reference_and_a_nan_resumes(monkeypatch):
    run = train(TASK, f"+env.kwargs.key={OLD} +env.kwargs.a=nan +env.kwargs.b=[{{c:nan}}]").run_dir
    monkeypatch.setenv("API_KEY", NEW)
    GIVEN.clear()
    assert resume(run, f"env.kwargs.key={KEY} steps=40").summary["steps"] == 40
    assert given() == {("task", NEW)}
    with pytest.raises(InputError, match=r"made with env\.kwargs\.a=nan"):
        resume(run, "env.kwargs.a=1")


# Other people's folders


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    return train(TASK, folder=tmp_path_factory.mktemp("honest") / "run").run_dir


def altered(run, name="config", **changes):
    folder = Path(shutil.copytree(run, "shared"))
    path = folder / ".hydra" / f"{name}.yaml"
    content = yaml.safe_load(path.read_text())
    for key, value in changes.items():
        content[key] = {**content[key], **value} if isinstance(value, dict) else value
    path.write_text(yaml.safe_dump(content))
    return folder


def unstarted(folder):
    """Its settings alone, since a checkpoint would refuse any others before they are used."""
    return shutil.copytree(folder / ".hydra", Path("unstarted/.hydra")).parent


def within_a_wrapper(call):
    return {"_target_": "robot_envs.Scale", "by": call}


@pytest.mark.sampled(2, always=["wrapper0"])
@pytest.mark.parametrize(
    "wrapper",
    [
        within_a_wrapper({"_target_": "os.mkdir", "path": "made"}),
        within_a_wrapper({"_target_": "support.os.mkdir", "path": "made"}),
        within_a_wrapper({"_target_": "numpy.savetxt", "fname": "made", "X": [1]}),
        within_a_wrapper(
            {"_target_": "numpy.memmap", "filename": "made", "mode": "w+", "shape": 1}
        ),
        within_a_wrapper(
            {"_target_": "numpy.array", "object": {"_target_": "os.mkdir", "path": "made"}}
        ),
        {"_target_": "rl_train.storage.files.write_text", "text": "made"},
        {"_target_": "filelock.SoftFileLock"},
        "this.s",
    ],
)
def test_a_shared_folder_builds_only_wrappers(honest, wrapper, capsys):
    folder = altered(honest, env={"wrappers": [wrapper]})
    refusal = "code of your own|may not name"
    with pytest.raises(InputError, match=refusal):
        resume(unstarted(folder))
    with pytest.raises(InputError, match=refusal):
        train(f"rerun={folder}")
    assert evaluate.main([str(folder)]) == 2
    assert not Path("made").exists()
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    "changes",
    [
        {"callbacks": [{"_target_": "support.os.mkdir", "path": "made"}]},
        {"env": {"id": "this:Task-v0"}},
        {"eval": {"env": {"id": "this:Task-v0"}}},
        {"algo": {"_target_": "this.s"}},
        {"algo": {"actor": {"module": "this.s"}}},
    ],
)
def test_no_other_place_calls_or_imports_what_it_does_not_need(honest, changes):
    with pytest.raises(InputError, match=r"code of your own|may not name"):
        resume(unstarted(altered(honest, **changes)))
    assert not Path("made").exists()
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("module", "message"),
    [("stowaway", "No module named 'stowaway'"), ("shared.stowaway", "inside a run folder")],
)
def test_a_shared_folder_cannot_bring_its_own_modules(honest, module, message, capsys):
    sources = [{"schema": "rl-train-implied", "path": str(Path("shared").resolve())}]
    folder = altered(honest, "hydra", hydra={"runtime": {"config_sources": sources}})
    config = folder / ".hydra/config.yaml"
    config.write_text(config.read_text().replace("wrappers: []", f"wrappers: [{module}.Wrapper]"))
    (folder / "stowaway.py").write_text("open('made', 'w').close()")
    assert evaluate.main([str(folder)]) == 2
    assert message in capsys.readouterr().err
    assert not Path("made").exists()


def test_ones_own_functions_objects_and_spaces_need_no_flag(capsys):
    own = "{_target_:guarded_envs.scaled,factor:{_target_:guarded_envs.Factor,value:3}}"
    space = "{_target_:gymnasium.spaces.Box,low:-100,high:{_target_:numpy.array,object:[100,100]}}"
    run = train(TASK, f"env.wrappers=[{own},{{_target_:guarded_envs.Signed,key:{space}}}]").run_dir
    assert metrics(run)[-1]["eval/return"] == 18
    assert GIVEN[-1][1].shape == (2,)
    capsys.readouterr()
    assert evaluate.main([str(run), "--episodes", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["return_mean"] == 18
