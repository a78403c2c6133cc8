"""The manual's `sh` and `python` blocks run as written, but for a tiny budget."""

import re
import shlex
import shutil
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from support import ROOT, overrides, train

PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TINY = "steps=32 eval.episodes=1 env.max_episode_steps=8 device=cpu"
SHORTER = {
    "seed=1,2,3": "seed=1",
    "search.trials=40": "search.trials=1",
    "launcher=slurm": "launcher=slurm launcher.executor=local",
    "steps=5000": "steps=32",
}
# Folders that a page takes for granted.
RUNS = {
    "RUN_DIR": "algo=ppo env=CartPole",
    "outputs/RUN": "algo=ppo env=CartPole",
    "EXPERT_RUN_DIR": "algo=ppo env=Pendulum",
    "outputs/ours": "algo=ppo env=CartPole",
    "outputs/baseline": "algo=random env=CartPole",
}
NOT_OURS = ("pip", "apt-get", "tensorboard", "source")


def blocks(page):
    text = PAGES[page].read_text(encoding="utf-8").replace("\\\n", "")
    for long, short in SHORTER.items():
        text = text.replace(long, short)
    return re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(program, *args):
    if program == "make":
        assert f"\n{args[0]}:" in (ROOT / "Makefile").read_text()
    elif program not in NOT_OURS:
        if program == "rl-train":
            resumes = any(arg.startswith("resume=") for arg in args)
            kept = [arg for arg in args if not arg.startswith("steps=")]
            args = [*kept, *overrides("steps=32" if resumes else TINY)]
        (script,) = entry_points(group="console_scripts", name=program)
        assert script.load()(list(args)) == 0, args


@pytest.mark.sampled(2)
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_a_pages_commands_run(page):
    shutil.copytree(ROOT / "examples", "examples")
    for folder, settings in RUNS.items():
        if any(re.search(rf"\b{folder}\b", block) for _, block in blocks(page)):
            train(settings, "steps=16", folder=Path(folder))
    for language, block in blocks(page):
        if language == "python":
            exec(block, {})
            continue
        for line in block.splitlines():
            run(*shlex.split(line, comments=True))


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", PAGES[page].read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], link
