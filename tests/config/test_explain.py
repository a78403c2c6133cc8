"""`--explain`, the descriptions that it shows, and the page that lists them."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from schema_walk import every_setting
from support import ROOT

from rl_train.cli.train import main
from rl_train.config.descriptions import described_fields
from rl_train.extend import TD3Config

FILES = {
    "algo/mine.yaml": "# @package _global_\ndefaults: [td3, _self_]\nalgo:\n  tau: 0.1\n",
    "presets/ours/a.yaml": """\
- when: {family: td3}
  set:
    steps: 5
    algo: {tau: 0.2, lr: 0.2}
- when: {algo: [mine, sac]}
  set:
    eval: {every: 3}
    algo.lr: 0.3
    algo: {critic_warmup: 4}
""",
    "experiment/e.yaml": "recipe: ours\nalgo:\n  lr: 0.4\n  critic_lr: ${algo.lr}\nreplay: energy",
}


def explained(capsys, text):
    """Each entry's lines, by its first."""
    assert main([*text.split(), "--explain"]) == 0
    output = capsys.readouterr().out.replace(f"{Path.cwd()}/own/", "")
    entries = [[line.strip() for line in entry.splitlines()] for entry in output.split("\n\n")]
    return {first: rest for first, *rest in entries}


def test_each_source_is_named_with_its_line_and_what_it_overrode(capsys):
    for name, text in FILES.items():
        Path("own", name).parent.mkdir(parents=True, exist_ok=True)
        Path("own", name).write_text(text)
    typed = "-cd own algo=mine +experiment=e algo.lr=0.5 steps=1e5 +env.kwargs.g=3"
    found = explained(capsys, typed)
    assert found["algo.lr = 0.5"] == [
        "The learning rate.",
        "set by the command line",
        "overrides 0.4 from experiment/e.yaml:3",
        "overrides 0.3 from presets/ours/a.yaml:8, when {algo: [mine, sac]}",
        "overrides 0.2 from presets/ours/a.yaml:4, when {family: td3}",
        "default 0.0003",
    ]
    assert found["algo.tau = 0.1"][1:] == ["set by algo/mine.yaml:4", "default 0.005"]
    assert found["algo.critic_lr = 0.5"][1] == "set by experiment/e.yaml:4, as ${algo.lr}"
    assert found["algo.critic_warmup = 4"][1].startswith("set by presets/ours/a.yaml:9")
    assert found["steps = 100000"][2].startswith("overrides 5 from presets/ours/a.yaml:3")
    assert found["env.kwargs.g = 3"][1:] == ["set by the command line"]
    assert found["replay = energy"] == ["set by experiment/e.yaml:5", "default uniform"]
    assert found["recipe = ours"][0] == "set by experiment/e.yaml:1"
    assert not [entry for entry in found if entry.startswith(("algo.gamma", "seed"))]


@pytest.mark.parametrize("text", ["algo=hgg env=FetchPickObstacle", "algo=gaifo", "algo=pets"])
def test_a_shipped_value_is_on_the_line_that_is_named(text, capsys):
    entries = explained(capsys, text)
    del entries[next(iter(entries))]  # the families
    assert len(entries) > 8
    for first, rest in entries.items():
        [source] = [line.removeprefix("set by ") for line in rest if line.startswith("set by")]
        if source != "the command line":
            path, line = source.partition(",")[0].split(":")
            leaf = first.partition(" =")[0].rpartition(".")[2]
            assert f"{leaf}:" in (ROOT / path).read_text().splitlines()[int(line) - 1], first


def test_a_sweep_explains_its_first_job_without_torch():
    program = """
import sys
from rl_train.cli.train import main
assert main("-m algo=sac,ppo seed=4,5 launcher.jobs=2 env=Hopper-v4 --explain".split()) == 0
assert "torch" not in sys.modules
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert shown.returncode == 0, shown.stderr
    for text in ("algo = sac\n", "seed = 4\n", "launcher.jobs = 2\n", "looking at the environment"):
        assert text in shown.stdout
    assert not Path("outputs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [("resume=run", "config.yaml"), ("--cfg job", "either"), ("algo.gama=1", "algo.gamma")],
)
def test_what_cannot_be_explained_is_refused(text, message, capsys):
    assert main([*text.split(), "--explain"]) == 2
    assert message in capsys.readouterr().err


def test_every_setting_has_a_description():
    assert len(every_setting()) > 500
    assert [(one.choice, one.key) for one in every_setting() if not one.description] == []


def test_an_override_inherits_a_description_unless_it_has_its_own():
    class Variant(TD3Config):
        lr: float = 0.1
        gamma: float = 0.5
        """Short-sighted."""

    fields = described_fields(Variant)
    assert fields["lr"].description == "The learning rate."
    assert fields["gamma"].description == "Short-sighted."


def test_the_settings_page_is_current_and_complete():
    page = runpy.run_path(str(ROOT / "scripts/settings_page.py"))["page"]()
    assert (ROOT / "docs/settings.md").read_text("utf-8") == page, "run `make docs`"
    keys = {one.key for one in every_setting() if not one.key.endswith(".name")}
    assert [key for key in keys if f"| `{key}` |" not in page] == []
