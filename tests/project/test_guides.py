"""What the architecture page and the guide to extending say of the code is true of it."""

import re
import tomllib

import pytest
from support import ROOT

ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def section(heading):
    return ARCHITECTURE.partition(f"# {heading}\n")[2].partition("\n#")[0]


@pytest.mark.parametrize("heading", ["TD3 with HER", "HGG"])
def test_a_reading_path_is_at_most_ten_files_that_hold_what_it_says(heading):
    steps = re.findall(r"^\d+\. `(.+?)`: (.*)", section(heading), re.MULTILINE)
    assert 1 <= len(steps) <= 10
    for name, description in steps:
        path = ROOT / name if name.startswith("conf/") else ROOT / "src" / "rl_train" / name
        source = path.read_text(encoding="utf-8")
        assert [word for word in re.findall(r"`(.+?)`", description) if word not in source] == []


def test_the_layers_are_those_that_the_import_check_enforces():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    (layers,) = (c["layers"] for c in project["tool"]["importlinter"]["contracts"] if "layers" in c)
    cells = re.findall(r"^\| (`.+?`) \|", section("Layers"), re.MULTILINE)
    assert [" | ".join(re.findall(r"\w+", cell)) for cell in cells] == layers


@pytest.mark.parametrize("page", ["own-algorithm.md", "tutorial.md"])
def test_a_guides_excerpts_are_from_the_examples(page):
    guide = (ROOT / "docs" / page).read_text(encoding="utf-8")
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("examples/*.py")]
    excerpts = re.findall(r"^```py\n(.*?)^```", guide, re.MULTILINE | re.DOTALL)
    assert excerpts
    assert [text for text in excerpts if not any(text in source for source in sources)] == []
