import os
import random

# Before torch loads: test workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run every case of the sampled suites")


def pytest_configure(config):
    config.addinivalue_line("markers", "sampled(count): without --full, run `count` seeded cases")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    suites = {}
    for item in items:
        if item.get_closest_marker("sampled"):
            suites.setdefault(item.function, []).append(item)
    dropped = set()
    for cases in suites.values():
        count = min(cases[0].get_closest_marker("sampled").args[0], len(cases))
        dropped |= set(cases) - set(random.Random(0).sample(cases, count))
    config.hook.pytest_deselected(items=list(dropped))
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
