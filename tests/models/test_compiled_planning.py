import copy

import numpy as np
import pytest
import torch
from pytest import approx  # noqa: PT013
from support import SMALL_MODEL, assembled, fill

from rl_train.accel import code_cache
from rl_train.core.protocols import TimeStep

SEARCH = "{0}.horizon=2 {0}.candidates=16 {0}.iterations=2"
PETS = f"algo=pets {SMALL_MODEL} planner.sample=true {SEARCH.format('planner')} planner.compile="
TDMPC2 = f"algo=tdmpc2 algo.hidden=[16] {SEARCH.format('algo.plan')} algo.plan.compile="
SEEN = TimeStep(np.float32([[1, 0, 0.5]]), np.ones(1, bool), np.zeros(1, np.float32))


def actions(settings):
    """Before and after its weights change, and then by a copy whose original changes again."""
    with assembled(settings, "env=Pendulum env.num_envs=1") as (
        run,
        sampler,
    ):
        fill(run, sampler, 1)
        policy, found = run.policy, []
        if "model" in run.trainers:
            policy.model.inputs.count += 1
            policy.model.high += 9
    with torch.no_grad():
        for turn in range(3):
            torch.manual_seed(turn)
            acting = copy.deepcopy(policy) if turn == 2 else policy
            for weights in policy.parameters():
                weights.add_(0.2 * torch.randn_like(weights))
            found.append(acting.act(SEEN, acting.initial(1), None).carry["plan"][0, 0, 0])
    return found, acting.compiled


@pytest.mark.parametrize("settings", [PETS, TDMPC2], ids=["pets", "tdmpc2"])
@pytest.mark.parametrize("real", [False, True], ids=["traced", "built"])
@pytest.mark.sampled(0, always=("traced-pets", "traced-tdmpc2"))
def test_a_compiled_rollout_plans_as_the_eager_one_does(settings, real, monkeypatch):
    if not real:  # the traced graph, in place of its C++
        monkeypatch.setattr(code_cache, "why_unavailable", lambda: None)
        monkeypatch.setattr(code_cache, "function_for", lambda graph: graph.run)
    elif code_cache.why_unavailable():
        pytest.skip("needs a compiler")
    (eager, _), (compiled, function) = actions(f"{settings}false"), actions(f"{settings}true")
    assert function.compiled
    assert eager[0] != approx(eager[1], abs=0.01)
    assert compiled == approx(eager, abs=1e-3)


def test_with_no_compiler_a_planner_says_so_and_plans(monkeypatch, caplog):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert actions(f"{PETS}true")[0] == actions(f"{PETS}false")[0]
    assert "model rollout runs eagerly, because the C++ compiler" in caplog.text
