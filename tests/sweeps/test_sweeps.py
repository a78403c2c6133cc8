import itertools
import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import optuna
import psutil
import pytest
from support import QUIET, SMALL_OFF_POLICY, command, metrics, overrides, summary, train, weights
from tensorboard.backend.event_processing.event_file_loader import RawEventFileLoader
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams import metadata

from rl_train.cli.train import main
from rl_train.config.compose import Composer
from rl_train.sweeps import worker
from rl_train.sweeps.board import Board, Row
from rl_train.sweeps.grid import Grid
from rl_train.sweeps.jobs import Sweep
from rl_train.sweeps.mailbox import Mailbox, Progress
from rl_train.sweeps.optuna_search import search_space
from rl_train.sweeps.supervisor import with_threads

PAID = f"env=sweep_envs:Paid-v0 {SMALL_OFF_POLICY} steps=100"
DAWDLING = f"{PAID} +env.kwargs.fate=dawdle steps=2000 algo.updates_per_step=0.02"


def start(*texts, **options):
    return command("rl-train", "-m", *overrides(QUIET, "hydra.sweep.dir=sweep", *texts), **options)


def sweep(*texts):
    process = start(*texts)
    out, err = process.communicate(timeout=300)
    return process.returncode, out, err


def dawdlers(process, count):
    """Waits until `count` jobs are well into training, and returns their process ids."""
    while len(found := list(Path().glob("pid.*"))) < count:
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    return [int(path.suffix[1:]) for path in found]


def alive(processes):
    return [one for one in processes if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]


def assert_all_end(processes):
    """multiprocessing's resource tracker ends a moment after the command."""
    deadline = time.monotonic() + 30
    while alive(processes) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert alive(processes) == []


def grid_jobs(given, config_dir=None):
    return [job for job, _ in iter(Grid(Sweep(given, config_dir)).next_job, None)]


def hparams(folder):
    (path,) = folder.glob("events.*")
    events = map(Event.FromString, RawEventFileLoader(str(path)).Load())
    (value,) = (v for e in events for v in e.summary.value if v.tag.startswith("_hparams_"))
    info = metadata.parse_session_start_info_plugin_data(value.metadata.plugin_data.content)
    return {key: getattr(one, one.WhichOneof("kind")) for key, one in info.hparams.items()}


def test_failed_and_killed_jobs_leave_the_others_to_finish_and_be_ranked():
    swept = "+env.kwargs.fate=raise,kill,none +env.kwargs.pay=1,3"
    status, out, err = sweep(PAID, swept)

    assert status == 1
    assert err.count("OSError: the [red]arm[/red] fell off") == err.count("SIGKILL") == 2
    assert "\x1b" not in out + err
    assert "Traceback" not in err
    table = [line.split()[:3] for line in out.partition("rank")[2].splitlines()[2:8]]
    table = [row for row in table if row[2] == "finished"]
    assert table == [
        ["1", "env.kwargs.fate=none,env.kwargs.pay=1", "finished"],
        ["1", "env.kwargs.fate=none,env.kwargs.pay=3", "finished"],
    ], "other arguments make another task, with ranks of its own"
    killed = summary("sweep/env.kwargs.fate=kill,env.kwargs.pay=1")
    assert killed["status"] == "failed"
    assert "SIGKILL" in killed["error"]

    best = Path("sweep", table[1][1])
    assert weights(best) == weights(train(PAID, "+env.kwargs.pay=3").run_dir)
    expected = {"algo": "simba_v2", "env.kwargs.fate": "none", "env.kwargs.pay": 3}
    assert hparams(best).items() >= expected.items()


def test_a_job_that_evaluates_after_every_round_still_hears_the_request_to_stop(monkeypatch):
    class Impatient(Mailbox):
        def post(self, progress):
            super().post(progress)
            if progress.evaluated_at:
                self.ask_to_stop()

    ticks = itertools.count(step=0.05)
    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    given = overrides(QUIET, PAID, "steps=1000 eval.every=1 hydra.run.dir=run")
    order = worker.Order(Composer().compose(given), 1, Impatient(Path()), Path.cwd(), False)
    assert worker.run_job(order) == signal.SIGTERM
    assert summary("run")["status"] == "interrupted"


