"""Only shipped code compiles by default, and none of it has Python state that a graph freezes."""

import importlib
import pkgutil

import pytest
import torch
from compiled_cases import CASES, LEARNERS, SHORT_AND_SLOW, TD3, as_a_round
from support import RESUME_CASES, assembled, overrides, train, weights, write_random_demos

import rl_train
from rl_train.accel import recording
from rl_train.accel.compiled import CompiledUpdates
from rl_train.accel.compiled_function import CompiledFunction
from rl_train.algos.td3.learner import TD3Learner
from rl_train.config.compose import Composer
from rl_train.core.protocols import Learner, Update
from rl_train.core.schedule import Clock
from rl_train.extend import Part
from rl_train.training import compiling

BASES = {"OnPolicyLearner", "QActorCritic", "QLearner"}
ONE = {"x": torch.ones(())}


def descendants(cls):
    return {found for child in cls.__subclasses__() for found in (child, *descendants(child))}


def test_every_shipped_learner_that_can_compile_is_tested():
    for package in ("algos", "goals", "models", "represent", "rewards"):
        path = importlib.import_module(f"rl_train.{package}").__path__
        for module in pkgutil.walk_packages(path, f"rl_train.{package}."):
            importlib.import_module(module.name)
    naming = {
        cls.__name__
        for cls in descendants(Learner)
        if cls.__module__.startswith(rl_train.__name__)
        and (cls.prepare, cls.names_variants) != (Learner.prepare, Learner.names_variants)
        and getattr(cls, "steps_alike", True)
    }
    assert naming - BASES == set(LEARNERS)


@pytest.mark.sampled(1, always=["TD3Learner"])
@pytest.mark.parametrize(
    "name", [*LEARNERS, *(name for name in CASES if "Noisy" not in CASES[name])]
)
def test_a_shipped_update_compiles_by_default_and_freezes_nothing(name, calls, monkeypatch, caplog):
    learners, own_code = [], compiling.own_code

    def noting(learner, *parts):
        learners.append(type(learner).__name__)
        return own_code(learner, *parts)

    monkeypatch.setattr(compiling, "own_code", noting)
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 1)
    monkeypatch.setattr(compiling, "CompiledUpdates", lambda *a: CompiledUpdates(*a[:2], True))
    monkeypatch.setattr(recording, "COMPARE_EVERY", 1)
    write_random_demos("Pendulum-v1")
    result = train((LEARNERS | CASES)[name], SHORT_AND_SLOW, "steps=160")
    assert name in learners or name not in LEARNERS
    assert len(calls) >= 5
    assert "eagerly" not in caplog.text
    assert result.summary["hardware"]["compiled"]


def test_a_random_choice_of_critics_on_the_host_is_not_frozen(calls, monkeypatch):
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 1)
    settings = RESUME_CASES["redq"], "steps=100"
    auto, eager = train(*settings), train(*settings, "device.compile=false")
    assert weights(auto.run_dir) == weights(eager.run_dir)


class Sub(TD3Learner):
    pass


class OwnPart(Part):
    pass


def penalty():
    return torch.zeros(())


def own_hook(module, inputs):
    pass


CHANGES = {  # to a run of TD3, by the name that the panel then gives
    "Sub": lambda run, learner, patch: setattr(learner, "__class__", Sub),
    "penalty": lambda run, learner, patch: learner.actor_optimiser.auxiliaries.append(penalty),
    "own_hook": lambda run, learner, patch: learner.critics.register_forward_pre_hook(own_hook),
    "descendants": lambda run, learner, patch: patch.setattr(TD3Learner, "update", descendants),
    "OwnPart": lambda run, learner, patch: object.__setattr__(
        run, "parts", {**run.parts, "bonus": OwnPart(name="own")}
    ),
}


@pytest.mark.parametrize("name", [*CHANGES, "Noisy"])
def test_own_code_compiles_only_on_request_and_is_then_compared(name, calls, monkeypatch):
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 1)
    settings = f"{TD3} steps=100", "algo.critic.module=own_networks.Noisy" * (name == "Noisy")
    with assembled(*settings) as (run, _):
        trainer = run.trainers["algo"]
        if name in CHANGES:
            CHANGES[name](run, trainer.learner, monkeypatch)
        for setting in ("auto", "true"):
            given = overrides(*settings, f"device=cpu device.compile={setting}")
            compiling.compile_updates(Composer().compose(given).config(), run)
            assert compiling.is_compiled(run) == (setting == "true")
    assert f"eager for {name}," in run.hooks.notes[-1]
    assert trainer.accelerator.compiled.compares


