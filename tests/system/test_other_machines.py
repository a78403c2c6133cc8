"""Machines that the tests do not run on, imitated."""

import shutil
import subprocess
import sys
from pathlib import Path

import minari
import psutil
import pytest
import torch
from minari.namespace import list_local_namespaces
from support import ROOT, train, weights

from rl_train.cli.evaluate import main as evaluate
from rl_train.core.errors import InputError
from rl_train.nets.device import open_device
from rl_train.system import machine, memory


@pytest.fixture
def _same_torch_settings():
    yield
    torch.set_flush_denormal(False)


@pytest.mark.usefixtures("_same_torch_settings")
@pytest.mark.parametrize(
    ("platform", "feature", "onednn", "expected"),
    [
        ("linux", "avx512_bf16", True, "bf16"),
        ("linux", "avx512_bf16", False, "fp32"),
        ("linux", "avx2", True, "fp32"),
        ("darwin", "bf16", True, "fp32"),
    ],
)
def test_auto_takes_bf16_only_where_it_is_faster(platform, feature, onednn, expected, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: onednn)
    assert open_device("cpu", "auto", 1).precision == expected
    if "bf16" in feature:
        assert open_device("cpu", "bf16", 1).precision == "bf16"


@pytest.mark.usefixtures("_same_torch_settings")
def test_a_gpu_that_the_build_cannot_use_is_passed_over_or_refused(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert open_device("auto", "fp32", 1).where.type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(InputError, match=r"no kernel image is available\)\. Use device=cpu"):
        open_device("cuda", "fp32", 1)


@pytest.mark.parametrize(
    ("quota", "slurm", "expected"),
    [(128, {}, 64), (3, {}, 3), (128, {"SLURM_CPUS_PER_TASK": "4", "SLURM_CPUS_ON_NODE": "8"}, 4)],
)
def test_cores_stay_within_a_quota_and_an_allocation(quota, slurm, expected, monkeypatch):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 64)
    monkeypatch.setattr(machine.loky, "cpu_count", lambda: quota)
    monkeypatch.setattr(machine.os, "environ", slurm)
    assert machine.usable_cores() == expected


@pytest.mark.parametrize(
    ("own", "files", "slurm", "megabytes"),
    [
        ("0::/", {"memory.max": 2**28}, {}, 256),
        ("0::/job/step", {"job/memory.max": 2**27, "job/step/memory.max": "max"}, {}, 128),
        ("4:memory:/docker/a\n0::/", {"memory/memory.limit_in_bytes": 2**26}, {}, 64),
        ("0::/", {}, {"SLURM_MEM_PER_NODE": "300"}, 300),
        ("0::/", {}, {"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "4"}, 400),
        ("0::/", {"memory.max": 2**29}, {"SLURM_MEM_PER_NODE": "0"}, 512),
    ],
)
def test_memory_stays_within_a_control_group_and_an_allocation(
    own, files, slurm, megabytes, monkeypatch
):
    for name, content in {"own": own, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(memory, "CGROUP_ROOT", Path())
    monkeypatch.setattr(memory.os, "environ", slurm)
    assert memory.memory_limit() == megabytes * 2**20


def test_a_replay_buffer_larger_than_the_allocation_is_refused(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with pytest.raises(InputError, match=r"1\.0 GB"):
        train("algo=td3 env=Pendulum steps=50_000_000 replay.capacity=50_000_000")


def python_stub(path, version):
    """Runs `-c` as that version would, and records any other call."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(
        f'#!/bin/sh\n[ "$1" = -c ] && exec {sys.executable} -S -c '
        f'"import sys; sys.version_info = {version}; $2"\necho "${{0##*/}} $*" >> calls\n'
    )
    Path(path).chmod(0o755)


def test_make_finds_a_supported_python_or_says_so_before_it_makes_anything(tmp_path):
    def make(*args):
        command = [shutil.which("make"), "-f", ROOT / "Makefile", *args]
        env = {"PATH": str(tmp_path / "bin")}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    for name in ("pyproject.toml", "constraints.txt"):
        Path(name).touch()
    python_stub("bin/python3", (3, 9))
    refused = make("run")
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (2, "", 1)
    assert "needs Python 3.11 to 3.13" in refused.stderr
    assert not Path("calls").exists()

    python_stub("bin/python3.12", (3, 12))
    assert "needs Python" in make("run", "PYTHON=python3").stderr
    make("run")
    assert Path("calls").read_text() == "python3.12 -m venv .venv\n"

    python_stub(".venv/bin/python", (3, 9))
    python_stub(".venv/bin/pip", (3, 9))
    assert "Remove .venv" in make("run").stderr


def test_minari_lists_a_recording_in_its_namespace_and_its_file_names_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    task = "env=Pendulum env.max_episode_steps=8 steps=16"
    run, folder = train("algo=ppo", task).run_dir, "minari/classic/pendulum/expert-v0"
    assert evaluate([str(run), "--episodes", "2", "--record", folder]) == 0

    assert list(minari.list_local_datasets()) == ["classic/pendulum/expert-v0"]
    assert list_local_namespaces() == ["classic", "classic/pendulum"]
    assert minari.load_dataset("classic/pendulum/expert-v0").total_steps == 16

    by_folder, by_file = (
        train("algo=bc algo.hidden=[8]", task, f"demos={path}").run_dir
        for path in (folder, f"{folder}/data/main_data.hdf5")
    )
    assert weights(by_folder) == weights(by_file)
