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


def test_a_target_of_two_seeds_is_not_met_by_one(scripts):
    table, page = scripts
    runs = [{"eval": {"success_rate": 1.0}}]
    assert page.verdict(table.Target(at_least=0.9, on_seeds=2), runs) == ("1 of 1", False)


def test_a_variant_differs_from_its_row_only_in_what_it_names(scripts):
    table, _ = scripts
    row = {"run": "env=A goals=hgg", "steps": 9, "targets": [{"at_least": 1}], "variant_seeds": 1}
    check = table.Check(section="", **row, variants={"her": "goals=none", "short": "steps=3"})
    _, her, short = dict(check.with_variants("a")).values()
    assert (her.run, her.steps, her.seeds, her.targets) == ("env=A goals=none", 9, [21], [])
    assert (short.run, short.steps, short.variant_of) == ("env=A goals=hgg", 3, "a")


def test_a_row_of_several_tasks_scores_their_mean(scripts):
    from learn import pooled

    runs = {"a": (0.2, 50), "b": (1.0, 70)}
    run = pooled({t: {"eval": {"success_rate": s}, "cpu_seconds": c} for t, (s, c) in runs.items()})
    assert scripts[1].figures([run]) == [0.6]
    assert (run["probes"], run["cpu_seconds"]) == ({"a": 0.2, "b": 1.0}, 70)


def test_a_short_check_that_varies_or_learns_from_a_long_one_is_long(scripts, monkeypatch):
    table, page = scripts
    monkeypatch.setattr(
        page, "cpu_seconds", {"quick": 20, "slow": 900, "a": 5, "b": 5, "new": 0, "control": 5}.get
    )
    rows = {"quick": {}, "slow": {}, "a": {"expert": "quick"}, "b": {"teacher": "slow"}, "new": {}}
    rows["control"] = {"variant_of": "slow"}
    checks = {name: table.Check(section="", run="", steps=1, **row) for name, row in rows.items()}
    assert [name for name in checks if page.is_short(name, checks)] == ["quick", "a", "new"]


@pytest.mark.sampled(1)
@pytest.mark.parametrize("tenth", range(10))
def test_the_checks_commands_are_valid(scripts, tenth):
    for check in list(scripts[0].load_checks().values())[tenth::10]:
        if check.needs and find_spec(check.needs) is None:
            continue
        for one in check.on_each_task().values() or [check]:
            config = Composer(check.config_folder).compose(one.overrides()).config()
            assert config.run.steps == check.steps