def test_an_own_task_does_not_keep_an_update_from_compiling(calls, monkeypatch):
    monkeypatch.setattr(compiling, "MIN_AUTO_GRADIENT_STEPS", 1)
    train(RESUME_CASES["movement"], "steps=100")
    assert calls


class Changing:
    """Its update gives 1 until `change`, and something else from then on."""

    def __init__(self):
        self.updates, self.flags, self.spread = 0, set(), 0.0
        self.dropout, self.tensor = torch.nn.Dropout(1.0).eval(), torch.ones(())

    def change(self):
        self.updates, self.spread, self.tensor = 1, 1.0, torch.zeros(())
        self.flags.add("off")
        self.dropout.train()


READS = {
    "count": lambda it, x: x + 1e-6 * it.updates,
    "mode": lambda it, x: it.dropout(x),
    "set": lambda it, x: x * ("off" not in it.flags),
    "literal": lambda it, x: x + torch.tensor(float(it.updates)),
    "new_tensor": lambda it, x: x * it.tensor,
    "noise": lambda it, x: x + torch.empty(()).normal_(0, it.spread),
    "metric": lambda it, x: 1 + it.updates,
}


@pytest.mark.parametrize("name", READS)
def test_a_comparison_with_an_eager_call_finds_a_frozen_value(name, calls, monkeypatch, caplog):
    monkeypatch.setattr(recording, "COMPARE_EVERY", 5)
    it, run = Changing(), as_a_round(CompiledUpdates("algo", compares=True))

    def results(count):
        def update(batch, clock):
            return Update({"y": READS[name](it, batch["x"])})

        return [float(run(update, ONE, Clock(1)).metrics["y"]) for _ in range(count)]

    assert results(12) == [1] * 12
    assert (len(calls), caplog.messages) == (11, [])
    it.change()
    assert 1 not in results(8)[3:]
    assert len(calls) == 14
    assert "an eager call now differs" in caplog.text


def test_a_column_of_another_type_gets_code_of_its_own(calls):
    run = as_a_round(CompiledUpdates("algo"))
    for dtype in (torch.float32, torch.float32, torch.float64, torch.float64):
        run(lambda batch, clock: Update({"y": 2 * batch["x"]}), {"x": ONE["x"].to(dtype)}, Clock(1))
        assert all(graph.inputs[0][1] == dtype for graph in calls)
        calls.clear()


def test_a_compiled_function_follows_shapes_and_replaced_weights(calls, monkeypatch, caplog):
    monkeypatch.setattr("rl_train.accel.code_cache.why_unavailable", lambda: None)
    compiled, layer = CompiledFunction("rollout"), torch.nn.Linear(1, 1).requires_grad_(False)

    def mean(given):
        return layer(given["x"]).sum() / len(given["x"])

    def agrees(size):
        given = {"x": torch.randn(size, 1)}
        return torch.allclose(compiled(mean, given), mean(given))

    assert all(map(agrees, [2, 5, 2]))
    assert len(calls) == 3
    layer.load_state_dict(torch.nn.Linear(1, 1).state_dict(), assign=True)
    assert agrees(2)
    assert "eagerly" in caplog.text


@pytest.mark.parametrize("option", ["maximize", "amsgrad"])
def test_compiled_adam_keeps_its_options_and_each_count(option, calls):
    def trained(run):
        values, moments, squares, peaks = ([torch.zeros(2), torch.zeros(2)] for _ in range(4))
        counts = [torch.tensor(0.0), torch.tensor(50.0)]
        options = {"lr": 0.1, "beta1": 0.9, "beta2": 0.5, "weight_decay": 0.0, "eps": 1e-8}
        options |= {"maximize": False, "amsgrad": False, option: True}

        def update(batch, clock):
            for count in counts:
                count += 1
            kept = peaks if options["amsgrad"] else []
            torch._fused_adam_(values, [batch["g"]] * 2, moments, squares, kept, counts, **options)
            return Update({})

        for gradient in (5.0, 1.0, 0.1, 0.1):
            run(update, {"g": torch.full([2], gradient)}, Clock(1))
        return values

    eager = trained(lambda update, *given: update(*given))
    torch.testing.assert_close(trained(as_a_round(CompiledUpdates("algo"))), eager)
    assert len(calls) == 3