def test_ctrl_c_checkpoints_every_job_and_the_same_command_carries_on(capsys):
    given = (DAWDLING, "seed=1,2,3 launcher.jobs=2")
    process = start(*given, start_new_session=True)
    dawdlers(process, 2)
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    process.wait(timeout=120)

    assert_all_end(family)
    assert process.returncode == 130
    assert "hydra.sweep.dir=" in process.communicate()[1]
    assert not Path("sweep/seed=3").exists()
    for seed in (1, 2):
        stopped = summary(f"sweep/seed={seed}")
        assert stopped["status"] == "interrupted"
        assert Path(
            f"sweep/seed={seed}/checkpoints/step_{stopped['steps']:010}.safetensors"
        ).exists()

    Path("hurry").touch()
    assert sweep(*given)[0] == 0
    assert len(list(Path("sweep/seed=1").glob("events.*"))) == 2, "it resumed, not restarted"
    assert weights("sweep/seed=1") == weights(train(DAWDLING, "seed=1").run_dir)

    files = {path: path.stat().st_mtime_ns for path in Path("sweep").glob("seed=*/*")}
    again = ["-m", *overrides(QUIET, "hydra.sweep.dir=sweep", *given)]
    assert main(again) == 0
    assert "3 already done" in capsys.readouterr().out
    assert main([*again, "algo.gamma=0.5"]) == 2
    assert "holds another run" in capsys.readouterr().err
    assert files == {path: path.stat().st_mtime_ns for path in files}


def test_jobs_checkpoint_and_end_when_their_sweep_is_killed():
    process = start(DAWDLING, "seed=4")
    dawdlers(process, 1)
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate(timeout=120)  # until the last heir of its pipes has gone
    while alive(family):
        time.sleep(0.05)
    assert summary("sweep/seed=4")["status"] == "interrupted"


@pytest.mark.sampled(0)
def test_a_sweep_on_a_private_ray_cluster():
    status, _, err = sweep(PAID, "launcher=ray +env.kwargs.fate=kill,none")
    assert status == 1
    assert "env.kwargs.fate=kill failed" in err
    assert summary("sweep/env.kwargs.fate=kill")["status"] == "failed"
    assert weights("sweep/env.kwargs.fate=none") == weights(train(PAID).run_dir)


@pytest.mark.sampled(0)
def test_a_pre_empted_slurm_job_requeues_from_the_step_that_it_had_reached():
    process = start(DAWDLING, "launcher=slurm launcher.executor=local checkpoint.every=0 seed=5")
    (pid,) = dawdlers(process, 1)
    job = psutil.Process(pid)
    job.send_signal(signal.SIGTERM)  # what Slurm sends, in its order
    job.send_signal(signal.SIGUSR2)
    while alive([job]):
        time.sleep(0.05)
    assert summary("sweep/seed=5")["status"] == "interrupted"
    Path("hurry").touch()
    _, err = process.communicate(timeout=300)

    assert process.returncode == 0, err
    assert len(list(Path("sweep/seed=5").glob("events.*"))) == 2
    assert weights("sweep/seed=5") == weights(train(DAWDLING, "seed=5").run_dir)


def test_a_search_prunes_tolerates_failures_survives_a_restart_and_writes_its_best():
    folder = Path("a 100% odd,name?")
    given = (
        f"{PAID} search=optuna search.random_trials=2 launcher.jobs=1 eval.every=20",
        "+env.kwargs.pay=interval(0,1) algo.gamma=interval(0.5,1.1) algo.hidden=[8],[4,4]",
    )

    def search(trials):
        args = overrides(QUIET, *given, f"search.trials={trials}")
        process = command("rl-train", "-m", *args, f"hydra.sweep.dir={folder}")
        _, err = process.communicate(timeout=300)
        assert process.returncode == 0, err
        Path("copy.db").write_bytes((folder / "study.db").read_bytes())
        return optuna.load_study(study_name="rl-train", storage="sqlite:///copy.db").trials

    first, trials = search(4), search(12)
    assert [trial.params for trial in trials[:4]] == [trial.params for trial in first]
    assert len({trial.params["+env.kwargs.pay"] for trial in trials}) == 12
    assert {trial.state.name for trial in trials} == {"COMPLETE", "PRUNED", "FAIL"}
    for trial in trials:
        assert (trial.state.name == "FAIL") == (trial.params["algo.gamma"] > 1)
        if trial.state.name == "COMPLETE":
            assert trial.value == pytest.approx(10 * trial.params["+env.kwargs.pay"])
        if trial.state.name == "PRUNED":
            (run,) = folder.glob(f"trial={trial.number},*")
            assert metrics(run)[-1]["step"] == 40, "the first evaluation past a quarter of the run"

    complete = [trial for trial in trials if trial.state.name == "COMPLETE"]
    best = max(complete, key=lambda trial: trial.params["+env.kwargs.pay"])
    chosen = [f"{key}={value}" for key, value in best.params.items()]
    typed = Composer().compose(overrides(QUIET, PAID, "eval.every=20", *chosen))
    assert Composer(folder).compose(["+experiment=best"]).config().flat() == typed.config().flat()


