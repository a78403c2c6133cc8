"""Compiled updates against eager ones. Most cases run the traced graph in place of its C++."""

import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from compiled_cases import CASES, ON_POLICY, TD3, as_a_round, assert_agree
from support import (
    assembled,
    fill,
    overrides,
    resume,
    train,
    train_until,
    weights,
)

from rl_train import InputError
from rl_train.accel import code_cache
from rl_train.accel.compiled import MAX_VARIANTS, CompiledUpdates
from rl_train.accel.tracing import Graph, Untraceable
from rl_train.algos.td3.learner import TD3Learner
from rl_train.config.compose import Composer
from rl_train.core.protocols import Update
from rl_train.core.schedule import Clock
from rl_train.nets.mlp import Mlp
from rl_train.training import compiling


@pytest.mark.sampled(2, always=["td3", "ppo", "own_sac"])
@pytest.mark.parametrize("name", CASES)
def test_the_traced_update_learns_what_the_eager_one_does(name, calls, caplog):
    assert_agree(CASES[name])
    assert len(calls) >= 5
    assert "eagerly" not in caplog.text


def test_bf16_copies_follow_compiled_updates(calls):
    mlp, x = Mlp([4, 8, 1]), torch.ones(32, 4)
    mlp.bf16 = True

    @torch.no_grad()
    def update(batch, clock):
        mlp.flat.mul_(2)
        return Update({"y": mlp(batch["x"])})

    run = as_a_round(CompiledUpdates("algo"))
    for _ in range(4):
        compiled = run(update, {"x": x}, Clock(1)).metrics["y"]
        torch.testing.assert_close(compiled, mlp(x))  # the last layer sums in another order
    assert len(calls) == 3


class Toy:
    """Adds to `total` whatever `amount` gives."""

    def __init__(self, amount):
        self.amount, self.total = amount, torch.zeros(3)
        self.tail = self.total[1:]
        self.updates, self.rate, self.array = 0, 1.0, np.ones(1)

    def prepare(self):
        self.updates += 1
        self.rate = self.array[0] = 1 / self.updates

    def update(self, batch, clock):
        self.total += torch.rand(3)
        self.tail += self.amount(self, batch, clock)
        return Update({"total": self.total})

    def totals(self, run):
        torch.manual_seed(0)
        clock, found = Clock(100), []
        for clock.steps in range(6):
            self.prepare()
            batch = {"x": torch.arange(4.0) * clock.steps}
            found += run(self.update, batch, clock).metrics["total"].tolist()
        return found


def catches_everything(toy, batch, clock):
    try:
        return float(batch["x"].sum())
    except Exception:
        return 0.0


AMOUNTS = {  # and the note, if it cannot stay compiled
    "batch": (lambda toy, batch, clock: batch["x"].sum(), None),
    "progress": (lambda toy, batch, clock: 1 - clock.progress, None),
    "steps": (lambda toy, batch, clock: 0.5**clock.steps, None),
    "literal": (lambda toy, batch, clock: torch.tensor([1.0, 2.0]).add_(1), None),
    "data": (lambda toy, batch, clock: batch["x"].square().data[:2], None),
    "branch": (lambda toy, batch, clock: 2 if clock.steps > 3 else 1, "clock"),
    "attribute": (lambda toy, batch, clock: toy.rate, "differs"),
    "array": (lambda toy, batch, clock: torch.tensor(toy.array), None),
    "numpy": (lambda toy, batch, clock: float(batch["x"].numpy().sum()), "numpy"),
    "list": (lambda toy, batch, clock: batch["x"].tolist()[1], "tolist"),
    "asarray": (lambda toy, batch, clock: float(np.asarray(batch["x"])[1]), "__array__"),
    "item": (catches_everything, "Python number"),
    "mask": (lambda toy, batch, clock: batch["x"][batch["x"] > 2].sum(), "size"),
    "choice": (lambda toy, batch, clock: (batch["x"] + 1).multinomial(1), "multinomial"),
}


