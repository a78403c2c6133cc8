import json
from importlib.util import find_spec

import pytest
from support import ROOT

from rl_train.config.compose import Composer


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import check_table
    import results_page

    return check_table, results_page


def test_the_results_page_is_what_the_recorded_results_give(scripts):
    assert (ROOT / "docs/results.md").read_text(encoding="utf-8") == scripts[1].page()


def test_recorded_results_have_the_seeds_and_budgets_of_their_rows(scripts):
    checks = scripts[0].load_checks()
    for path in scripts[0].RESULTS.glob("*.json"):
        check = checks[path.stem]
        for run in json.loads(path.read_text())["runs"]:
            assert run.get("seed", check.seeds[0]) in check.seeds, path.name
            # A run ends on a whole step of all its environments.
            assert run["steps"] == pytest.approx(check.steps, rel=0.01), path.name


def test_a_target_needs_every_seed_unless_it_says_how_many(scripts):
    table, page = scripts
    runs = [{"eval": {"success_rate": final}} for final in (0.5, 0.95, 1.0)]
    assert page.verdict(table.Target(at_least=0.5), runs) == ("3 of 3", True)
    assert page.verdict(table.Target(at_least=0.9), runs) == ("2 of 3", False)
    assert page.verdict(table.Target(at_least=0.9, on_seeds=2), runs) == ("2 of 3", True)
    assert page.verdict(table.Target(at_least=0.99, on_seeds=2), runs) == ("1 of 3", False)
    assert page.verdict(table.Target(at_most=0.9), runs) == ("1 of 3", False)


def test_a_control_that_never_arrives_counts_as_its_budget(scripts, tmp_path):
    table, page = scripts
    control = {"runs": [{"steps": 40, "curve": [[20, 0.0], [40, 0.5]]}]}
    (tmp_path / "control.json").write_text(json.dumps(control))
    curves = [[[20, 0.9], [40, 0.1]], [[20, 0.8], [40, 1.0]], [[20, 0.0], [40, 0.0]]]
    runs = [{"curve": curve} for curve in curves]
    half = table.Target(of="steps", to=0.9, at_most=0.5, times="control")
    assert page.listed(half, runs) == "20.0; 40.0; never"
    assert page.verdict(half, runs, tmp_path) == ("1 of 3", False)


def test_a_short_check_that_learns_from_a_long_one_is_long(scripts, monkeypatch):
    table, page = scripts
    monkeypatch.setattr(page, "cpu_seconds", {"quick": 20, "slow": 900, "a": 5, "b": 5}.get)
    rows = {"quick": {}, "slow": {}, "a": {"expert": "quick"}, "b": {"init": "slow"}, "new": {}}
    checks = {name: table.Check(section="", run="", steps=1, **row) for name, row in rows.items()}
    assert [name for name in checks if page.is_short(name, checks)] == ["quick", "a", "new"]


@pytest.mark.sampled(1)
@pytest.mark.parametrize("tenth", range(10))
def test_the_checks_commands_are_valid(scripts, tenth):
    for check in list(scripts[0].load_checks().values())[tenth::10]:
        if check.needs and find_spec(check.needs) is None:
            continue
        assert (
            Composer(check.config_folder).compose(check.overrides()).config().run.steps
            == check.steps
        )
