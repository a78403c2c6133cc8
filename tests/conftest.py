import contextlib
import os
import random
import signal
import subprocess
from pathlib import Path

# Before torch loads: test workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
import torch


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every case of the sampled suites")
    parser.addoption("--sample-seed", help="chooses their cases otherwise; default: the commit")


def pytest_configure(config):
    # Under nohup, the commands that tests start would ignore hang-ups too.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    config.addinivalue_line(
        "markers",
        "sampled(count, always=()): without --full, run the cases whose ids are in `always`, and "
        "`count` seeded ones of the rest",
    )
    if config.option.sample_seed is None:
        head = ["git", "-C", Path(__file__).parent, "rev-parse", "--short", "HEAD"]
        commit = subprocess.run(head, capture_output=True, text=True, check=False).stdout
        config.option.sample_seed = commit.strip() or "0"  # a source archive has no commit


def pytest_terminal_summary(terminalreporter, config):
    if not config.option.full:
        terminalreporter.line(f"Sampled with --sample-seed={config.option.sample_seed}")


def pytest_collection_modifyitems(config, items):
    if config.option.full:
        return
    suites = {}
    for item in items:
        marker = item.get_closest_marker("sampled")
        case = getattr(getattr(item, "callspec", None), "id", None)
        if marker and case not in marker.kwargs.get("always", ()):
            suites.setdefault(item.function, []).append(item)
    dropped = set()
    for function, cases in suites.items():
        count = min(cases[0].get_closest_marker("sampled").args[0], len(cases))
        rng = random.Random(f"{config.option.sample_seed} {function.__name__}")
        dropped |= set(cases) - set(rng.sample(cases, count))
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture(autouse=True, scope="session")
def _out_of_the_project(tmp_path_factory):
    """Fixtures of a whole module are set up before a test enters its own folder."""
    with contextlib.chdir(tmp_path_factory.mktemp("fixtures")):
        yield


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _seeded():
    """Or a test's initial weights would depend on the tests before it."""
    torch.manual_seed(0)
