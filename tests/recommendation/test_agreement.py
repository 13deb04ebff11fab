"""A report gives each number in one way, and its warnings are those that Python gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from calibration import fixed_costs
from hypothesis import given, settings
from hypothesis import strategies as st
from truths import Family, generate

import duelbudget
from duelbudget.cli.check import describe_study
from duelbudget.report.recommendation import SCORES, recommend_from_votes
from duelbudget.votes.recommendation.beliefs import interval

PRICES = {"top": 0.9, "mid": 0.3, "low": 0.1}


@settings(max_examples=5, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([1, 2]))
def test_an_arm_has_one_interval_alone_and_as_a_whole_mix(seed, count):
    rng = np.random.default_rng(seed)
    _, votes, costs = generate(Family(arms=6, votes=150, spread=0.2), rng)
    votes = replace(votes, context=rng.integers(count, size=150))
    contexts = dict.fromkeys(["day", "night"][:count], 1)
    found = recommend_from_votes(votes, fixed_costs(costs), np.array([2.0]), contexts=contexts)
    for own in found.contexts.values():  # the budget buys any arm
        (arm,) = own.mix
        alone = own.arms.set_index("arm").loc[arm, SCORES].tolist()
        assert [own.score, own.score_low, own.score_high] == pytest.approx(alone)
    curve = found.budget_curve[found.budget_curve.mix.str.startswith("100%")]
    alone = found.arms.set_index("arm").loc[curve.mix.str.removeprefix("100% "), SCORES]
    assert len(curve)
    assert curve[SCORES].to_numpy() == pytest.approx(alone.to_numpy(), abs=1e-5)


def test_only_an_arm_that_may_be_selected_has_a_margin(study_of, duels):
    rows = duels("cheap", "dear", 52, 48)
    found = duelbudget.recommend(study_of(rows, {"cheap": 0.1, "dear": 0.9}, 2.0), "shop")
    draws = dict(zip(found.best.beliefs.arms, found.best.beliefs.draws[:, 0].T, strict=True))
    margin = draws["cheap"].std() * np.mean(draws["dear"] > draws["cheap"])
    expected = [interval(draws["cheap"])[0] - margin, interval(draws["dear"])[0]]
    assert margin > 0.005
    assert found.arms.score_low.tolist() == pytest.approx(expected)


def test_a_mix_and_a_chance_are_worded_alike_everywhere(study_of, ladder, tmp_path):
    study = study_of(ladder, {"mean": PRICES, "mean_y": dict.fromkeys(PRICES, 0.2)}, 0.5)
    results, words = (
        duelbudget.simulate(study),
        "100% mid in the first slot; 100% top in the second",
    )
    assert results.table("recommended_mix").mix.tolist() == [words]
    assert results.table("budget_curve").query("is_current").mix.tolist() == [words]
    assert words in repr(duelbudget.recommend(study, "shop"))
    results.write_tables(tmp_path)
    arms, advice = ((tmp_path / f"{name}.md").read_text() for name in ("arms", "recommendation"))
    assert "| 0.55 |" in arms  # the mean of the slots' 0.9 and 0.2
    assert "| **0.55** |" in advice
    assert "| **&gt;99%** | **4,000** |" in advice


def test_a_free_arm_starts_the_curve_at_a_budget_of_nothing(study_of, ladder):
    curve = duelbudget.recommend(study_of(ladder, PRICES | {"low": 0}, 1.0), "shop").budget_curve
    assert curve.loc[0, ["budget_per_call", "mix"]].tolist() == [0, "100% low"]


def of_the_recommendation(warnings):
    return [text for text in warnings if "recommended" in text or "OPT's mix" in text]


@pytest.mark.parametrize(
    ("budget", "phrase"), [(0.5, "OPT's mix"), (0.01, "no mix keeps within the limits")]
)
def test_python_check_and_the_report_give_the_same_warnings(study_of, ladder, budget, phrase):
    study = study_of([*ladder, ("new", "top", "new")], PRICES | {"new": 0.01}, budget)
    expected = [f"'shop': {text}" for text in duelbudget.recommend(study, "shop").warnings]
    assert any(phrase in text for text in expected)
    assert of_the_recommendation(duelbudget.simulate(study).warnings) == expected
    assert of_the_recommendation(describe_study(study)) == [f"Warning: {t}" for t in expected]


def test_a_warning_names_its_phase(duels, tmp_path):
    def phase(wins, losses):
        votes = pd.DataFrame(
            duels("tea", "milk", wins, losses), columns=["left", "right", "winner"]
        )
        return {"preferences": {"votes": votes}}

    shop = {"phases": [phase(2, 1), phase(900, 100)], "costs": {"mean": 0.5}}
    study = duelbudget.load({"instances": {"shop": shop | {"horizon": 10, "budget": 10}}})
    found = duelbudget.recommend(study, "shop")
    assert found.warnings[0].startswith("in phase '1', the recommended mix rests on thin evidence")
    assert found.phases["2"].warnings == []
    results = duelbudget.simulate(study)
    assert of_the_recommendation(results.warnings) == [f"'shop': {t}" for t in found.warnings]
    assert results.table("recommended_mix").context.tolist() == ["1", "2"]
    results.write_tables(tmp_path)
    assert "| shop (phase=2) |  | 100% tea |" in (tmp_path / "recommended_mix.md").read_text()
