"""A tracker never holds up a run, and says truly how it ended."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from support import SMALL_OFF_POLICY, metrics, summary, train, train_until

from rl_train.core.errors import describe
from rl_train.training import trackers

TD3 = f"algo=td3 env=robot_envs:Clock-v0 {SMALL_OFF_POLICY} steps=60 log.every=20"
ABOUT = trackers.About(Path(), "mine", {"seed": 1}, None)


@pytest.fixture(autouse=True)
def _private(monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")


class Stuck:
    """Answers nothing until it is released."""

    id, is_slow = "7", False

    def __init__(self):
        self.released, self.steps, self.status = threading.Event(), [], None

    def write(self, lines):
        self.released.wait()
        self.steps += [line.step for line in lines]

    def close(self, status):
        self.status = status


def test_a_server_that_answers_503_holds_up_neither_training_nor_its_end(monkeypatch, caplog):
    asked, released = threading.Event(), threading.Event()

    class Unavailable(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.set()
            self.send_error(400 if released.is_set() else 503)

        def log_message(self, *_):
            pass

    monkeypatch.setattr(trackers, "REQUEST_SECONDS", 0.1)
    with ThreadingHTTPServer(("127.0.0.1", 0), Unavailable) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://me:pa55word@127.0.0.1:{server.server_port}"
        )
        run = train(TD3, "logger=mlflow").run_dir
        [sender] = [thread for thread in threading.enumerate() if thread.name == "mlflow"]
        assert asked.wait(60)
        assert sender.is_alive()  # still retrying its first request
        released.set()
        sender.join()
        server.shutdown()
    assert (summary(run)["status"], len(metrics(run))) == ("finished", 3)
    assert caplog.text.count("logger=mlflow failed") == 1
    assert "pa55word" not in describe(ConnectionError(os.environ["MLFLOW_TRACKING_URI"]))


def test_a_signal_does_not_wait_for_a_slow_service(monkeypatch):
    stuck = Stuck()
    stuck.is_slow = True
    monkeypatch.setattr(trackers, "STOP_SECONDS", 0.1)
    monkeypatch.setitem(trackers.SERVICES, "mlflow", lambda about: stuck)
    train_until(20, TD3, "logger=mlflow", folder=Path("run").resolve())
    assert (summary("run")["checkpoint_step"], stuck.status) == (20, None)
    stuck.released.set()


def test_lines_from_an_outage_arrive_in_order_once_it_is_over(monkeypatch):
    stuck, attempts = Stuck(), []

    def connect(about):
        attempts.append(about)
        if len(attempts) == 1:
            raise ConnectionError("no route")
        return stuck

    monkeypatch.setitem(trackers.SERVICES, "mlflow", connect)
    tracker = trackers.Tracker("mlflow", ABOUT, ids := {})
    for step in range(5):
        tracker.write(step, {"loss": 1.0})
    stuck.released.set()
    tracker.close("finished")
    assert (stuck.steps, stuck.status, ids) == ([0, 1, 2, 3, 4], "finished", {"mlflow": "7"})


JOB = """
import sys, mlflow, pathlib
from rl_train.training.trackers import About, Tracker
print(flush=True), sys.stdin.read()
tracker = Tracker("mlflow", About(pathlib.Path(), sys.argv[1], {}, None), {})
tracker.write(1, {"loss": 2.0})
tracker.close("finished")
"""


@pytest.mark.sampled(0)
def test_jobs_that_start_together_on_a_new_store_all_log(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    jobs = [subprocess.Popen([sys.executable, "-c", JOB, name], **pipes) for name in "abc"]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.close()
    for job in jobs:
        job.wait()
        job.stdout.close()
    import mlflow

    client = mlflow.MlflowClient()
    runs = client.search_runs([client.get_experiment_by_name("rl-train").experiment_id])
    logged = {run.info.run_name: (run.data.metrics, run.info.status) for run in runs}
    assert logged == dict.fromkeys("abc", ({"loss": 2.0}, "FINISHED"))


def test_a_job_joins_the_experiment_that_another_has_just_made(monkeypatch):
    import mlflow

    client = MagicMock()
    client.get_experiment_by_name.side_effect = [None, MagicMock(experiment_id="3")]
    client.create_experiment.side_effect = RuntimeError("it exists already")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    monkeypatch.setattr(mlflow, "MlflowClient", lambda: client)
    trackers.Mlflow(ABOUT).write([])
    client.create_run.assert_called_once_with("3", run_name="mine")


@pytest.mark.parametrize(
    ("code", "steps"), [("INTERNAL_ERROR", [1, 2]), ("INVALID_PARAMETER_VALUE", [2])]
)
def test_what_mlflow_could_not_take_is_sent_again_unless_it_is_invalid(code, steps, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlflow.db")
    monkeypatch.setattr(mlflow, "MlflowClient", MagicMock)
    service = trackers.Mlflow(ABOUT._replace(earlier_id="7"))
    failure = mlflow.exceptions.RestException({"error_code": code})
    service.client.log_batch.side_effect = [failure, None]
    with pytest.raises(type(failure)):
        service.write([trackers.Line(1, {"loss": 1.0}, 0.0)])
    service.write([trackers.Line(2, {"loss": 1.0}, 0.0)])
    assert [metric.step for metric in service.client.log_batch.call_args.args[1]] == steps


@pytest.mark.parametrize(("stated", "disabled"), [(None, "true"), ("false", "false")])
def test_mlflows_telemetry_is_off_unless_it_was_turned_on(stated, disabled, monkeypatch):
    seen, name = [], "MLFLOW_DISABLE_TELEMETRY"
    monkeypatch.setenv(name, stated) if stated else monkeypatch.delenv(name)
    monkeypatch.setattr(trackers.importlib, "import_module", lambda _: seen.append(os.getenv(name)))
    monkeypatch.setitem(trackers.SERVICES, "mlflow", lambda about: MagicMock())
    trackers.Tracker("mlflow", ABOUT, {}).close("finished")
    assert seen == [disabled]


@pytest.mark.parametrize(("status", "code"), [("finished", 0), ("interrupted", 0), ("failed", 1)])
def test_only_a_failed_run_looks_failed_in_wandb(status, code, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", wandb := MagicMock())
    run = wandb.init.return_value
    run.summary = {}
    trackers.Tracker("wandb", ABOUT, {}).close(status)
    run.finish.assert_called_once_with(exit_code=code)
    assert run.summary == {"status": status}
