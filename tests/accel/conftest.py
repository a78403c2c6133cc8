import pytest

from rl_train.accel import code_cache
from rl_train.accel.fusable import FUSABLE
from rl_train.training import compiling


@pytest.fixture
def calls(monkeypatch):
    """Stands the interpreter in for Inductor, and lists the graph of each compiled call."""
    made = []

    def function_for(graph):
        return lambda inputs: made.append(graph) or graph.run(inputs, FUSABLE)

    monkeypatch.setattr(code_cache, "function_for", function_for)
    monkeypatch.setattr(compiling, "why_unavailable", lambda: None)
    monkeypatch.setattr(compiling, "EAGER_GRADIENT_STEPS", 0)
    return made
