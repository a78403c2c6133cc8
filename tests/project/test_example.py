import ast
import json

import pytest
from support import ROOT, SignalAt, command, metrics, resume, weights

from rl_train import extend
from rl_train.api import train_observed
from rl_train.cli.train import main
from rl_train.core.errors import Interrupted
from rl_train.training.display import Observer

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


def test_sac_with_one_change_uses_its_own_loss():
    def critic_loss(*given):
        short = ["env=Docking", "steps=1016", "algo.hidden=[8]", "eval.episodes=1", "device=cpu"]
        run = train_observed([*short, *given], EXAMPLES, Observer()).run_dir
        return metrics(run)[-1]["train/critic_loss"]

    squared = critic_loss("algo=sac")
    assert critic_loss("algo=huber_sac", "algo.delta=1e6") == pytest.approx(squared, rel=1e-3)
    assert critic_loss("algo=huber_sac", "algo.delta=0.01") < squared / 10


@pytest.mark.sampled(0)
def test_a_network_of_ones_own_learns_and_is_scored_and_exported_elsewhere():
    given = ["+experiment=own_network", "device=cpu", "device.threads=1", "hydra.run.dir=run"]
    train_observed(given, EXAMPLES, Observer())

    scoring = command("rl-eval", "run", "--json")
    assert json.loads(scoring.communicate(timeout=300)[0])["success_rate"] >= 0.95
    bare = "run/policy.safetensors", "policy.onnx", "--import", "gated_net"
    exporting = command("rl-export", *bare, env={"PYTHONPATH": str(EXAMPLES)})
    assert "acts as the policy does" in exporting.communicate(timeout=300)[0]


@pytest.mark.parametrize("name", ["best_of_n", "gated_net", "huber_sac"])
def test_an_example_uses_only_the_public_api(name):
    tree = ast.parse((EXAMPLES / f"{name}.py").read_text())
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    modules |= {node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)}
    assert {module for module in modules if "rl_train" in module} == {"rl_train.extend"}


def test_the_docs_list_every_public_name():
    page = (ROOT / "docs" / "own-algorithm.md").read_text()
    public = [name for name in vars(extend) if not name.startswith("_")]
    assert [name for name in public if f"`{name}`" not in page] == []


def test_help_lists_the_users_options_beside_the_shipped_ones(capsys):
    assert main(["--config-dir", str(EXAMPLES), "--help"]) == 0
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert {"Docking Steer a boat into its dock", "docking Best-of-N learns to dock"} <= lines