@pytest.mark.parametrize("name", AMOUNTS)
def test_what_changes_at_every_call_is_never_frozen(name, calls, caplog):
    amount, note = AMOUNTS[name]
    ours = Toy(amount).totals(as_a_round(CompiledUpdates("algo", compares=True)))
    assert ours == pytest.approx(Toy(amount).totals(lambda update, *given: update(*given)))
    if note is None:
        assert (len(calls), caplog.messages) == (5, [])
    else:
        assert not calls
        (message,) = caplog.messages
        assert note in message


def test_an_update_that_draws_in_python_is_given_up_before_its_code_runs(calls, caplog):
    Toy(lambda toy, batch, clock: random.random()).totals(
        as_a_round(CompiledUpdates("algo", compares=True))
    )
    assert not calls
    assert "differs" in caplog.text


def test_endless_variants_are_not_all_compiled(calls):
    updates = CompiledUpdates("algo")
    for variant in [*range(MAX_VARIANTS + 3)] * 2:
        as_a_round(updates, variant)(lambda batch, clock: Update({}), {}, Clock(1))
    assert len(calls) == MAX_VARIANTS


def test_a_subclass_that_reads_the_count_of_updates_is_not_frozen(calls, caplog, monkeypatch):
    def annealed(self, td_error, weight):
        return td_error.square().mean() * 0.5**self.updates

    monkeypatch.setattr(TD3Learner, "critic_loss", annealed)
    ours, eager = (train(TD3, f"steps=120 device.compile={on}") for on in ("true", "false"))
    assert weights(ours.run_dir) == weights(eager.run_dir)
    assert "an eager call now differs" in caplog.text


@pytest.mark.parametrize("fails", [False, True])
def test_resume_is_exact_and_keeps_the_choice(fails, calls, monkeypatch):
    """It stops after 5 eager updates and 5 compiled ones, or 10 eager ones if compiling fails."""

    def fail(graph):
        raise Untraceable("the disk is full")

    settings = TD3, "steps=120"
    with monkeypatch.context() as patch:
        patch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 20)
        if fails:
            patch.setattr(code_cache, "function_for", fail)
        alone = train(*settings)
        assert len(calls) == (0 if fails else 15)
        train_until(80, *settings, folder=Path("stopped"))
    assert resume("stopped").summary["hardware"]["compiled"] != fails
    assert len(calls) == (0 if fails else 30)
    assert weights("stopped") == weights(alone.run_dir)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("stop", [60, 100])
def test_the_compiler_works_beside_the_first_updates(stop, calls, monkeypatch):
    """Of 25 updates in rounds of 5, the first 10 are eager, and none of them waits."""
    compiled_in, function_for = [], code_cache.function_for

    def noting(graph):
        compiled_in.append((threading.current_thread() is threading.main_thread(), len(calls)))
        return function_for(graph)

    monkeypatch.setattr(code_cache, "function_for", noting)
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 1)
    monkeypatch.setattr(compiling, "EAGER_GRADIENT_STEPS", 8)
    alone = train(TD3, "steps=140")
    assert len(calls) == 15
    assert sorted(is_main for is_main, _ in compiled_in) == [False, False, True, True]
    train_until(stop, TD3, "steps=140", folder=Path("stopped"))
    resume("stopped")
    assert len(calls) == 30
    assert weights("stopped") == weights(alone.run_dir)


@pytest.mark.sampled(1)
@pytest.mark.parametrize("name", ["td3", "sac", "simba_v2", "ppo", "c51", "push"])
def test_another_learning_rate_is_the_same_graph(name, calls):
    graphs = []
    for lr in (1e-3, 7e-4):
        train(CASES[name], f"steps=100 device.compile=true algo.lr={lr}")
        graphs.append(set(map(repr, calls)))
        calls.clear()
    assert graphs[0] == graphs[1] != set()


