"""The real compiler."""

import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from compiled_cases import CASES, LEARNERS, SHORT_AND_SLOW, assert_agree
from filelock import FileLock
from support import summary, train, weights

from rl_train.accel import code_cache
from rl_train.accel.tracing import Graph
from rl_train.core.errors import Interrupted

pytestmark = pytest.mark.skipif(bool(code_cache.why_unavailable()), reason="needs a compiler")
ONE_VARIANT = f"{CASES['sac']} algo.inputs.normalise=false"
COMPILED = ONE_VARIANT, SHORT_AND_SLOW, "steps=120 device.compile=true"


@pytest.fixture(autouse=True)
def _empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def as_the_compiler_starts(monkeypatch, act):
    """Returns the list of the compiler's processes."""
    started, start = [], subprocess.Popen

    def popen(command, **options):
        child = start(command, **options)
        if "rl_train.accel.inductor" in command:
            started.append(child)
            act()
        return child

    monkeypatch.setattr(subprocess, "Popen", popen)
    return started


def test_an_update_compiles_and_a_signal_meanwhile_changes_nothing(monkeypatch, caplog):
    with monkeypatch.context() as patch:
        started = as_the_compiler_starts(patch, lambda: signal.raise_signal(signal.SIGTERM))
        with pytest.raises(Interrupted):
            train(*COMPILED, folder=Path("stopped"))
    assert [child.returncode for child in started] == [-signal.SIGKILL]
    assert summary("stopped")["checkpoint_step"] == 60
    assert not any(path.is_dir() for path in code_cache.cache_folder().iterdir())

    assert_agree(ONE_VARIANT)
    assert "eagerly" not in caplog.text
    script = (
        "import sys, rl_train; rl_train.train(['resume=stopped']);"
        "assert not {'torch._inductor', 'torch._dynamo'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert weights("stopped") == weights(train(*COMPILED).run_dir)
    assert len(list(Path("rl-train").rglob("*.so"))) == 1


@pytest.mark.sampled(0)
@pytest.mark.parametrize("learner", sorted(LEARNERS.keys() - {"GoalDensity"}))  # UVD's run has it
def test_inductor_learns_what_the_eager_update_does(learner, caplog):
    assert_agree(LEARNERS[learner], steps=200)
    assert "eagerly" not in caplog.text
    assert list(Path("rl-train").rglob("*.so"))


def test_max_minutes_does_not_wait_for_a_compiler_that_never_ends(monkeypatch):
    compilers = as_the_compiler_starts(
        monkeypatch, lambda: compilers[-1].send_signal(signal.SIGSTOP)
    )
    result = train(*COMPILED, "max_minutes=0.03")
    assert result.summary["stopped_by"] == "max_minutes"
    assert result.summary["checkpoint_step"] == result.summary["steps"] <= 60
    assert not any(psutil.pid_exists(child.pid) for child in compilers)


def test_a_stop_does_not_wait_for_another_job_that_compiles(monkeypatch):
    graph = Graph([], [], [])
    code_cache.cache_folder().mkdir(parents=True)
    monkeypatch.setattr(code_cache, "stop_is_due", lambda: True)
    others = FileLock(code_cache.cache_folder() / f"{code_cache._key(graph)}.lock")
    with others, pytest.raises(code_cache.Abandoned):
        code_cache.function_for(graph)


def test_a_run_whose_compiler_dies_goes_on_and_does_not_claim_to_be_compiled(monkeypatch, caplog):
    compilers = as_the_compiler_starts(monkeypatch, lambda: compilers[-1].kill())
    result = train(*COMPILED)
    assert "runs eagerly, because compiling it failed" in caplog.text
    assert weights(result.run_dir) == weights(train(*COMPILED, "device.compile=false").run_dir)
    assert not result.summary["hardware"]["compiled"]
