import ast
import json

import pytest
from support import ROOT, SignalAt, command, metrics, resume, weights

from rl_train import extend
from rl_train.api import train_observed
from rl_train.cli.train import main
from rl_train.core.errors import Interrupted
from rl_train.runtime.display import Observer

EXAMPLES = ROOT / "examples"
EXPERIMENT = ["+experiment=docking", "device=cpu", "device.threads=1"]


def test_the_example_learns_and_its_run_is_scored_from_any_folder():
    training = command("rl-train", "--config-dir", EXAMPLES, *EXPERIMENT, "hydra.run.dir=run")
    assert training.communicate(timeout=300)[1] == ""
    assert metrics("run")[0]["train/success_rate"] < 0.5, "mostly random actions"

    scoring = command("rl-eval", "run", "--json")
    assert json.loads(scoring.communicate(timeout=120)[0])["success_rate"] >= 0.95


def test_the_example_resumes_exactly():
    given = [*EXPERIMENT, "steps=480", "eval.episodes=1"]
    train_observed([*given, "hydra.run.dir=alone"], EXAMPLES, Observer())
    with pytest.raises(Interrupted):
        train_observed([*given, "hydra.run.dir=stopped"], EXAMPLES, SignalAt(430))
    assert weights("stopped") != weights("alone")
    assert weights(resume("stopped").run_dir) == weights("alone")


def test_the_algorithm_uses_only_the_public_api():
    tree = ast.parse((EXAMPLES / "best_of_n.py").read_text())
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    modules |= {node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)}
    assert modules == {"torch", "rl_train.extend"}


def test_the_docs_list_every_public_name():
    page = (ROOT / "docs" / "own-algorithm.md").read_text()
    assert [name for name in extend.__all__ if f"`{name}`" not in page] == []


def test_help_lists_the_users_options_beside_the_shipped_ones(capsys):
    assert main(["--config-dir", str(EXAMPLES), "--help"]) == 0
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert {"Docking Steer a boat into its dock", "docking Best-of-N learns to dock"} <= lines