def test_an_eager_run_stays_eager_when_it_is_extended(calls, monkeypatch):
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 10)
    folder = train(TD3, "steps=60 algo.inputs.normalise=false").run_dir
    assert not resume(folder, "steps=100").summary["hardware"]["compiled"]
    assert not calls
    assert resume(folder, "steps=140 device.compile=true").summary["hardware"]["compiled"]
    assert len(calls) == 5


@pytest.mark.sampled(3)
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (f"{TD3} steps=80039", False),
        (f"{TD3} steps=80040", True),
        (f"{TD3} steps=160040 device.compile=false", False),
        (f"{TD3} steps=160040 algo.trust_region=0.1", False),
        (f"algo=ppo {ON_POLICY} algo.epochs=10 steps=26000", False),  # 650 rounds of 30
        (f"algo=ppo {ON_POLICY} algo.epochs=10 steps=28000", True),
    ],
)
def test_auto_counts_gradient_steps(settings, expected, calls):
    config = Composer().compose(overrides("device=cpu", settings)).config()
    with assembled(settings) as (run, _):
        compiling.compile_updates(config, run)
        assert bool(compiling.histories(run)) == expected


def test_without_a_compiler_only_true_is_refused(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 1)
    assert not train(TD3, "steps=60").summary["hardware"]["compiled"]
    with pytest.raises(InputError, match=r"device\.compile=true cannot be used, because"):
        train(TD3, "steps=60 device.compile=true")


@pytest.mark.sampled(0)
def test_an_eager_run_imports_no_compiler():
    script = (
        "import sys, rl_train; rl_train.train(sys.argv[1:]);"
        "assert not {'torch._inductor', 'torch._dynamo'} & set(sys.modules)"
    )
    given = overrides(TD3, "steps=60 device=cpu eval.episodes=1")
    subprocess.run([sys.executable, "-c", script, *given], check=True)


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Lists what is built. A library is its graph as text, and running it returns that."""
    made = []

    def build(graph, folder):
        made.append(graph)
        folder.mkdir()
        (folder / "update.so").write_text(repr(graph))
        return folder / "update.so"

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(code_cache, "_compile", build)
    monkeypatch.setattr(code_cache, "_open", Path.read_text)
    return made


def test_concurrent_jobs_compile_once_and_damage_is_repaired(builds):
    graph = Graph([], [], [])
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(code_cache.function_for, [graph] * 4)) == {repr(graph)}
    assert len(builds) == 1
    (library,) = Path("cache").rglob("*.so")
    library.write_text("cut short")
    assert code_cache.function_for(graph) == repr(graph)
    assert len(builds) == 2


def test_the_cache_is_shared_by_seeds_and_rates_and_not_by_other_settings(builds, monkeypatch):
    monkeypatch.setattr(code_cache, "_open", lambda library: builds[-1].run)
    for settings, total in [("", 1), ("seed=5", 1), ("algo.lr=0.01", 1), ("algo.tau=1", 2)]:
        with assembled(TD3, "algo.policy_delay=1 algo.target_every=1", settings) as (run, sampler):
            fill(run, sampler, 44 // run.buffer.envs)
            run.trainers["algo"].accelerator.compiled = CompiledUpdates("algo")
            run.trainers["algo"].catch_up(run.clock)
        assert len(builds) == total


def test_an_unusable_cache_costs_only_time(builds, caplog):
    Path("cache").write_text("not a folder")
    assert code_cache.function_for(Graph([], [], [])) == repr(builds[0])
    assert "cannot be cached" in caplog.text


def test_a_failed_compile_leaves_nothing_behind(builds, monkeypatch):
    def fail(graph, folder):
        folder.mkdir()
        raise RuntimeError("no OpenMP")

    monkeypatch.setattr(code_cache, "_compile", fail)
    with pytest.raises(Untraceable, match="no OpenMP"):
        code_cache.function_for(Graph([], [], []))
    assert not any(path.is_dir() for path in code_cache.cache_folder().iterdir())
