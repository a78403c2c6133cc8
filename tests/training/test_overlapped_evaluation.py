"""An evaluation that is played in the learner's idle time gives what one played at once does."""

import itertools

import pytest
from support import SMALL_OFF_POLICY, metrics, resume, summary, train, train_until

from rl_train import RunError
from rl_train.evaluation.evaluator import Evaluator
from rl_train.sampling.groups import LocalLink
from rl_train.training import plan
from rl_train.training.display import Observer

RUN = (
    f"algo=td3 env=Pendulum {SMALL_OFF_POLICY} env.max_episode_steps=10 steps=390 log.every=20 "
    "eval.every=100 eval.episodes=2 checkpoint.every=0"
)


class Listener(Observer):
    may_stop = False

    def __init__(self):
        self.heard = []  # each evaluation's step, and the step at which it ended

    def advanced(self, steps):
        self.steps = steps

    def evaluated(self, steps, result):
        self.heard.append((steps, self.steps))
        return False


@pytest.fixture(autouse=True)
def _lagging_early(monkeypatch):
    monkeypatch.setattr(plan, "LAG_FROM_STEP", 40)


def idle_for(monkeypatch, polls):
    """As if a worker were busy for that many polls at a time."""
    answers = itertools.cycle([True] * polls + [False])
    monkeypatch.setattr(LocalLink, "is_busy", lambda _: next(answers))


def results(folder):
    lines = [{k: v for k, v in one.items() if not k.startswith("time/")} for one in metrics(folder)]
    paths = [*folder.glob("*.safetensors"), *folder.glob("policies/*")]
    return lines, {path.name: path.read_bytes() for path in paths}, summary(folder)["eval"]


@pytest.mark.parametrize(("polls", "late"), [(0, False), (2, True), (9, True)])
def test_scores_logs_and_policies_do_not_depend_on_idle_time(monkeypatch, polls, late):
    at_once = train(RUN)
    idle_for(monkeypatch, polls)
    overlapped = train(RUN, observer=(listener := Listener()))
    assert [step for step, _ in listener.heard] == [100, 200, 300, 390]
    assert any(step < ended for step, ended in listener.heard) == late
    assert results(overlapped.run_dir) == results(at_once.run_dir)


def test_a_signal_during_one_resumes_exactly(monkeypatch, tmp_path):
    at_once = train(RUN)
    idle_for(monkeypatch, 2)
    monkeypatch.setattr(Observer, "may_stop", False)
    train_until(120, RUN, folder=tmp_path / "run")
    assert results(resume(tmp_path / "run").run_dir) == results(at_once.run_dir)


def test_stop_at_is_evaluated_at_once(monkeypatch):
    idle_for(monkeypatch, 2)
    assert train(RUN, "eval.stop_at=-1e9", observer=Listener()).summary["steps"] == 100


@pytest.mark.parametrize("polls", [0, 2])
def test_a_failure_stops_the_run_at_one_step_and_loses_nothing(monkeypatch, tmp_path, polls):
    at_once = train(RUN)
    idle_for(monkeypatch, polls)
    with monkeypatch.context() as broken:
        broken.setattr(Evaluator, "_step", lambda *_: 1 / 0)
        with pytest.raises(RunError, match=r"evaluation at step 100\. The checkpoint of step 180"):
            train(RUN, folder=tmp_path / "run", observer=Listener())
    assert results(resume(tmp_path / "run").run_dir) == results(at_once.run_dir)
