"""What a job gets of the sweep's environment, and what stays out of the sweep's files."""

import os
import subprocess
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from support import QUIET, SMALL, overrides

from rl_train.cli.report import main as report
from rl_train.cli.train import main
from rl_train.config.checked import check_node
from rl_train.config.compose import Composer
from rl_train.sweeps import on_ray, worker
from rl_train.sweeps import run as sweeping
from rl_train.sweeps.config import LauncherConfig, RayLauncherConfig
from rl_train.sweeps.jobs import Sweep
from rl_train.sweeps.mailbox import Mailbox
from rl_train.sweeps.on_slurm import SlurmLauncher

SECRET = "s3cr3t-of-the-lab"
RUN = f"{QUIET} algo=ppo {SMALL} env.num_envs=1 algo.rollout=16 algo.epochs=1 steps=16"
WITH_TOKEN = "env=score_envs:Metered-v0 +env.kwargs.token=${oc.env:LAB_TOKEN}"


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", SECRET)


def order(*given):
    job = Composer().compose([*overrides(RUN, WITH_TOKEN), *given])
    return worker.Order(job, 1, Mailbox(Path()), Path.cwd(), False)


def leaks(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return [path for path in files if SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize(("gpus", "visible"), [(0, ""), (0.5, "3")])
def test_a_ray_job_gets_its_secrets_and_only_the_gpus_that_it_was_dealt(gpus, visible, monkeypatch):
    def on_another_machine(*arguments):
        with patch.dict(os.environ, {"CUDA_VISIBLE_DEVICES": "3"}, clear=True):
            on_ray._run_on_ray(*arguments)
        return Mock()

    launcher, seen = object.__new__(on_ray._Ray), {}
    launcher.settings, launcher.cores = RayLauncherConfig(gpus=gpus), 1
    launcher.task = Mock(**{"options.return_value.remote": on_another_machine})
    monkeypatch.setattr(on_ray, "run_job", lambda _: seen.update(os.environ))
    launcher.submit("job", order())
    assert seen == {"CUDA_VISIBLE_DEVICES": visible, "LAB_TOKEN": SECRET}


def test_cuda_on_ray_needs_a_share_of_a_gpu(capsys):
    assert main(["-m", "launcher=ray", "device=cuda", "seed=1,2"]) == 2
    assert "launcher.gpus" in capsys.readouterr().err


def submit(monkeypatch, *given):
    """To an imitated sbatch. Returns its arguments and its environment."""
    Path("bin").mkdir()
    script = '#!/bin/sh\nenv > env; printf "%s\\n" "$@" > args\necho Submitted batch job 7\n'
    for name in ("sbatch", "srun"):
        Path("bin", name).write_text(script)
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    one = order("launcher=slurm", *given)
    settings = check_node(one.job.raw["launcher"], "launcher", LauncherConfig)
    SlurmLauncher(settings, Path("logs").resolve()).submit("job", one)
    variables = dict(line.partition("=")[::2] for line in Path("env").read_text().splitlines())
    return Path("args").read_text().splitlines(), variables


def test_a_slurm_job_does_not_inherit_the_allocation_that_submits_it(monkeypatch):
    kept = {"SLURM_CONF": "slurm.conf", "SBATCH_ACCOUNT": "lab"}
    dropped = {"SLURM_NTASKS": "8", "SLURM_MEM_PER_CPU": "9", "SRUN_CPUS_PER_TASK": "4"}
    for name, value in {**kept, **dropped}.items():
        monkeypatch.setenv(name, value)
    _, variables = submit(monkeypatch)
    assert variables.keys() & {*kept, *dropped} == set(kept)
    assert os.environ["SLURM_NTASKS"] == "8"


def test_slurm_gets_secrets_that_are_in_none_of_its_files(monkeypatch):
    setup = "launcher.setup=['echo plain','echo key=${oc.env:LAB_TOKEN}']"
    arguments, variables = submit(monkeypatch, setup, "+launcher.sbatch.wckey=${oc.env:LAB_TOKEN}")
    assert leaks("logs") == []
    assert (arguments[0], variables["LAB_TOKEN"]) == (f"--wckey={SECRET}", SECRET)
    (script,) = Path("logs").glob("7_submission.sh")
    ran = subprocess.run(
        ["bash", script], env=variables, capture_output=True, text=True, check=True
    )
    assert ran.stdout.splitlines()[:2] == ["plain", f"key={SECRET}"]


def test_no_folder_is_named_after_a_secret():
    sweep = Sweep([*overrides(RUN, WITH_TOKEN), "hydra.sweep.subdir=${env.kwargs.token}"], None)
    assert sweep.job(0, "", []).composed.run_dir.name == "oc.env_LAB_TOKEN"


class InThisProcess:
    cores = 1

    def submit(self, name, one):
        worker.run_job(one)
        assert leaks(one.mailbox.folder) == []
        return Mock(**{"lost_its_machine.return_value": False})


@pytest.mark.sampled(0)
def test_a_search_and_its_report_hold_no_secret(monkeypatch, capsys):
    launcher = Mock(__enter__=lambda _: InThisProcess(), __exit__=lambda *_: None)
    monkeypatch.setattr(sweeping, "_launcher", lambda *_: launcher)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    search = "search=optuna search.trials=4 search.prune=false hydra.sweep.dir=sweep"
    assert main(["-m", *overrides(RUN, WITH_TOKEN, search, "+env.kwargs.fails=true,false")]) == 0
    assert report(["sweep", "--out", "sweep/report"]) == 0
    shown = "".join(capsys.readouterr())
    assert "refused ${LAB_TOKEN}" in shown
    assert SECRET not in shown
    assert leaks("sweep") == []
    assert "${oc.env:LAB_TOKEN}" in Path("sweep/experiment/best.yaml").read_text()
