"""The recommendation's rule, and the report that opens with its answer."""

import doctest
import re

import pytest
from problems import ROOT
from summaries import design
from workflows import rows, rules_run, snakemake, write_study

import duelbudget
from duelbudget.analysis.summary import Score, Summary
from duelbudget.pipeline.keys import step_keys
from duelbudget.report.tables.regret import draws_table
from duelbudget.study.load import load_design
from duelbudget.support.words import percent, plain

ODD = "=<b>$1 & co"
VOTES = f"winner,loser,count\n{ODD},tea,80\ntea,{ODD},20\ntea,water,70\nwater,tea,30\n"
COSTS = {"mean": {ODD: 0.9, "tea": 0.3, "water": 0.1, "juice": 0.2}}
SHOP = {"preferences": {"file": "votes.csv"}, "costs": COSTS, "horizon": 100, "budget": 100}


def test_a_study_without_policies_gives_the_answer(tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    study = write_study(tmp_path / "study.yaml", {"instances": {"shop": SHOP}})
    ran = rules_run(snakemake(tmp_path, cores=1))
    assert (ran["recommend_mix"], ran["simulate"]) == (1, 0)

    folder, expected = (
        tmp_path / "results/study",
        duelbudget.recommend(duelbudget.load(study), "shop"),
    )
    table = rows(folder / "tables/recommendation.csv")
    assert [row["arm"] for row in table] == [f"'{ODD}", "tea", "water"]
    for column in ("score_low", "chance_in_mix", "share"):
        assert [float(row[column]) for row in table] == pytest.approx(
            expected.arms[column].tolist()
        )
    pairs = [(row["first"], row["second"]) for row in rows(folder / "tables/next_pairs.csv")]
    assert [tuple(arm.lstrip("'") for arm in pair) for pair in pairs] == expected.next_pairs(100)

    stored, fresh = duelbudget.open_results(folder), duelbudget.simulate(duelbudget.load(study))
    assert stored.table("budget_curve").equals(fresh.table("budget_curve"))
    files = {file.name: file.read_text() for file in fresh.write_tables(tmp_path / "fresh")}
    assert {f.name: f.read_text() for f in stored.write_tables(tmp_path / "stored")} == files
    assert stored.figures == fresh.figures
    assert len(stored.figure("budget_curve_shop").axes) == 2

    page = (folder / "report.html").read_text()
    opening = page[page.index("<h1>") : page.index("<h2")]
    assert "Use tea for 67% of calls and =&lt;b&gt;$1 &amp; co for 33%, to keep the mean" in opening
    assert "figures/budget_curve_shop.pdf" in opening
    assert "no budget curve" not in opening
    assert "<b>" not in page
    assert "Use tea for 67% of calls and =&lt;b&gt;" in (folder.parent / "index.html").read_text()


def test_the_manuals_example_prints_what_it_shows(tmp_path, monkeypatch):
    page = ROOT / "docs/recommendation.md"
    for name, body in re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page.read_text(), re.DOTALL):
        (tmp_path / name).write_text(body)
    monkeypatch.chdir(tmp_path)
    assert tuple(doctest.testfile(str(page), module_relative=False)) == (0, 5)


def test_the_rule_is_stale_when_and_only_when_its_inputs_change(tmp_path):
    def key(votes=VOTES, study=None, **changes):
        (tmp_path / "votes.csv").write_text(votes)
        whole = {"instances": {"shop": SHOP | changes}} | (study or {})
        keys = step_keys(load_design(write_study(tmp_path / "s.yaml", whole)), {})
        return [keys.get(step) for step in ("build_matrices", "solve_optima", "recommend_mix")]

    first = key()
    for changed in (
        key(VOTES + "water,tea,1\n"),
        key(budget=90),
        key(study={"seed": 1}),
        key(recommendation={"limits": {"at_most": 0.5}}),
        key(costs={"mean": COSTS["mean"] | {"juice": 0.25}}),
    ):
        assert changed != first
    assert key(study={"policies": {"u": {"algorithm": "uniform"}}})[::2] == first[::2]
    assert key(preferences={"dataset": "synthetic"}, costs={"mean": 0.5})[2] is None


def test_numbers_are_written_as_people_do():
    values = 13_812.4, 0.000421, 0, 999.9, 2.5, -1e-3, 1.6e8
    assert " ".join(map(plain, values)) == "13,800 0.000421 0 1,000 2.5 -0.001 160,000,000"
    assert " ".join(map(percent, (0, 0.004, 0.34, 0.996, 1))) == "0% <1% 34% >99% 100%"


def summary(draw, policy, regret):
    score, point = Score(100, "opt", None, [100 - regret], [1]), {"posterior_draw": draw}
    return Summary(draw, "shop", point, policy, {}, False, 4, 1.5, 9, [9], {"borda": score}, [], [])


def test_regret_over_draws_covers_the_draws():
    regrets = {"steady": [10, 10, 10, 10], "fickle": [1, 2, 3, 50]}
    summaries = [summary(d, name, r) for name, own in regrets.items() for d, r in enumerate(own)]
    assert draws_table(design(), summaries).frame.iloc[:, 1:].to_numpy().tolist() == [
        ["steady", "borda", 4, 10, 10, 10, 0.25, ""],
        ["fickle", "borda", 4, 14, 1, 50, 0.75, ""],
    ]