def test_ranges_mean_what_they_mean_to_hydra():
    ranges = [
        "algo.lr=tag(log,interval(1e-4,1e-2))",
        "algo.n_step=int(interval(1,5))",
        "algo.batch_size=range(32,128,32)",
        "algo=td3,sac",
    ]
    assert search_space(Sweep(["search=optuna", *ranges], None).swept) == {
        "algo.lr": optuna.distributions.FloatDistribution(1e-4, 1e-2, log=True),
        "algo.n_step": optuna.distributions.IntDistribution(1, 5),
        "algo.batch_size": optuna.distributions.IntDistribution(32, 96, step=32),
        "algo": optuna.distributions.CategoricalDistribution(["td3", "sac"]),
    }


def test_folders_are_distinct_and_stay_inside_the_sweep(tmp_path):
    values = ["../../x", "x", "X", "é " * 200]
    swept = "+env.kwargs.note=" + ",".join(f"'{value}'" for value in values)
    jobs = grid_jobs([swept, "hydra.sweep.dir=my sweep, é"])
    assert [job.composed.raw["env"]["kwargs"]["note"] for job in jobs] == values
    assert {job.composed.run_dir.parent for job in jobs} == {tmp_path / "my sweep, é"}
    assert len({job.composed.run_dir.name.lower() for job in jobs}) == 4
    assert max(len(job.composed.run_dir.name.encode()) for job in jobs) < 255


def test_an_experiment_file_can_hold_the_sweep_and_name_its_folders(tmp_path):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/seeds.yaml").write_text(
        "hydra:\n  sweeper: {params: {seed: 'range(5,7)'}}\n"
        "  sweep: {dir: here, subdir: '${hydra.job.num}_${hydra:runtime.choices.algo}/${seed}'}\n"
    )
    jobs = grid_jobs(["+experiment=seeds"], Path("mine"))
    assert [job.composed.run_dir for job in jobs] == [
        tmp_path / "here/0_simba_v2/5",
        tmp_path / "here/1_simba_v2/6",
    ]


@pytest.mark.parametrize(
    ("given", "cores", "threads"), [("auto", 3, 3), ("auto", 64, 4), (2, 1, 2)]
)
def test_a_job_gets_its_share_of_the_cores_unless_told_otherwise(given, cores, threads):
    job = Composer().compose(["algo=ppo", f"device.threads={given}"])
    assert with_threads(job, cores).config().device.threads == threads


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("-m algo=td3,sacc", "Did you mean algo=sac"),
        ("-m seed=1,1", "2 jobs would share"),
        ("-m algo.lr=interval(0.1,0.2)", "Add search=optuna"),
        ("-m seed=range(3,3)", "has no values"),
        ("-m seed=1,,2", "Cannot read seed=1,,2"),
        ("-m launcher=local,ray", "launcher cannot be swept"),
        ("-m launcher.jobs=0", "launcher.jobs=0"),
        ("-m resume=somewhere", "repeat its command"),
        ("-m search=optuna", "needs a range"),
        ("-m search=optuna seed=1,2", "lucky seed"),
        ("-m search=optuna algo.gamma=tag(log,interval(0,1))", "algo.gamma"),
        ("launcher=slurm", "rl-train -m"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(args, message, capsys):
    assert main(args.split()) == 2
    assert message in capsys.readouterr().err
    assert list(Path().iterdir()) == []


def test_on_a_short_terminal_the_live_table_keeps_the_running_jobs(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"LINES": "10", "COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    rows = [Row(f"job{number}") for number in range(30)]
    rows.append(Row("[red]last", budget=2000, progress=Progress("running", 1500)))
    board = Board(rows, total=40)
    board.drawn = -float("inf")
    board.draw()
    board.close()
    shown = capsys.readouterr().out
    assert "[red]last" in shown
    assert "1,500/2,000" in shown
    assert "1 running, 39 queued" in shown
    assert "job9" not in shown
