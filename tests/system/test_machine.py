import os
import subprocess
import sys

import pytest

from rl_train.system.machine import SPINS, limit_spinning

OPENMP = ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME")


@pytest.mark.skipif(sys.platform != "linux", reason="asks GNU's OpenMP runtime")
@pytest.mark.sampled(1)
@pytest.mark.parametrize("mode", [[], ["-m"]], ids=["run", "sweep"])
def test_openmp_starts_with_a_short_spin(mode):
    inherited = {name: value for name, value in os.environ.items() if name not in OPENMP}
    run = ["algo=td3", "env=Pendulum", "steps=8", "eval.episodes=1"]
    done = subprocess.run(
        [sys.executable, "-m", "rl_train.cli.train", *mode, *run],
        env=inherited | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert f"GOMP_SPINCOUNT = '{SPINS}'" in done.stderr


@pytest.mark.parametrize("chosen", [{"OMP_WAIT_POLICY": "active"}, {"GOMP_SPINCOUNT": "7"}])
def test_the_users_choice_of_waiting_stands(monkeypatch, chosen):
    monkeypatch.setattr(os, "environ", dict(chosen))
    limit_spinning()
    assert os.environ.get("GOMP_SPINCOUNT") == chosen.get("GOMP_SPINCOUNT")
